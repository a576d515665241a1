"""The rows of one part of a split."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Part:
    """(user, item) index pairs, sorted by user, by item and by time.

    A pair has several rows only under data.repeats=keep.
    """

    users: NDArray[np.int32]
    items: NDArray[np.int32]
    timestamps: NDArray[np.int64] | None = None
    file_rows: NDArray[np.intp] | None = None  # orders equal times, under split.ties=file
    is_history: NDArray[np.bool_] | None = None  # in a part of new users, the rows that they bring

    def __len__(self) -> int:
        return len(self.users)

    def only(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Part":
        columns: list[Any] = [None if one is None else one[rows] for one in vars(self).values()]
        return Part(*columns)

    @property
    def history(self) -> "Part":
        return self.only(np.empty(0, np.intp) if self.is_history is None else self.is_history)

    @property
    def targets(self) -> "Part":
        return self if self.is_history is None else self.only(~self.is_history)

    @property
    def ends_pair(self) -> NDArray[np.bool_]:
        """[rows]: whether it is its pair's last."""
        return ends_pair(self.users, self.items)

    @classmethod
    def end_to_end(cls, *parts: "Part") -> "Part":
        """Not sorted, and with histories as rows like any other."""
        filled = [replace(part, is_history=None) for part in parts if len(part)]
        columns = zip(*(vars(part).values() for part in filled or parts[:1]), strict=True)
        joined: list[Any] = [None if same[0] is None else np.concatenate(same) for same in columns]
        return cls(*joined)

    @classmethod
    def join(cls, *parts: "Part") -> "Part":
        rows = cls.end_to_end(*parts)
        return rows.only(np.argsort(rows.users.astype(np.int64) << 32 | rows.items, kind="stable"))


def ends_pair(users: NDArray[np.int32], items: NDArray[np.int32]) -> NDArray[np.bool_]:
    ends = np.ones(len(users), bool)
    ends[:-1] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
    return ends
