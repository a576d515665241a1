"""One fit: a model, its train interactions and a validation part. Test data cannot reach it."""

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from recbench.errors import DivergedError, RecbenchError
from recbench.evaluation.validation import Validator
from recbench.models.bases.base import ClosedFormModel, GradientModel, Recommender
from recbench.models.footprint import footprint, refusal
from recbench.models.formulas import Sizes
from recbench.models.kernels import memory
from recbench.models.settings import ModelSettings
from recbench.training.anomalies import HINT, anomalies_explained
from recbench.training.epochs import FitLog, Watcher
from recbench.training.fit_data import FitData
from recbench.training.loading import build, reads_order
from recbench.training.replay import StartOverError
from recbench.training.runtime import isolated, pick_device, seed_stage
from recbench.training.scoring import HistoryValidator
from recbench.training.settings import TrainerSettings
from recbench.training.trainer import Outputs, train


@dataclass(frozen=True)
class Fit:
    model: Recommender
    record: FitLog
    cached: bool = False


def new_model(model: ModelSettings, data: FitData, device: torch.device, seed: int) -> Recommender:
    with isolated(device):
        seed_stage(seed, 0)
        train = data.interactions(device, reads_order(model))
        return build(model.with_numbers(data.sizes), train, device, seed)


def fit(
    model: ModelSettings,
    data: FitData,
    trainer: TrainerSettings,
    seed: int,
    watch: Watcher = lambda record: None,
    checkpoint: Path | None = None,
    outputs: Outputs | None = None,
) -> Fit:
    try:
        return _fit(model, data, trainer, seed, watch, checkpoint, outputs)
    except StartOverError as error:
        reason = str(error)
    gc.collect()  # the abandoned fit's tensors lie in reference cycles
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    plainly = trainer.model_copy(update={"replay": False})
    found = _fit(model, data, plainly, seed, watch, checkpoint, outputs)
    found.record.replay_failure = reason
    return found


def _fit(
    model: ModelSettings,
    data: FitData,
    trainer: TrainerSettings,
    seed: int,
    watch: Watcher,
    checkpoint: Path | None,
    outputs: Outputs | None,
) -> Fit:
    started = time.perf_counter()
    device, trainer = pick_device(trainer.accelerator), trainer.with_numbers(data.sizes)
    _require_room(model, data, device)
    module = new_model(model, data, device, seed)
    validator = None
    if (split := data.validation) is not None:
        reads = split.test_cases.handed and module.reads_histories()
        kind = partial(HistoryValidator, module) if reads else Validator
        validator = kind(split, device, trainer.valid_users, seed, trainer.monitor)
    with isolated(device), _divergence_explained(model, trainer):
        if isinstance(module, GradientModel):
            if validator is not None and not len(validator):
                raise RecbenchError(
                    f"{model.name} stops on validation, and no user has a validation item. "
                    "A user needs 3 interactions to get one: use data with longer histories, "
                    "a closed-form model such as ease, or split.valid_ratio=0 with a fixed "
                    "trainer.max_epochs."
                )
            record = train(
                module, validator, trainer, seed, watch, checkpoint, outputs or Outputs()
            )
        else:
            assert isinstance(module, ClosedFormModel)
            record = _solve(module, validator, seed)
    record.loss = module.own_loss or module.used_loss or ("own" if record.epochs else None)
    # After a resume, the epochs of the earlier process count too.
    record.seconds = max(time.perf_counter() - started, record.train_seconds + record.valid_seconds)
    return Fit(module.eval(), record)


def _require_room(model: ModelSettings, data: FitData, device: torch.device) -> None:
    """Refuse before allocating, since the kernel's answer to too much is a silent kill."""
    sizes = Sizes(len(data.user_ids), len(data.item_ids), data.sizes.rows)
    if (footprint(model, sizes) or 0) > memory.WORTH_A_CHECK:
        where = f"is free on the {device.type}"
        if error := refusal(model, sizes, memory.free_bytes(device), where):
            raise error


@contextmanager
def _divergence_explained(model: ModelSettings, trainer: TrainerSettings) -> Iterator[None]:
    try:
        with anomalies_explained() if trainer.detect_anomaly else nullcontext():
            yield
    except DivergedError as error:
        if trainer.detect_anomaly or model.built_in:
            raise
        raise DivergedError(f"{error} {HINT}") from error


def _solve(model: ClosedFormModel, validator: Validator | None, seed: int) -> FitLog:
    started = time.perf_counter()
    seed_stage(seed, 1)
    with torch.no_grad():
        model.solve()
    if model.device.type == "cuda":
        torch.cuda.synchronize(model.device)
    solved = time.perf_counter()
    with model.scoring() as score:
        valid = validator(score) if validator else None
    return FitLog(
        valid=valid, train_seconds=solved - started, valid_seconds=time.perf_counter() - solved
    )
