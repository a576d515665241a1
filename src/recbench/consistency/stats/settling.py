"""Settle a claim by adding seeds in rounds, and still keep the error rate.

Each condition is looked at a fixed number of times. Every look spends a share of the test's level,
and the shares add up to one, so stopping at the first verdict earns nothing.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from recbench.consistency.load.row import Row
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.gaps import Gaps

FIRST_LOOK = 3  # seeds
_GROWTH = 1.6
_LAST_SHARE = 0.6  # so that a claim which takes the whole budget loses little power


@dataclass(frozen=True)
class Settling:
    claim: str
    margin: float
    looks: tuple[int, ...]  # how many seeds a condition has at each

    @classmethod
    def planned(cls, claim: str, margin: float, seeds: int, max_seeds: int) -> "Settling":
        """
        >>> Settling.planned("a>b", 0.02, seeds=1, max_seeds=20).looks
        (3, 5, 8, 13, 20)
        """
        looks = [max(seeds, min(FIRST_LOOK, max_seeds))]
        while looks[-1] < max_seeds:
            looks.append(min(max_seeds, math.ceil(looks[-1] * _GROWTH)))
        return cls(claim, margin, tuple(looks))

    @classmethod
    def recorded(cls, rows: Iterable[Row]) -> list["Settling"]:
        """Those of the sweeps that made these runs."""
        found = filter(None, (row.record.settle for row in rows))
        return list(dict.fromkeys(cls(f.claim, f.margin, tuple(f.looks)) for f in found))

    def share(self, seeds: int) -> float:
        """The share of the level that a look at so many seeds may spend."""
        if len(self.looks) == 1:
            return 1
        return _LAST_SHARE if seeds >= self.looks[-1] else (1 - _LAST_SHARE) / (len(self.looks) - 1)


def seeds_cannot_help(gaps: Gaps, margin: float) -> np.ndarray:
    """Whether the users' luck alone rules out a verdict, wherever more seeds may move the gap.

    Giving up never makes a false verdict, so this needs no share of the level.
    """
    size, users = np.abs(gaps.gap), np.sqrt(gaps.shared)
    move = ndtri(1 - ALPHA) * np.sqrt(gaps.between)
    significant = size + move > ndtri(1 - ALPHA / 2) * users
    equivalent = (size - move).clip(min=0) + ndtri(1 - ALPHA) * users < margin * abs(
        gaps.rival_score
    )
    return np.asarray((gaps.fits > 1) & ((gaps.between == 0) | ~(significant | equivalent)))
