"""Train a model with Lightning's Trainer, until its validation score stops improving."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import EarlyStopping, ProgressBar
from pytorch_lightning.loggers import Logger
from pytorch_lightning.plugins.environments import LightningEnvironment

from recbench.devices import tell
from recbench.errors import RecbenchError
from recbench.evaluation.validation import Validator
from recbench.heap import LARGE_BYTES, reusing_large_blocks
from recbench.models.bases.base import GradientModel
from recbench.models.bases.pairwise import PairwiseModel
from recbench.models.formulas import rounded
from recbench.models.kernels.memory import require_memory
from recbench.notes import Note
from recbench.training import storage
from recbench.training.callbacks import user_callbacks
from recbench.training.checkpoints import CacheCheckpointIO, EpochCheckpoint
from recbench.training.epochs import FitLog, History, Watcher
from recbench.training.loggers import EpochWandbLogger, LatestValues
from recbench.training.replay import ReplayStrategy, blaming_recordings
from recbench.training.replay_rules import tries_replay
from recbench.training.runtime import seed_stage
from recbench.training.settings import TrainerSettings


@dataclass(frozen=True)
class Outputs:
    """Where a fit writes while it trains."""

    folder: Path = Path()  # the job's. Users' callbacks write into lightning/ there
    wandb_run: Callable[[], Any] = lambda: None  # opens the job's W&B run, if it is to have one
    wandb_section: str = ""


def train(
    model: GradientModel,
    validator: Validator | None,
    settings: TrainerSettings,
    seed: int,
    watch: Watcher,
    checkpoint: Path | None,
    outputs: Outputs,
) -> FitLog:
    """Leave the best epoch's weights in `model`. An intact `checkpoint` is resumed.

    With no `validator`, it runs `max_epochs` and keeps the last weights.
    """
    device = model.device
    arguments = settings.lightning_arguments
    _check_batch_limit(settings.limit_train_batches, model.n_batches())
    _check_weights(model)
    # Not the working directory: under Slurm, Lightning loads any hpc_ckpt_* in its root folder.
    root = str(settings.default_root_dir or outputs.folder / "lightning")

    if settings.max_steps != -1:  # Lightning would resume by ending the saved epoch again
        checkpoint = None

    latest = LatestValues()
    loggers: list[Logger] = [latest]
    if run := outputs.wandb_run():
        loggers.insert(0, EpochWandbLogger(run, root, outputs.wandb_section))

    users_own = user_callbacks(settings)
    if not validator:  # a callback that watches the validation score has nothing to watch
        users_own = [one for one in users_own if getattr(one, "monitor", None) != "valid"]
    arguments["enable_progress_bar"] |= any(isinstance(one, ProgressBar) for one in users_own)
    history = History(validator, latest, watch, recheck_at_end=bool(users_own))
    stopping = [_Patience(settings)] if validator else []
    callbacks = [_SeedEachEpoch(seed), *users_own, *stopping, history]
    plugins: list[Any] = [LightningEnvironment()]  # under Slurm, it is the sweep that requeues
    if checkpoint:
        callbacks.append(EpochCheckpoint(checkpoint, settings.checkpoint_seconds))
        plugins.append(CacheCheckpointIO(checkpoint))

    # Under mixed precision, Lightning refuses to clip the gradients of a fused optimizer.
    model.fuses_adam = settings.precision == "32-true" or not settings.gradient_clip_val
    replay = ReplayStrategy(device) if tries_replay(model, settings) else None
    trainer = Trainer(
        accelerator=device.type,
        devices=[device.index] if device.type == "cuda" else 1,
        strategy=replay or "auto",
        check_val_every_n_epoch=int(settings.valid_every),
        limit_val_batches=None if validator else 0,
        callbacks=callbacks,
        plugins=plugins,
        logger=loggers,
        default_root_dir=root,
        profiler=settings.profiler,
        enable_autolog_hparams=False,
        **arguments,
    )
    resumed = checkpoint if checkpoint and storage.load(checkpoint) else None
    validation = _OneBatch(validator) if validator else None
    # Other models have large temporaries too, which would fragment the heap and double the peak.
    tables = model.parameters() if isinstance(model, PairwiseModel) else ()
    largest = max((weights.nbytes for weights in tables if weights.is_cpu), default=0)
    with reusing_large_blocks(largest), blaming_recordings(replay):
        trainer.fit(model, val_dataloaders=validation, ckpt_path=resumed, weights_only=True)
    if not history.record.epochs:
        raise RecbenchError(
            "The fit was stopped before its first step. Check trainer.max_time and "
            "trainer.callbacks."
        )
    model.zero_grad()
    model.to(device).load_state_dict(history.best_weights)  # Lightning leaves it on the CPU
    model.trainer = None  # lets go of the optimizer's moments
    return history.record


def _check_batch_limit(limit: float | None, batches: int) -> None:
    if limit is not None and limit * batches < 1:
        raise RecbenchError(
            f"trainer.limit_train_batches={limit} leaves none of an epoch's {batches} batches. "
            "Raise it, or give a number of batches."
        )


def _check_weights(model: GradientModel) -> None:
    name, size = (
        type(model).__name__,
        sum(weights.nbytes for weights in model.parameters() if weights.requires_grad),
    )
    # Beside themselves: their gradient, Adam's two moments and the best epoch's.
    what = f"training the {size / 2**30:,.1f} GiB of weights of {name}"
    require_memory(4 * size, model.device, what, "Lower its sizes, or use a stronger filter.")
    if (
        isinstance(model, PairwiseModel)
        and model.suits_large_batches
        and model.device.type == "cpu"
    ):
        train, batch = model.interactions, model.batch_size
        suits = min(len(train) // 16, (train.n_users + train.n_items) // 4)
        if size > 2 * LARGE_BYTES and suits > 8 * batch:
            text = (
                f"each step of {name} updates all its weights, so batches of {batch:,} make an "
                f"epoch slow on this catalogue. Try model.batch_size={rounded(suits, whole=True)}."
            )
            tell(Note.warning("small_batches", text))


class _SeedEachEpoch(Callback):
    """A checkpoint holds no random state, so each epoch starts from a seed of its own."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_epoch_start(self, trainer: Trainer, _: LightningModule) -> None:
        seed_stage(self.seed, trainer.current_epoch + 1)


class _Patience(EarlyStopping):
    """A class of its own, so that a user's EarlyStopping works beside it and not in its place."""

    state_key = "patience"

    def __init__(self, settings: TrainerSettings) -> None:
        validations = math.ceil(settings.patience / int(settings.valid_every))
        super().__init__("valid", patience=validations, mode="max", check_on_train_epoch_end=False)


@dataclass
class _OneBatch:
    """The validation loader. The validator cuts its users into blocks that fit the device."""

    validator: Validator

    def __len__(self) -> int:
        return 1

    def __iter__(self) -> Iterator[Validator]:
        yield self.validator
