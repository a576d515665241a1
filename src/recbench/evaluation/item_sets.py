"""The users to evaluate, and a set of items for each of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recbench.data.split import Part

Ints = NDArray[np.int64]


def evaluated_users(train: Part, held_out: Part, n_users: int) -> Ints:
    """The users with both a training interaction and a held-out one, in index order."""
    trained = np.bincount(train.users, minlength=n_users) > 0
    return np.flatnonzero(trained & (np.bincount(held_out.users, minlength=n_users) > 0))


def places(rows: Ints) -> Ints:
    """Each entry's position within its row, for sorted rows.

    >>> places(np.array([0, 0, 2, 2, 2]))
    array([0, 1, 0, 1, 2])
    """
    sizes = np.bincount(rows)
    return np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows]


@dataclass(frozen=True, eq=False)
class ItemSets:
    """(row, item) pairs, sorted. A row is a position in the list of evaluated users."""

    rows: Ints
    items: Ints
    starts: Ints  # [rows + 1]: row r is starts[r]:starts[r + 1]

    @classmethod
    def of(cls, parts: Sequence[Part], users: Ints, n_users: int, n_items: int) -> "ItemSets":
        """What each of the users has in any of these disjoint parts."""
        row_of = np.full(n_users, -1)
        row_of[users] = np.arange(len(users))
        pairs = np.concatenate([row_of[part.users] * n_items + part.items for part in parts])
        pairs = pairs[pairs >= 0]
        pairs.sort(kind="stable")  # which merges the sorted parts in linear time
        starts = np.searchsorted(pairs, np.arange(len(users) + 1) * n_items)
        rows = np.repeat(np.arange(len(users)), np.diff(starts))
        pairs -= rows * n_items
        return cls(rows, pairs, starts)

    def of_rows(self, rows: Ints) -> "ItemSets":
        """These sorted rows alone, numbered afresh."""
        sizes = self.sizes[rows]
        owners = np.repeat(np.arange(len(rows)), sizes)
        items = self.items[self.starts[rows][owners] + places(owners)]
        return ItemSets(owners, items, np.append(0, np.cumsum(sizes)))

    def among(self, items: Ints) -> "ItemSets":
        """These sorted items alone, numbered afresh."""
        kept = np.flatnonzero(np.isin(self.items, items))
        numbers = np.searchsorted(items, self.items[kept])
        return ItemSets(self.rows[kept], numbers, np.searchsorted(kept, self.starts))

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def span(self, block: slice) -> slice:
        """Where the pairs of a block of rows lie."""
        return slice(int(self.starts[block.start]), int(self.starts[block.stop]))

    def __getitem__(self, row: int) -> Ints:
        return self.items[self.starts[row] : self.starts[row + 1]]
