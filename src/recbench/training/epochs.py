"""The epoch loop: Lightning trains, and a callback validates, stops and checkpoints."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor

from recbench.errors import DivergedError
from recbench.evaluation.validation import Validator
from recbench.models.base import GradientModel
from recbench.training import storage
from recbench.training.replay import ReplayStrategy
from recbench.training.runtime import seed_stage
from recbench.training.settings import TrainerSettings


@dataclass
class FitRecord:
    """How a fit went. Epochs count from 1; a closed-form fit has none."""

    history: list[dict[str, Any]] = field(default_factory=list)  # epoch, loss, valid or None
    best_epoch: int = 0
    valid: float | None = None
    seconds: float = 0.0
    train_seconds: float = 0.0
    valid_seconds: float = 0.0
    replayed_steps: int = 0
    replay_failure: str | None = None  # why replay was given up

    @property
    def epochs(self) -> int:
        return len(self.history)


Watcher = Callable[[FitRecord], None]  # called after each epoch; may raise to end the fit


def train(
    model: GradientModel,
    validator: Validator,
    settings: TrainerSettings,
    seed: int,
    watch: Watcher,
    checkpoint: Path | None,
) -> FitRecord:
    """Train until validation stops improving, and leave the best epoch's weights in `model`."""
    device = model.device
    epochs = _Epochs(model, validator, settings, seed, watch, checkpoint)
    replays = settings.replay == "auto" and model.pads_batches
    trainer = Trainer(
        accelerator=device.type,
        devices=[device.index] if device.type == "cuda" else 1,
        strategy=ReplayStrategy(device) if replays else "auto",
        max_epochs=settings.max_epochs,
        callbacks=[epochs],
        plugins=[LightningEnvironment()],  # under Slurm, the sweep requeues and the cache resumes
        # Under Slurm it would load any hpc_ckpt_* from this folder. Ours has none, and gets none.
        default_root_dir=Path(__file__).parent,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
    )
    _count_from(trainer, epochs.record.epochs, epochs.record.epochs * model.n_batches())
    trainer.fit(model)
    model.zero_grad()
    model.to(device).load_state_dict(epochs.best)  # Lightning leaves the model on the CPU
    model.trainer = None  # lets go of the optimizer's moments
    return epochs.record


def _count_from(trainer: Trainer, epochs: int, steps: int) -> None:
    """After a resume, a model that reads `current_epoch` or `global_step` must not start over."""
    loop = trainer.fit_loop
    counts: Any = loop.epoch_progress.current
    counts.processed = counts.completed = epochs
    loop.epoch_loop.automatic_optimization.optim_progress.optimizer.step.total.completed = steps


class _Epochs(Callback):
    def __init__(
        self,
        model: GradientModel,
        validator: Validator,
        settings: TrainerSettings,
        seed: int,
        watch: Watcher,
        checkpoint: Path | None,
    ) -> None:
        self.model, self.validator, self.settings = model, validator, settings
        self.seed, self.watch, self.checkpoint = seed, watch, checkpoint
        self.resumed = storage.load(checkpoint) if checkpoint else None
        self.record = FitRecord(**self.resumed["record"]) if self.resumed else FitRecord()
        self.best: dict[str, Tensor] = self.resumed["best"] if self.resumed else {}
        self.losses: list[Tensor] = []
        self.started = self.saved = time.perf_counter()

    def on_train_start(self, trainer: Trainer, _: LightningModule) -> None:
        if self.resumed:
            self.model.load_state_dict(self.resumed["weights"])
            for part, state in zip(_stateful(trainer), self.resumed["optimizers"], strict=True):
                part.load_state_dict(copy.deepcopy(state))
            self.resumed = None

    def on_train_epoch_start(self, *_: Any) -> None:
        seed_stage(self.seed, self.record.epochs + 1)
        self.losses.clear()
        self.started = time.perf_counter()

    def on_train_batch_end(self, _: Trainer, __: LightningModule, outputs: Any, *___: Any) -> None:
        self.losses.append(outputs["loss"])

    def on_train_epoch_end(self, trainer: Trainer, _: LightningModule) -> None:
        record, epoch = self.record, self.record.epochs + 1
        loss = float(torch.stack(self.losses).mean())
        if not math.isfinite(loss):
            raise DivergedError(
                f"The model diverged: its loss was {loss} in epoch {epoch}. Lower model.lr."
            )
        record.train_seconds += time.perf_counter() - self.started
        if isinstance(trainer.strategy, ReplayStrategy):
            record.replayed_steps += trainer.strategy.replayed_this_epoch
            record.replay_failure = trainer.strategy.failure
        last = epoch == self.settings.max_epochs
        valid = self._validate(epoch) if last or epoch % self.settings.valid_every == 0 else None
        record.history.append({"epoch": epoch, "loss": loss, "valid": valid})
        stalled = valid is not None and epoch - record.best_epoch >= self.settings.patience
        trainer.should_stop = stalled or last
        if not trainer.should_stop:
            self._checkpoint_if_due(trainer)
        self.watch(record)

    def _validate(self, epoch: int) -> float:
        record, started = self.record, time.perf_counter()
        with self.model.scoring() as score:
            valid = self.validator(score)
        record.valid_seconds += time.perf_counter() - started
        if record.valid is None or valid > record.valid:
            record.valid, record.best_epoch = valid, epoch
            self.best = copy.deepcopy(self.model.state_dict())
        return valid

    def _checkpoint_if_due(self, trainer: Trainer) -> None:
        if self.checkpoint and time.perf_counter() - self.saved >= self.settings.checkpoint_seconds:
            state = {
                "record": asdict(self.record),
                "best": self.best,
                "weights": self.model.state_dict(),
                "optimizers": [part.state_dict() for part in _stateful(trainer)],
            }
            storage.save(state, self.checkpoint)  # on a full disk, the fit goes on without
            self.saved = time.perf_counter()


def _stateful(trainer: Trainer) -> list[Any]:
    return [*trainer.optimizers, *(config.scheduler for config in trainer.lr_scheduler_configs)]
