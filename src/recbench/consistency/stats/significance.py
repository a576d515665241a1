"""From gaps and their errors to verdicts: better, worse, equivalent, or more seeds needed."""

import numpy as np
from scipy.special import stdtrit

from recbench.consistency.names import ALPHA
from recbench.consistency.stats.gaps import Gaps, degrees_of_freedom

HOLDS, REVERSED, EQUIVALENT, UNDECIDED = "holds", "reversed", "equivalent", "cannot be told"
DECIDED = (HOLDS, REVERSED, EQUIVALENT)
# These stand in place of a verdict, where nothing can be tested.
AHEAD, BEHIND, TIED, UNEQUAL = "ahead", "behind", "tied", "unequal histories"
POWER = 0.8
_MOST_SEEDS = 2**20


def verdicts_of(gaps: Gaps, margin: float) -> np.ndarray:
    """Each pair's one verdict. It depends on no other pair, and on no other condition."""
    side, untested = gaps.side, ~gaps.tested
    cases = {
        UNEQUAL: gaps.unequal,
        AHEAD: untested & (gaps.gap > 0),
        BEHIND: untested & (gaps.gap < 0),
        TIED: untested,
        HOLDS: side > 0,
        REVERSED: side < 0,
        EQUIVALENT: within_margin(gaps, margin),
    }
    return np.select(list(cases.values()), list(cases), UNDECIDED)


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


def within_margin(gaps: Gaps, margin: float, level: float = ALPHA) -> np.ndarray:
    """Whether two one-sided tests put the gap within this share of the rival's score."""
    return np.asarray(np.abs(gaps.gap) + gaps.half_width(2 * level) < _size(gaps, margin))


def smallest_gap(gaps: Gaps) -> np.ndarray:
    """The true gap that these runs would find with 80% power, as a share of the model's score."""
    reach = gaps.half_width() + stdtrit(gaps.freedom, POWER) * gaps.error
    return np.asarray(reach / np.where(gaps.score == 0, np.nan, np.abs(gaps.score)))


def seeds_needed(gaps: Gaps, margin: float) -> np.ndarray:
    """How many replicates in all would find a gap of the margin's size, with 80% power.

    It is infinite where only more users would, and NaN where one fit shows no scatter to go by.
    """
    size = _size(gaps, margin)

    def found_with(seeds: np.ndarray) -> np.ndarray:
        between = gaps.between * gaps.fits / seeds
        freedom = degrees_of_freedom(between, gaps.shared, seeds - 1, gaps.users)
        errors = stdtrit(freedom, POWER) - stdtrit(freedom, ALPHA * gaps.share / 2)
        return np.asarray(errors * np.sqrt(between + gaps.shared) <= size)

    known = (gaps.fits > 1) & ~np.isnan(gaps.between)
    too_few, enough = gaps.fits, np.full(gaps.fits.shape, _MOST_SEEDS)
    reachable = known & (gaps.between > 0) & found_with(enough)
    while (searching := reachable & (enough - too_few > 1)).any():
        middle = np.where(searching, np.minimum((too_few + enough) // 2, 4 * too_few), enough)
        found = found_with(middle)
        too_few, enough = np.where(found, too_few, middle), np.where(found, middle, enough)
    return np.where(reachable, enough, np.where(known, np.inf, np.nan))


def _size(gaps: Gaps, margin: float) -> np.ndarray:
    return np.asarray(margin * np.abs(gaps.rival_score))
