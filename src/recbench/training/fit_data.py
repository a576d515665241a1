"""All that a fit is given: a train part and a validation part. It has no place for test data."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch

from recbench.data.cases import CaseRule
from recbench.data.features import ItemFeatures
from recbench.data.hashing import fingerprint
from recbench.data.part import Part
from recbench.data.split import Split
from recbench.data.time_order import time_order
from recbench.errors import RecbenchError
from recbench.models.formulas import Sizes
from recbench.models.interactions import Interactions, Known, Sequences
from recbench.models.settings import NO_TIMES


@dataclass(frozen=True, eq=False)
class FitData:
    user_ids: np.ndarray
    item_ids: np.ndarray
    train: Part
    valid: Part | None  # None under split.valid_ratio=0, and in a refit
    rule: CaseRule = field(default_factory=CaseRule)
    features: ItemFeatures | None = None

    @classmethod
    def of(cls, split: Split, validates: bool = True) -> "FitData":
        valid = split.valid if validates else None
        return cls(split.user_ids, split.item_ids, split.train, valid, split.rule, split.features)

    def pooled(self, *more: Part) -> "FitData":
        """All of it, and any `more` parts, as train."""
        parts = [part for part in (self.train, self.valid, *more) if part is not None]
        return replace(self, train=Part.join(*parts), valid=None)

    @cached_property
    def validation(self) -> Split | None:
        """A split whose test part is the validation part."""
        if self.valid is None:
            return None
        nothing = self.train.only(np.empty(0, np.intp))
        return Split(self.user_ids, self.item_ids, self.train, nothing, self.valid, rule=self.rule)

    def interactions(self, device: torch.device, in_order: bool = False) -> Interactions:
        lasts = np.flatnonzero(self.train.ends_pair)
        pairs = self.train.only(lasts)
        counts = np.diff(lasts, prepend=-1) if len(pairs) < len(self.train) else None
        return Interactions(
            _tensor(pairs.users, device),
            _tensor(pairs.items, device),
            len(self.user_ids),
            len(self.item_ids),
            self.sequences(device) if in_order else None,
            None if counts is None else _tensor(counts, device),
            None if pairs.timestamps is None else _tensor(pairs.timestamps, device),
            Known(self.user_ids, self.item_ids, self.features),
        )

    def sequences(self, device: torch.device) -> Sequences:
        starts = np.searchsorted(self.train.users, np.arange(len(self.user_ids) + 1))
        return Sequences(_tensor(starts, device), _tensor(self.train.items[self.order], device))

    @cached_property
    def sizes(self) -> Sizes:
        users, items = (len(np.unique(column)) for column in (self.train.users, self.train.items))
        return Sizes(users, items, int(self.train.ends_pair.sum()))

    @cached_property
    def order(self) -> np.ndarray:
        """The train rows by user and then by time."""
        if self.train.timestamps is None:
            raise RecbenchError(NO_TIMES.format(model="This model", data="the data"))
        return time_order(self.train, self.user_ids, self.item_ids, self.rule.seed)

    @cached_property
    def order_digest(self) -> str:
        """It covers the validation rows too, since the test scores follow from their order."""
        return fingerprint([self.order, self.pooled().order])

    @cached_property
    def times_digest(self) -> str:
        return fingerprint([] if self.train.timestamps is None else [self.train.timestamps])

    @cached_property
    def digest(self) -> str:
        arrays: list[np.ndarray] = [self.train.users, self.train.items]
        if self.validation is not None:
            arrays += self.validation.test_cases.defining
        ids = repr((self.user_ids.tolist(), self.item_ids.tolist()))
        known = fingerprint(arrays)
        return hashlib.sha256((ids + known).encode()).hexdigest()


def _tensor(array: np.ndarray, device: torch.device) -> torch.Tensor:
    return torch.tensor(array, dtype=torch.long, device=device)
