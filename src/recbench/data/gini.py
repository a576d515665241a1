"""How unequally rows are spread over users or items."""

import numpy as np
from numpy.typing import NDArray


def gini_of(counts: NDArray[np.intp]) -> float:
    """0 where all are equally active, and near 1 where one has everything.

    >>> gini_of(np.array([1, 3]))
    0.25
    """
    n = len(counts)
    weights = 2 * np.arange(1, n + 1) - n - 1
    return int(weights @ np.sort(counts)) / (n * max(1, int(counts.sum())))
