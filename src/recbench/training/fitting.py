"""One fit: a model, its train interactions and a validation part. Test data cannot reach it."""

import hashlib
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from recbench.data.split import Part, Split
from recbench.errors import RecbenchError
from recbench.evaluation.validation import Validator
from recbench.models.base import ClosedFormModel, GradientModel, Recommender
from recbench.models.interactions import Interactions
from recbench.models.settings import ModelSettings
from recbench.training.epochs import FitRecord, Watcher
from recbench.training.loading import build
from recbench.training.runtime import isolated, pick_device, seed_stage
from recbench.training.settings import TrainerSettings
from recbench.training.trainer import Outputs, train


@dataclass(frozen=True, eq=False)
class FitData:
    user_ids: np.ndarray
    item_ids: np.ndarray
    train: Part
    valid: Part

    @classmethod
    def of(cls, split: Split) -> "FitData":
        return cls(split.user_ids, split.item_ids, split.train, split.valid)

    def interactions(self, device: torch.device) -> Interactions:
        users, items = (
            torch.tensor(column, dtype=torch.long, device=device)
            for column in (self.train.users, self.train.items)
        )
        return Interactions(users, items, len(self.user_ids), len(self.item_ids))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.user_ids.tolist(), self.item_ids.tolist())).encode())
        for part in (self.train, self.valid):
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
        return build(model, data.interactions(device), device)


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
    device = pick_device(trainer.accelerator)
    module = new_model(model, data, device, seed)
    sizes = len(data.user_ids), len(data.item_ids)
    validator = Validator(
        data.train, data.valid, *sizes, device, trainer.valid_users, seed, trainer.monitor
    )
    with isolated(device):
        if isinstance(module, GradientModel):
            if not len(validator):
                raise RecbenchError(
                    f"{model.name} stops on validation, and no user has a validation item. "
                    "A user needs 3 interactions to get one: use data with longer histories, "
                    "or a closed-form model such as ease or itemknn."
                )
            record = train(
                module, validator, trainer, seed, watch, checkpoint, outputs or Outputs()
            )
        else:
            assert isinstance(module, ClosedFormModel)
            record = _solve(module, validator, seed)
    # After a resume, the epochs of the earlier process count too.
    record.seconds = max(time.perf_counter() - started, record.train_seconds + record.valid_seconds)
    return Fit(module.eval(), record)


def _solve(model: ClosedFormModel, validator: Validator, seed: int) -> FitRecord:
    started = time.perf_counter()
    seed_stage(seed, 1)
    with torch.no_grad():
        model.solve()
    if model.device.type == "cuda":
        torch.cuda.synchronize(model.device)
    solved = time.perf_counter()
    with model.scoring() as score:
        valid = validator(score) if len(validator) else None
    return FitRecord(
        valid=valid, train_seconds=solved - started, valid_seconds=time.perf_counter() - solved
    )
