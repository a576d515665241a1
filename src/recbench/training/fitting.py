"""One fit: a model, its train interactions and a validation part. Test data cannot reach it."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from recbench.data.hashing import fingerprint
from recbench.data.split import Part, Split
from recbench.data.time_order import time_order
from recbench.errors import RecbenchError
from recbench.evaluation.blocks import Scorer
from recbench.evaluation.validation import Validator
from recbench.models.base import ClosedFormModel, GradientModel, Recommender
from recbench.models.formulas import Sizes
from recbench.models.interactions import Interactions
from recbench.models.sequence import SequenceModel
from recbench.models.settings import NO_TIMES, ModelSettings
from recbench.training.epochs import FitRecord, Watcher
from recbench.training.loading import build, reads_order
from recbench.training.runtime import isolated, pick_device, seed_stage
from recbench.training.settings import TrainerSettings
from recbench.training.trainer import Outputs, train


@dataclass(frozen=True, eq=False)
class FitData:
    user_ids: np.ndarray
    item_ids: np.ndarray
    train: Part
    valid: Part | None  # None under split.valid_ratio=0, and in a refit
    tie_seed: int = 0  # orders equal times

    @classmethod
    def of(cls, split: Split, validates: bool = True, tie_seed: int = 0) -> "FitData":
        valid = split.valid if validates else None
        return cls(split.user_ids, split.item_ids, split.train, valid, tie_seed)

    def pooled(self, *more: Part) -> "FitData":
        """All of it, and any `more` parts, as train."""
        parts = [part for part in (self.train, self.valid, *more) if part is not None]
        return replace(self, train=Part.join(*parts), valid=None)

    def interactions(self, device: torch.device, in_order: bool = False) -> Interactions:
        users, items = (
            torch.tensor(column, dtype=torch.long, device=device)
            for column in (self.train.users, self.train.items)
        )
        order = torch.tensor(self.order, device=device) if in_order else None
        return Interactions(users, items, len(self.user_ids), len(self.item_ids), order)

    @cached_property
    def sizes(self) -> Sizes:
        users, items = (len(np.unique(column)) for column in (self.train.users, self.train.items))
        return Sizes(users, items, len(self.train))

    @cached_property
    def order(self) -> np.ndarray:
        """The train rows by user and then by time."""
        if self.train.timestamps is None:
            raise RecbenchError(NO_TIMES.format(model="This model", data="the data"))
        return time_order(self.train, self.user_ids, self.item_ids, self.tie_seed)

    @cached_property
    def order_digest(self) -> str:
        """It covers the validation rows too, since the test scores follow from their order."""
        return fingerprint([self.order, self.pooled().order])

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.user_ids.tolist(), self.item_ids.tolist())).encode())
        for part in (self.train,) if self.valid is None else (self.train, self.valid):
            digest.update(f"/{len(part)}/".encode())
            digest.update(np.stack([part.users, part.items]).astype("<i4").tobytes())
        return digest.hexdigest()


@dataclass(frozen=True)
class Fit:
    model: Recommender
    record: FitRecord
    cached: bool = False


def new_model(model: ModelSettings, data: FitData, device: torch.device, seed: int) -> Recommender:
    with isolated(device):
        seed_stage(seed, 0)
        train = data.interactions(device, reads_order(model))
        return build(model.with_numbers(data.sizes), train, device)


@contextmanager
def scoring_after(model: Recommender, data: FitData) -> Iterator[Scorer]:
    """The scorer for what follows `data`. A sequential model reads its validation items too."""
    with ExitStack() as stack:
        if isinstance(model, SequenceModel):
            known = data.pooled().interactions(model.device, in_order=True)
            stack.enter_context(model.reading(known.sequences))
        yield stack.enter_context(model.scoring())


def fit(
    model: ModelSettings,
    data: FitData,
    trainer: TrainerSettings,
    seed: int,
    watch: Watcher = lambda record: None,
    checkpoint: Path | None = None,
    outputs: Outputs | None = None,
) -> Fit:
    started = time.perf_counter()
    device, trainer = pick_device(trainer.accelerator), trainer.with_numbers(data.sizes)
    module = new_model(model, data, device, seed)
    sizes = len(data.user_ids), len(data.item_ids)
    validator = None
    if data.valid is not None:
        validator = Validator(
            data.train, data.valid, *sizes, device, trainer.valid_users, seed, trainer.monitor
        )
    with isolated(device):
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


def _solve(model: ClosedFormModel, validator: Validator | None, seed: int) -> FitRecord:
    started = time.perf_counter()
    seed_stage(seed, 1)
    with torch.no_grad():
        model.solve()
    if model.device.type == "cuda":
        torch.cuda.synchronize(model.device)
    solved = time.perf_counter()
    with model.scoring() as score:
        valid = validator(score) if validator else None
    return FitRecord(
        valid=valid, train_seconds=solved - started, valid_seconds=time.perf_counter() - solved
    )
