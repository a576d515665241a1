"""By how much one model leads another in a condition, and how sure that is."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import stdtr, stdtrit

from recbench.consistency.bootstrap import Resampled, resample
from recbench.consistency.grid import Grid, mean_where
from recbench.consistency.names import ALPHA, SPLIT_KEYS


@dataclass(frozen=True)
class Gaps:
    """Arrays of one shape, an entry per comparison of a model with a rival."""

    score: np.ndarray  # means over the replicates that both finished
    rival_score: np.ndarray
    gap: np.ndarray  # positive where the model is better; NaN where the two never met
    error: np.ndarray  # the bootstrap's standard error; NaN with no per-user results
    users: np.ndarray
    replicates: np.ndarray
    least: np.ndarray  # the gap's extremes over single replicates
    most: np.ndarray

    def take(self, *index: np.ndarray | int | slice) -> "Gaps":
        return Gaps(*(getattr(self, field.name)[index] for field in fields(self)))

    @staticmethod
    def stack(parts: list["Gaps"]) -> "Gaps":
        return Gaps(*(np.stack([getattr(p, field.name) for p in parts]) for field in fields(Gaps)))

    def margin(self, alpha: np.ndarray | float = ALPHA) -> np.ndarray:
        """Half the width of the interval that misses the true gap with probability alpha."""
        return np.asarray(-stdtrit(self.users - 1.0, alpha / 2) * self.error)


@dataclass(frozen=True)
class Tests:
    p: np.ndarray  # Holm-adjusted; NaN where there was nothing to test
    margin: np.ndarray  # of the interval at the level of the comparison's own Holm step
    side: np.ndarray  # 1: the model is better, -1: the rival is, 0: it cannot be told


def measure_gaps(grid: Grid, conditions: Iterable[int]) -> dict[int, Gaps]:
    """Give each condition's [models, rivals] gaps, reading each run's users once."""
    metrics: dict[int, list[str]] = defaultdict(list)
    for condition in sorted(set(conditions)):
        metrics[grid.protocol_of(condition)].append(grid.metric_of(condition))
    same_split = grid.agree_on(SPLIT_KEYS)
    gaps = {}
    for protocol, names in metrics.items():
        used = np.flatnonzero((grid.row_at[protocol] >= 0).any(axis=0))
        among = np.ix_(used, used)
        rows = grid.row_at[protocol][:, used].ravel()
        runs = [grid.rows[row].run if row >= 0 else None for row in rows]
        for metric, resampled in resample(runs, names).items():
            condition = grid.condition(protocol, metric)
            scores = grid.scores[condition][:, used]
            partners = _partners(~np.isnan(scores), grid.alike[among], same_split[among])
            gaps[condition] = _gaps(scores, grid.signs[condition], partners, resampled)
    return gaps


def holm_tests(gaps: Gaps) -> Tests:
    """Test every gap against zero, as one family.

    The tails are Student's, scaled by the bootstrap's error: over hundreds of comparisons Holm
    asks for levels that no affordable number of resamples reaches.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(gaps.gap == 0, 0 * gaps.error, np.abs(gaps.gap) / gaps.error)
    adjusted, alphas = holm(2 * stdtr(gaps.users - 1.0, -t))
    side = np.where(adjusted < ALPHA, np.sign(gaps.gap), 0).astype(int)
    return Tests(adjusted, gaps.margin(alphas), side)


def holm(p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give Holm's adjusted p-values, and the level that each was held to. NaNs are no tests.

    Those after the first to fail keep its level, so an interval excludes 0 just where its test
    passed.

    >>> adjusted, levels = holm(np.array([0.04, 0.001, 0.03]))
    >>> adjusted.round(3).tolist(), levels.round(4).tolist()
    ([0.06, 0.003, 0.06], [0.025, 0.0167, 0.025])
    """
    order = np.argsort(p, axis=None, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    left = np.arange(len(order), 0, -1)
    adjusted, alphas = np.full((2, *p.shape), np.nan)
    adjusted.flat[order] = np.minimum(np.maximum.accumulate(p.flat[order] * left), 1)
    alphas.flat[order] = ALPHA / np.maximum(left, np.count_nonzero(adjusted >= ALPHA))
    return adjusted, alphas


def _partners(done: np.ndarray, alike: np.ndarray, same_split: np.ndarray) -> np.ndarray:
    """[models, rivals, replicates, rival's replicates]: which runs are compared.

    Runs of one replicate are. Those left over on both sides still meet where they share a split,
    as an outside model's lists do, whose seed means nothing.
    """
    both = done[:, None, :, None] & done[None, :, None, :]
    exact = both & alike
    left_over = ~exact.any(axis=3, keepdims=True) & ~exact.any(axis=2, keepdims=True)
    return np.asarray(exact | (both & left_over & same_split))


def _gaps(scores: np.ndarray, sign: int, partners: np.ndarray, resampled: Resampled) -> Gaps:
    """`scores` is [models, replicates]."""
    kept = np.asarray(partners.any(axis=3))  # [models, rivals, replicates]
    score = mean_where(scores[:, None, :], kept)
    singly = sign * (scores[:, None, :] - mean_where(scores[None, :, None, :], partners))
    weights = kept / np.maximum(kept.sum(axis=2, keepdims=True), 1)
    covariance = resampled.covariance.reshape(scores.shape * 2)
    own = np.einsum("abr,aras,abs->ab", weights, covariance, weights)
    shared = np.einsum("abr,arbs,bas->ab", weights, covariance, weights)
    counts = resampled.users.reshape(len(scores), 1, -1)
    users = np.where(kept, counts, counts.max()).min(axis=2)
    users = np.minimum(users, users.T) * kept.any(axis=2)
    error = np.sqrt(np.maximum(own + own.T - 2 * shared, 0))
    singly = np.round(singly, 11)
    return Gaps(
        score=score,
        rival_score=score.T,
        gap=sign * (score - score.T),
        error=np.where(users > 0, error, np.nan),
        users=users,
        replicates=np.minimum(kept.sum(axis=2), kept.sum(axis=2).T),
        least=np.fmin.reduce(singly, axis=2),
        most=np.fmax.reduce(singly, axis=2),
    )
