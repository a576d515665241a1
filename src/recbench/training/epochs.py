"""The record of a fit, and the callback that keeps it as the epochs go by."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, cast

import torch
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.callbacks import Checkpoint
from torch import Tensor

from recbench.errors import DivergedError, RecbenchError
from recbench.evaluation.validation import Validator
from recbench.models.bases.base import GradientModel
from recbench.training.loggers import EpochWandbLogger, LatestValues
from recbench.training.replay import ReplayStrategy


@dataclass
class FitLog:
    """How a fit went. Epochs count from 1; a closed-form fit has none."""

    # A row per epoch: epoch, loss, valid or None, and what the model and the callbacks logged.
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    valid: float | None = None
    seconds: float = 0.0
    train_seconds: float = 0.0
    valid_seconds: float = 0.0
    loss: str | None = None  # the name of the objective
    replayed_steps: int = 0
    replay_failure: str | None = None  # why replay was given up

    @property
    def epochs(self) -> int:
        return len(self.history)


Watcher = Callable[[FitLog], None]  # called after each epoch; may raise to end the fit


class History(Checkpoint):
    """Keeps a row per epoch, and the weights of the best validation.

    Lightning calls a Checkpoint last, so a row has all that was logged in its epoch.
    """

    def __init__(
        self,
        validator: Validator | None,
        latest: LatestValues,
        watch: Watcher,
        recheck_at_end: bool,
    ) -> None:
        self.validator, self.latest, self.watch = validator, latest, watch
        self.recheck_at_end = recheck_at_end
        self.record = FitLog()
        self.best_weights: dict[str, Tensor] = {}
        self._published = 0  # how many rows the logger has been sent
        self._losses: list[Tensor] = []
        self._step_values: dict[str, list[Tensor]] = defaultdict(list)
        self._row: dict[str, Any] = {}
        self._started = 0.0

    def state_dict(self) -> dict[str, Any]:
        return {"record": asdict(self.record), "best_weights": self.best_weights}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.record = FitLog(**state_dict["record"])
        self.best_weights = state_dict["best_weights"]

    def on_train_epoch_start(self, trainer: Trainer, _: LightningModule) -> None:
        if self._row:  # only now is it certain that the previous epoch was not the last
            self._publish(trainer)
        self._row = {"epoch": self.record.epochs + 1, "loss": None, "valid": None}
        if self._row["epoch"] == trainer.max_epochs:
            trainer.check_val_every_n_epoch = 1
        trainer.logged_metrics.clear()
        self._started = time.perf_counter()

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        for name, value in trainer.logged_metrics.items():  # those of the previous step
            self._step_values[name].append(value)

    def on_train_batch_end(self, _: Trainer, __: LightningModule, outputs: Any, *___: Any) -> None:
        if "loss" in outputs:  # a step may return None to skip its batch
            self._losses.append(outputs["loss"])

    def on_validation_start(self, trainer: Trainer, _: LightningModule) -> None:
        if not trainer.sanity_checking:
            self._end_steps(trainer)

    def on_validation_batch_end(
        self,
        trainer: Trainer,
        model: LightningModule,
        outputs: Any,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int = 0,
    ) -> None:
        if not isinstance(outputs, Tensor):
            raise RecbenchError(
                f"{type(model).__name__}.validation_step must return "
                "super().validation_step(batch, batch_idx), which is the score that stops a fit."
            )
        if not trainer.sanity_checking:
            self._keep_if_best(float(outputs), model)

    def on_train_epoch_end(self, trainer: Trainer, _: LightningModule) -> None:
        if self._row["valid"] is None:
            self._end_steps(trainer)
        for name, value in self._logged(trainer.logged_metrics).items():
            if name != "valid":
                self._row[f"logged_{name}" if name in ("epoch", "loss") else name] = value
        self._step_values.clear()
        self.latest.values.clear()
        self.record.history.append(self._row)
        if isinstance(trainer.strategy, ReplayStrategy):
            self.record.replayed_steps += trainer.strategy.replayed_this_epoch
            self.record.replay_failure = trainer.strategy.failure

    def on_train_end(self, trainer: Trainer, model: LightningModule) -> None:
        if not self._row:  # a callback stopped the fit before its first step
            return
        if self.validator is None:
            self.record.best_epoch, self.best_weights = self.record.epochs, model.state_dict()
        elif self._row["valid"] is None or self.recheck_at_end:
            # A fit may stop between two validations, and a callback may average the weights last.
            self._started = time.perf_counter()
            with cast(GradientModel, model).scoring() as score:
                valid = self.validator(score)
            self._keep_if_best(max(valid, self._row["valid"] or 0.0), model)
        self._publish(trainer)

    def _end_steps(self, trainer: Trainer) -> None:
        if self._losses:
            # Lightning has divided each loss by the number of batches that it accumulates.
            loss = float(torch.stack(self._losses).mean()) * trainer.accumulate_grad_batches
            self._losses.clear()
            if not math.isfinite(loss):
                raise DivergedError(
                    f"The model diverged: its loss was {loss} in epoch {self._row['epoch']}. "
                    "Lower model.lr."
                )
            self._row["loss"] = loss
        self.record.train_seconds += time.perf_counter() - self._started
        self._started = time.perf_counter()

    def _keep_if_best(self, valid: float, model: LightningModule) -> None:
        record, self._row["valid"] = self.record, valid
        record.valid_seconds += time.perf_counter() - self._started
        if record.valid is None or valid > record.valid:
            record.valid, record.best_epoch = valid, self._row["epoch"]
            self.best_weights = copy.deepcopy(model.state_dict())

    def _logged(self, last: Mapping[str, Tensor]) -> dict[str, float]:
        """The epoch's logged values. One that was logged in steps is the mean over them."""
        values = self.latest.values | {name: float(value) for name, value in last.items()}
        for name, earlier in self._step_values.items():
            values[name] = float(torch.stack([*earlier, last[name]]).double().mean())
        return values

    def _publish(self, trainer: Trainer) -> None:
        if isinstance(trainer.logger, EpochWandbLogger):
            for row in self.record.history[self._published :]:  # after a resume, earlier ones too
                trainer.logger.log_epoch(row)
        self._published = self.record.epochs
        self.watch(self.record)
