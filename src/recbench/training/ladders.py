"""A hyperparameter's listed values as rungs, between and beyond which a race may step."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from recbench.models.formulas import rounded

_GEOMETRIC = 1.7  # rungs that are this many times apart are spaced by a factor, and not by a sum


def is_numeric(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


class Ladder:
    """The place of the least value is 0, that of the next is 1, and so on.

    >>> rates = Ladder([0.001, 0.01, 0.1])
    >>> rates.value(0.5), rates.value(3), Ladder([1, 2, 3]).value(3), round(rates.place(1e-4))
    (0.0032, 1.0, 4, -1)
    """

    def __init__(self, values: Sequence[float]) -> None:
        self.rungs = sorted(values)
        self.top = len(self.rungs) - 1
        self._whole = all(isinstance(value, int) for value in values)

    def value(self, place: float) -> float:
        if place in range(len(self.rungs)):
            return self.rungs[int(place)]
        below = min(max(math.floor(place), 0), self.top - 1)
        low, high = self.rungs[below : below + 2]
        if _by_factor(low, high):
            return rounded(low * (high / low) ** (place - below), self._whole)
        return rounded(round(low + (high - low) * (place - below), 12), self._whole)

    def place(self, value: float) -> float:
        below = min(max(int(np.searchsorted(self.rungs, value)) - 1, 0), self.top - 1)
        low, high = self.rungs[below : below + 2]
        if _by_factor(low, high) and value > 0:
            return below + math.log(value / low) / math.log(high / low)
        return below + (value - low) / (high - low)


def _by_factor(low: float, high: float) -> bool:
    return low > 0 and high >= _GEOMETRIC * low
