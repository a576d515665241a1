"""A split: what the data stage hands to training and evaluation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

PART_NAMES = ("train", "valid", "test")
TRAIN, VALID, TEST = range(3)


@dataclass(frozen=True, eq=False)
class Part:
    """Distinct (user, item) index pairs, sorted by user and then by item."""

    users: NDArray[np.int32]
    items: NDArray[np.int32]
    timestamps: NDArray[np.int64] | None = None
    file_rows: NDArray[np.intp] | None = None  # orders equal times, under split.ties=file

    def __len__(self) -> int:
        return len(self.users)

    @classmethod
    def join(cls, *parts: "Part") -> "Part":
        filled = [part for part in parts if len(part)] or parts[:1]
        columns = zip(*(vars(part).values() for part in filled), strict=True)
        joined: list[Any] = [None if same[0] is None else np.concatenate(same) for same in columns]
        order = np.argsort(joined[0].astype(np.int64) << 32 | joined[1], kind="stable")
        sorted_columns: list[Any] = [None if one is None else one[order] for one in joined]
        return cls(*sorted_columns)


@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint parts over one set of users and one catalogue.

    A user with no training interaction may have held-out rows, but is not evaluated.
    """

    user_ids: NDArray[np.object_]  # the original id of each index, as text
    item_ids: NDArray[np.object_]
    train: Part
    valid: Part
    test: Part
    counts: dict[str, int | float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # sentences for the user: what was read, taken and dropped
    data_fingerprint: str = ""  # of the interactions before the filter
    fingerprint: str = ""  # of the three parts' pairs, under the original ids

    @property
    def parts(self) -> dict[str, Part]:
        return dict(zip(PART_NAMES, (self.train, self.valid, self.test), strict=True))

    @property
    def can_validate(self) -> bool:
        """Whether any user has rows in both the train and the validation part."""
        return bool(np.isin(self.valid.users, self.train.users).any())

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)
