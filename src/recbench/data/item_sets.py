"""A set of items for each of some rows, which are users or cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recbench.data.part import Part

Ints = NDArray[np.int64]


def places(rows: Ints) -> Ints:
    """Each entry's position within its row, for sorted rows.

    >>> places(np.array([0, 0, 2, 2, 2]))
    array([0, 1, 0, 1, 2])
    """
    sizes = np.bincount(rows)
    return np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows]


@dataclass(frozen=True, eq=False)
class ItemSets:
    """(row, item) pairs, sorted by row."""

    rows: Ints
    items: Ints
    starts: Ints  # [rows + 1]: row r is starts[r]:starts[r + 1]

    @classmethod
    def of(cls, parts: Sequence[Part], users: Ints, n_users: int, n_items: int) -> "ItemSets":
        """A row for each of the users, with their items in these parts, sorted and with repeats."""
        row_of = np.full(n_users, -1)
        row_of[users] = np.arange(len(users))
        pairs = np.concatenate([row_of[part.users] * n_items + part.items for part in parts])
        pairs = pairs[pairs >= 0]
        pairs.sort(kind="stable")  # which merges the sorted parts in linear time
        return cls._of_cells(pairs, len(users), n_items)

    @classmethod
    def of_spans(cls, items: Ints, starts: Ints, ends: Ints) -> "ItemSets":
        """A row for each `items[start:end]`."""
        sizes = ends - starts
        rows, bounds = np.repeat(np.arange(len(sizes)), sizes), np.append(0, np.cumsum(sizes))
        return cls(rows, items[np.arange(len(rows)) + (starts - bounds[:-1])[rows]], bounds)

    @classmethod
    def _of_cells(cls, cells: Ints, n_rows: int, n_items: int) -> "ItemSets":
        starts = np.searchsorted(cells, np.arange(n_rows + 1) * n_items)
        rows = np.repeat(np.arange(n_rows), np.diff(starts))
        cells -= rows * n_items
        return cls(rows, cells, starts)

    def distinct(self, n_items: int) -> "ItemSets":
        """Each row's items once, and sorted."""
        cells = np.sort(self.rows * n_items + self.items)
        return self._of_cells(cells[np.diff(cells, prepend=-1) > 0], len(self.sizes), n_items)

    def of_rows(self, rows: Ints) -> "ItemSets":
        """These rows alone, numbered afresh."""
        return self.of_spans(self.items, self.starts[rows], self.starts[rows + 1])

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
