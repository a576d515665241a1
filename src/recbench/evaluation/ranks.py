"""What ranking yields, and all that a metric reads. Everything here is on the host."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from recbench.data.item_sets import Ints, places

Floats = NDArray[np.float64]
Top = NDArray[np.int32]  # [users, k]: items, best first, and NO_ITEM after a list's end

NO_ITEM = -1


@dataclass(frozen=True, eq=False)
class Hits:
    """Held-out items at their ranks. An item that is left out is a miss at every cutoff.

    An item whose rank is only estimated has an entry for each rank that it may have.
    """

    held_out: Ints  # [users]: how many items each user holds out
    rows: Ints  # [entries]: whose item it is
    ranks: Ints  # [entries], from 1
    earlier: Ints  # [entries]: how many of the user's other held-out items rank above it
    chance: Floats  # [entries]: the probability of this rank
    is_certain: bool = True

    @classmethod
    def at(cls, rows: Ints, ranks: Ints, held_out: Ints) -> "Hits":
        """From known ranks, in any order."""
        order = np.lexsort((ranks, rows))
        return cls(held_out, rows[order], ranks[order], places(rows[order]), np.ones(len(rows)))

    def within(self, k: int) -> "Hits":
        return self._only(self.ranks <= k)

    def of_rows(self, chosen: NDArray[np.bool_]) -> "Hits":
        """Those of the chosen users, who are numbered anew."""
        some = self._only(chosen[self.rows])
        return replace(some, held_out=self.held_out[chosen], rows=(chosen.cumsum() - 1)[some.rows])

    def _only(self, kept: NDArray[np.bool_]) -> "Hits":
        at = np.flatnonzero(kept)
        entries = self.rows[at], self.ranks[at], self.earlier[at], self.chance[at]
        return Hits(self.held_out, *entries, self.is_certain)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every held-out item's place among its user's candidates, by user and then by rank."""

    rows: Ints  # [pairs]
    items: Ints  # [pairs]
    ranks: Ints  # [pairs], from 1
    above: Ints  # [pairs]: negatives that score higher
    tied: Ints  # [pairs]: negatives that score the same
    held_out: Ints  # [users]: how many items each user holds out
    negatives: Ints  # [users]: how many other candidates each has
    top: Top

    @property
    def earlier(self) -> Ints:
        """How many of the user's other held-out items rank above each one."""
        return places(self.rows)

    @property
    def ahead(self) -> Ints:
        """How many negatives rank above each held-out item, once ties are settled."""
        return self.ranks - 1 - self.earlier

    def hits(self) -> Hits:
        return Hits(self.held_out, self.rows, self.ranks, self.earlier, np.ones(len(self.rows)))
