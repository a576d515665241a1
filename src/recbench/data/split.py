"""A split: what the data stage hands to training and evaluation."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recbench.data.cases import CaseRule, Cases, cases_of
from recbench.data.features import ItemFeatures
from recbench.data.part import Part
from recbench.data.time_order import users_out_of_order
from recbench.digests import hashed
from recbench.notes import Note

PART_NAMES = ("train", "valid", "test")
# What a split may call a row. The last two are the histories of held-out users.
ROLES = (*PART_NAMES, "valid_in", "test_in")
TRAIN, VALID, TEST, VALID_IN, TEST_IN = range(5)
ROLES_IN_ORDER = (TRAIN, VALID_IN, VALID, TEST_IN, TEST)
LEFT_OUT = -1


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint parts over one set of users and one catalogue."""

    user_ids: NDArray[np.object_]  # the original id of each index, as text
    item_ids: NDArray[np.object_]
    train: Part
    valid: Part
    test: Part
    counts: dict[str, int | float] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()  # what was read, taken and dropped
    data_fingerprint: str = ""  # of the interactions before the filter
    fingerprint: str = ""  # of the three parts' pairs, under the original ids
    description: str = ""  # how it was cut, for a paper
    code: dict[str, str] = field(default_factory=dict)  # digests of a user's function and its files
    rule: CaseRule = field(default_factory=CaseRule)
    features: ItemFeatures | None = None

    @property
    def parts(self) -> dict[str, Part]:
        return dict(zip(PART_NAMES, (self.train, self.valid, self.test), strict=True))

    @property
    def can_validate(self) -> bool:
        return len(self.valid_cases()) > 0

    def valid_cases(self) -> Cases:
        return cases_of([self.train], self.valid, self.user_ids, self.item_ids, self.rule)

    @cached_property
    def test_cases(self) -> Cases:
        earlier = [self.train, self.valid]
        return cases_of(earlier, self.test, self.user_ids, self.item_ids, self.rule)

    def features_record(self, data: str) -> dict[str, str]:
        """Digests of the columns and of the cells, under names that only like runs share."""
        if (features := self.features) is None:
            return {}
        table = hashed([features.origin, self.item_ids.tolist()])[:6]
        return {f"features_of_{data}": hashed(features.origin), f"table_{table}": features.digest}

    def distinct_user_ids(self) -> NDArray[np.object_]:
        """Where given files use one id for several users, a held-out one starts with its part."""
        ids = self.user_ids.copy()
        if len(set(ids)) < len(ids):
            for name, part in self.parts.items():
                if part.is_history is not None:
                    ids[part.users] = f"{name}:" + self.user_ids[part.users]
        return ids

    def users_out_of_order(self) -> NDArray[np.bool_]:
        """[users]: whether a held-out row is older than one that a model may learn or read."""
        held_out = [
            rows for part in (self.valid, self.test) for rows in (part.history, part.targets)
        ]
        return users_out_of_order([self.train, *held_out], self.n_users, ties=False)

    @cached_property
    def item_counts(self) -> NDArray[np.int64]:
        """[items]: each one's users in the train part."""
        return np.bincount(self.train.items[self.train.ends_pair], minlength=self.n_items)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)
