"""The noise floor: how far replicates of one condition agree. It describes, and tests nothing."""

import numpy as np

from recbench.consistency.grid import Grid, mean_where
from recbench.consistency.names import REPLICATE_KEYS
from recbench.consistency.stats.agreement import rank_together, src

_CELLS = 1_000_000  # scores compared at a time


def replicate_src(grid: Grid, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each pair of conditions, the mean SRC between their different replicates.

    NaN with a single replicate, or with copies of one.
    """
    return _mean_src(grid, a, b, _on_sampling(grid, a, b), np.isnan(grid.means[b]))


def noise_floor(grid: Grid, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each pair of conditions, the mean of the floors that were measured.

    A side's floor leaves out the models that the other side lacks, as their comparison does.
    """
    lacks, lacks_at = np.unique(np.isnan(grid.means), axis=0, return_inverse=True)
    own, other = np.concatenate([a, b]), np.concatenate([b, a])
    sides = np.stack([own, np.tile(_on_sampling(grid, a, b), 2), lacks_at.ravel()[other]])
    (conditions, draws, lacking), position = np.unique(sides, axis=1, return_inverse=True)
    floors = _mean_src(grid, conditions, conditions, draws > 0, lacks[lacking])
    floors = floors[position].reshape(2, -1).T
    return mean_where(floors, ~np.isnan(floors))


def without_copies(used: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Of the `used` replicates, along the last axis, keep the first of those that are copies."""
    return np.asarray(used & ~(np.tril(copies, -1) & used[..., None, :]).any(axis=-1))


def _on_sampling(grid: Grid, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    labels = grid.labels_at("sampling")
    return np.asarray(labels[a] != labels[b], dtype=bool)


def _copies(grid: Grid, a: np.ndarray, b: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """[pairs, replicates, replicates]: which repeat one fit, on either side.

    That fit's luck would repeat with them, and pass for an effect. Where `draws` is set, sampling
    is what is compared: both sides then share the fit, and another draw is a true replicate.
    """
    fit = grid.same_fit[a // len(grid.metrics)] | grid.same_fit[b // len(grid.metrics)]
    same_draw = grid.agree_on([REPLICATE_KEYS.index("sampling.seed")])
    return np.asarray(fit & (same_draw | ~draws[:, None, None]))


def _mean_src(
    grid: Grid, a: np.ndarray, b: np.ndarray, draws: np.ndarray, left_out: np.ndarray
) -> np.ndarray:
    """`left_out` is [pairs, models]."""
    present = ~np.isnan(grid.scores).all(axis=1)  # [conditions, replicates]
    blocks = 1 + len(a) * len(grid.models) * grid.alike.size // _CELLS
    means = []
    for block in np.array_split(np.arange(len(a)), blocks):
        one, other = a[block], b[block]
        distinct = ~grid.alike & ~_copies(grid, one, other, draws[block])
        compared = present[one][:, :, None] & present[other][:, None, :] & distinct
        pair, first, second = np.nonzero(compared)
        x = grid.scores[one[pair], :, first] * grid.signs[one[pair], None]
        y = grid.scores[other[pair], :, second] * grid.signs[other[pair], None]
        x[left_out[block[pair]]] = np.nan
        values = np.full(compared.shape, np.nan)
        values[compared] = src(*rank_together(x, y))
        values = values.reshape(len(one), grid.alike.size)
        means.append(mean_where(values, ~np.isnan(values)))
    return np.concatenate(means)
