"""Does one order of the models fit both of two conditions?

Where one side clearly orders two models, the other side must not have them reversed. All of these
inequalities are tested at once, by the distance of the means from the nearest means that meet
them. It is referred to F distributions with as many degrees of freedom as there are inequalities
that bind, after the conditional test of Cox and Shi. benchmarks/calibration.py has its error rates.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import fdtrc

from recbench.consistency.stats.standings import Standings

_CLEAR = 3.0  # standard errors: a gap that fixes the order of two models
_NAMED = 1.645  # a reversal is named where its weaker side alone would pass a one-sided test
_MOST_CORRELATED = 0.9  # an estimate nearer to 1 would claim more precision than it has


@dataclass(frozen=True)
class Swap:
    """`model` is ahead of `rival` on the first side, and behind it on the second."""

    model: int
    rival: int
    strength: float  # the smaller of the two gaps, in standard errors


@dataclass(frozen=True)
class OrderTest:
    p: float  # NaN where nothing could be tested
    swaps: tuple[Swap, ...] = ()  # the clearest first


def compare_orders(a: Standings, b: Standings, same_fits: bool) -> OrderTest:
    """`same_fits` says that both sides judge the same fits, so that they share their luck."""
    leads = np.stack([a.leads, b.leads])
    if not np.triu(~np.isnan(leads).any(axis=0), 1).any():  # no two models can be compared
        return OrderTest(math.nan)
    # Each clear pair once, with the model first that is ahead on the clearer side.
    weaker = (np.abs(leads[0]) >= np.abs(leads[1])).astype(int)
    clear = np.where(weaker, leads[0], leads[1]) > _CLEAR
    first, second = np.nonzero(clear & ~np.isnan(leads).any(axis=0))
    side = weaker[first, second]
    against = -leads[side, first, second]
    if not (against > 0).any():
        return OrderTest(1.0)

    both = ~np.isnan(a.means) & ~np.isnan(b.means)
    place, count = np.cumsum(both) - 1, int(both.sum())
    inequalities = np.zeros((len(side), 2, count))
    inequalities[range(len(side)), side, place[first]] = -1
    inequalities[range(len(side)), side, place[second]] = 1
    correlation = _correlation(a, b, both) if same_fits else 0.0
    root, whitened = _whiten(a, b, both, correlation)
    directions = (inequalities.reshape(len(side), -1) @ root).T
    directions /= np.linalg.norm(directions, axis=0)
    weights, _ = nnls(directions, whitened, maxiter=10_000)
    distance = np.square(directions @ weights).sum()
    if not (binding := weights > 0).any():
        return OrderTest(1.0)

    freedom = np.stack([a.freedom, b.freedom])[side, first, second][binding].min()
    if len(set(side[binding])) == 2:  # each side brings its own estimate of the variance
        freedom *= 2 - correlation**2
    # Half of the weight goes to one inequality fewer, so a single one gets a one-sided t test.
    sizes = [size for size in (binding.sum(), binding.sum() - 1) if size]
    p = sum(fdtrc(size, freedom, distance / size) for size in sizes) / 2
    named = np.argsort(-against, kind="stable")[: max(1, (against > _NAMED).sum())]
    ahead, behind = np.where(side, first, second), np.where(side, second, first)
    swaps = (Swap(int(ahead[at]), int(behind[at]), float(against[at])) for at in named)
    return OrderTest(float(p), tuple(swaps))


def _whiten(
    a: Standings, b: Standings, both: np.ndarray, correlation: float
) -> tuple[np.ndarray, np.ndarray]:
    """A root of the covariance of both sides' means, and those means in its independent terms."""
    values, vectors = np.linalg.eigh(np.stack([s.covariance[both][:, both] for s in (a, b)]))
    values = np.maximum(values, 1e-9 * values[:, -1:] + 1e-22)  # a model may be another's copy
    one, other = vectors * np.sqrt(values)[:, None, :] @ vectors.transpose(0, 2, 1)
    count = len(one)
    root = np.zeros((2 * count, 2 * count))
    root[:count, :count] = one
    root[count:, :count] = correlation * other
    root[count:, count:] = math.sqrt(1 - correlation**2) * other
    means = np.concatenate([s.means[both] - s.means[both].mean() for s in (a, b)])
    return root, np.linalg.solve(root, means)


def _correlation(a: Standings, b: Standings, both: np.ndarray) -> float:
    """Of the two sides' luck: that of the fits and that of the users, each by its share."""
    of_fits = np.array([s.between[both].sum() / _total(s, both) for s in (a, b)]).clip(0, 1)
    found = math.sqrt(of_fits.prod()) * _cosine(a.by_fit[:, both], b.by_fit[:, both])
    found += math.sqrt((1 - of_fits).prod()) * _cosine(a.by_users[:, both], b.by_users[:, both])
    return min(max(found, 0.0), _MOST_CORRELATED)


def _total(standings: Standings, both: np.ndarray) -> float:
    """The models' summed variance, less what moves them all alike."""
    covariance = standings.covariance[both][:, both]
    count = len(covariance)
    return max(float(covariance.trace() - covariance.sum() / count) * count / (count - 1), 1e-22)


def _cosine(x: np.ndarray, y: np.ndarray) -> float:
    if x.shape != y.shape:  # the sides ran different replicates
        return 0.0
    x, y = (luck - luck.sum(axis=1, keepdims=True) / luck.shape[1] for luck in (x, y))
    size = math.sqrt(float(np.vdot(x, x)) * float(np.vdot(y, y)))
    return float(np.vdot(x, y)) / size if size else 0.0
