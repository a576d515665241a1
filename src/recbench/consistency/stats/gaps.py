"""By how much one model leads another in a condition, and how far luck could move that gap.

The error is that of Obuchowski, Rockette and Hillis for multi-reader studies, with replicates as
readers and users as cases: error^2 = between + shared.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import chdtri, stdtr, stdtrit

from recbench.consistency.grid import mean_where
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.evidence import (
    REPLICATES,
    SCORES_ALONE,
    SINGLE_FITS,
    TUNED_ONCE,
    Evidence,
    shares,
)

_NO_VARIANCE = 1e-22  # what rounding leaves of the scatter of equal gaps
_BY_MODEL = ("users", "seeded", "has_tuned_file", "searched")


@dataclass(frozen=True)
class Gaps:
    """Arrays of one shape, an entry per comparison of a model with a rival."""

    score: np.ndarray  # means over the replicates that both finished
    rival_score: np.ndarray
    gap: np.ndarray  # positive where the model is better; NaN where the two never met
    between: np.ndarray  # the variance that more seeds shrink; NaN where nothing can be tested
    shared: np.ndarray  # the variance from the users that all seeds share
    freedom: np.ndarray  # of the error
    users: np.ndarray  # 0 with no per-user results
    replicates: np.ndarray
    fits: np.ndarray  # the replicates that differ in seed or split
    least: np.ndarray  # the gap's extremes over single replicates
    most: np.ndarray
    share: np.ndarray  # of a test's level. Below 1 where seeds were added until a verdict came
    unequal: np.ndarray  # the two read unequal histories, so nothing is tested
    lone: np.ndarray  # one of them is a single fit of a seeded model, so nothing is tested
    tuned: np.ndarray  # one of them was tuned once for all its fits

    def take(self, *index: np.ndarray | int | slice) -> "Gaps":
        return Gaps(*(getattr(self, field.name)[index] for field in fields(self)))

    @staticmethod
    def stack(parts: list["Gaps"]) -> "Gaps":
        return Gaps(*(np.stack([getattr(p, field.name) for p in parts]) for field in fields(Gaps)))

    @property
    def error(self) -> np.ndarray:
        return np.asarray(np.sqrt(self.between + self.shared))

    @property
    def p(self) -> np.ndarray:
        """Of each pair's own test, over its share of the level. NaN where nothing is tested."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where(self.gap == 0, 0 * self.error, np.abs(self.gap) / self.error)
        return np.asarray(np.minimum(2 * stdtr(self.freedom, -t) / self.share, 1))

    @property
    def tested(self) -> np.ndarray:
        return np.asarray(~np.isnan(self.between + self.gap))

    @property
    def side(self) -> np.ndarray:
        """The pair's one verdict. 1: the model is better, -1: the rival is, 0: not shown."""
        return np.where(self.p < ALPHA, np.sign(self.gap), 0).astype(int)

    @property
    def basis(self) -> np.ndarray:
        with_users = np.where(self.fits > 1, REPLICATES, SINGLE_FITS)
        return np.where(self.users > 0, with_users, SCORES_ALONE)

    def bases(self, tested: np.ndarray) -> set[str]:
        """What the tests of these entries rest on."""
        return {*self.basis[tested].tolist(), *([TUNED_ONCE] if self.tuned[tested].any() else [])}

    def half_width(self, alpha: np.ndarray | float = ALPHA) -> np.ndarray:
        """Of the interval that excludes 0 just where `p` is below alpha."""
        return np.asarray(-stdtrit(self.freedom, alpha * self.share / 2) * self.error)

    def gains(self) -> np.ndarray:
        """The gap and the two ends of its interval, each as a share of the rival's score."""
        ends = np.stack([self.gap, self.gap - self.half_width(), self.gap + self.half_width()])
        return np.asarray(ends / np.where(self.rival_score == 0, np.nan, np.abs(self.rival_score)))


def measure_gaps(evidence: Evidence) -> Gaps:
    """The [models, rivals] gaps of one condition."""
    scores = evidence.scores
    partners = _partners(evidence)
    kept = np.asarray(partners.any(axis=3))  # [models, rivals, replicates]
    score = mean_where(scores[:, None, :], kept)
    singly = scores[:, None, :] - mean_where(scores[None, :, None, :], partners)
    singly = np.round(evidence.sign * singly, 11)
    counts = evidence.users[:, None, :]
    users = np.where(kept, counts, counts.max()).min(axis=2)
    users = np.minimum(users, users.T) * kept.any(axis=2)

    own = shares(kept[:, :, None, :] & evidence.fits)  # [models, rivals, fits, replicates]
    met = np.asarray(own.any(axis=3))
    fits = met.sum(axis=2)
    by_fit = np.einsum("abfr,abr->abf", own, np.nan_to_num(singly))
    mean = (shares(met) * by_fit).sum(axis=2, keepdims=True)
    between = (shares(met) * (by_fit - mean) ** 2).sum(axis=2) / np.maximum(fits - 1, 1)
    of_mean, expected = _user_variances(evidence, own, own @ shares(partners)) * (users > 0)
    between = evidence.with_overlap(np.where(between > _NO_VARIANCE, between, expected))
    shared = np.maximum(of_mean - expected, 0)

    # Runs that do not meet one to one are two samples, and each adds its own scatter.
    paired = (partners.sum(axis=3) <= 1).all(axis=2)
    sides = np.where(paired & paired.T, 0.5, 1)
    between, expected = (sides * (part + part.T) for part in (between, expected))
    fewest = np.minimum(fits, fits.T)
    spare = np.where(fewest > 1, fewest, np.maximum(fits, fits.T)) - 1
    shared = (shared + shared.T) / 2
    # A scatter below what the users alone would cause is luck, and earns no degrees of freedom.
    freedom = degrees_of_freedom(np.maximum(between, expected), shared, spare, users)
    lone = (fits == 1) & evidence.seeded[:, None]
    tuned = evidence.has_tuned_file[:, None] | ((fits == 1) & evidence.searched[:, None])
    testable = ((users > 0) | ((fewest > 1) & (between > 0))) & ~(evidence.unequal | lone | lone.T)
    return Gaps(
        score=score,
        rival_score=score.T,
        gap=evidence.sign * (score - score.T),
        between=np.where(testable, between, np.nan),
        shared=shared,
        freedom=np.where(testable, freedom, np.nan),
        users=users,
        replicates=np.minimum(kept.sum(axis=2), kept.sum(axis=2).T),
        fits=fewest,
        least=np.fmin.reduce(singly, axis=2),
        most=np.fmax.reduce(singly, axis=2),
        share=np.ones(score.shape),
        unequal=evidence.unequal,
        lone=lone | lone.T,
        tuned=tuned | tuned.T,
    )


def score_reach(evidence: Evidence) -> np.ndarray:
    """[models]: half the 95% interval of each one's own score, which is its gap to a score of 0."""
    reach = []
    for model, scores in enumerate(evidence.scores):
        twice = [model, model]
        against_zero = replace(
            evidence,
            scores=np.outer([1, 0], scores),
            influence=evidence.influence[:, twice] * np.array([[1], [0]]),
            unequal=np.zeros((2, 2), dtype=bool),
            **{name: getattr(evidence, name)[twice] for name in _BY_MODEL},
        )
        reach.append(measure_gaps(against_zero).half_width()[0, 1])
    return np.array(reach)


def degrees_of_freedom(
    between: np.ndarray, shared: np.ndarray, spare: np.ndarray | float, users: np.ndarray | int
) -> np.ndarray:
    """Hillis's formula, where `between` has `spare` of them. It never exceeds the users'.

    A few seeds may agree by chance, and would then earn too many. So the formula takes a `between`
    that the true one exceeds only a quarter of the time.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        cautious = between * spare / chdtri(spare, 0.75)
        freedom = np.where(between > 0, spare * (1 + shared / cautious) ** 2, np.inf)
    return np.asarray(np.minimum(freedom, np.where(users > 0, users - 1, np.inf)))


def _partners(evidence: Evidence) -> np.ndarray:
    """[models, rivals, replicates, rival's replicates]: which runs are compared.

    Runs of one replicate are. Those left over on both sides still meet where they share a split,
    as an outside model's lists do, whose seed means nothing.
    """
    done = ~np.isnan(evidence.scores)
    both = done[:, None, :, None] & done[None, :, None, :]
    exact = both & evidence.alike
    left_over = ~exact.any(axis=3, keepdims=True) & ~exact.any(axis=2, keepdims=True)
    return np.asarray(exact | (both & left_over & evidence.same_split))


def _user_variances(evidence: Evidence, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The mean gap's variance over users, and the part of it that shows between the fits.

    `own` and `other` weigh the model's and the rival's runs in each fit's gap.
    """
    influence = evidence.influence.reshape(len(evidence.influence), evidence.scores.size)
    covariance = (influence.T @ influence).reshape(evidence.scores.shape * 2)
    within, across = np.einsum("aras->ars", covariance), covariance.transpose(0, 2, 1, 3)

    def variance(plus: np.ndarray, minus: np.ndarray) -> np.ndarray:
        total = (plus @ within[:, None]) * plus + (minus @ within - 2 * plus @ across) * minus
        return np.asarray(np.maximum(total.sum(axis=3), 0))

    met = np.asarray(own.any(axis=3))
    mean = shares(met)[:, :, None, :]
    of_mean = variance(mean @ own, mean @ other)[:, :, 0]
    of_one = (shares(met) * variance(own, other)).sum(axis=2)
    expected = (of_one - of_mean) / np.maximum(met.sum(axis=2) - 1, 1)
    return np.stack([of_mean, np.where(expected > 1e-9 * of_one, expected, 0)])
