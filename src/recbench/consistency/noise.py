"""Is a disagreement between two conditions more than what replicates of one of them show?"""

import math

import numpy as np
from scipy.special import fdtrc

from recbench.consistency.agreement import rank_together, src
from recbench.consistency.grid import Grid, mean_where
from recbench.consistency.names import REPLICATE_KEYS

MIN_REPLICATES = 3  # with two, a toss-up between two models repeats one time in eight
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


def repeats_p(grid: Grid, a: np.ndarray, b: np.ndarray) -> float:
    """The p-value of "these pairs of conditions rank the models alike but for noise".

    In each replicate, take every model's change of rank from one side to the other. Noise gives
    each replicate other changes, and a real effect repeats them. So this is the F ratio of the
    mean change to its scatter over replicates, pooled over models and pairs (Dempster's test).
    It is approximate: an exact test could never reject with three replicates. NaN with fewer.
    """
    sides = [np.swapaxes(grid.scores[c] * grid.signs[c, None, None], 1, 2) for c in (a, b)]
    one, other = rank_together(*sides)  # [pairs, replicates, models]
    used = without_copies(one.size >= 2, _copies(grid, a, b, _on_sampling(grid, a, b)))
    enough = used.sum(axis=1) >= MIN_REPLICATES
    if not enough.any():
        return math.nan
    changes = (one.centred - other.centred)[enough]
    used = used[enough, :, None]
    count = used.sum(axis=1, keepdims=True)
    mean = (changes * used).sum(axis=1, keepdims=True) / count
    scatter = (changes - mean) * used / np.sqrt(count - 1)
    between, within = (count * mean**2).sum(), (scatter**2).sum()
    if within == 0:
        return 0.0 if between > 0 else 1.0
    spare = count.min() - 1
    changing = _independent_changes(scatter, spare)
    return float(fdtrc(changing, changing * spare, between / within))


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


def _independent_changes(scatter: np.ndarray, spare: int) -> float:
    """How many independent values the correlated changes of one replicate are worth.

    From few replicates, Greenhouse and Geisser's estimate is far too low, and hides real effects.
    Huynh and Feldt's correction of it can be far too high, so it is held to the number of models
    that noise moves, halved because a swap moves two.
    """
    gram = np.einsum("prm,psm->rs", scatter, scatter)
    low = np.trace(gram) ** 2 / (gram**2).sum()
    corrected = ((spare + 1) * low - 2) / (spare - low) if low < spare else math.inf
    by_model = (scatter**2).sum(axis=(0, 1))
    swaps = by_model.sum() ** 2 / (by_model**2).sum() / 2
    return float(max(low, min(corrected, swaps)))
