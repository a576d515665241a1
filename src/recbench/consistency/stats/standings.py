"""All the models' means in one condition, with their covariance, for tests of the whole order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtri

from recbench.consistency.names import ALPHA
from recbench.consistency.stats.evidence import (
    REPLICATES,
    SCORES_ALONE,
    SINGLE_FITS,
    Evidence,
    shares,
)
from recbench.consistency.stats.gaps import degrees_of_freedom

_PRIOR = 4  # the degrees of freedom that the models' pooled variance counts for in each one's
_GROUPS = 64  # of users, enough to measure how two conditions correlate
_DRAWS = 1000
_SWEEPS = 20  # of the fit of model and replicate effects, where some runs are missing


@dataclass(frozen=True)
class Standings:
    means: np.ndarray  # [models], higher is better; NaN for a model with no result
    covariance: np.ndarray  # [models, models]
    between: np.ndarray  # [models]: the part of each variance that was measured between fits
    spare: float  # the degrees of freedom of that part
    users: int
    basis: str
    by_fit: np.ndarray  # [fits, models]: the luck of each fit
    by_users: np.ndarray  # [groups, models]: the luck of each group of users
    untested: np.ndarray  # [models, rivals]: unequal histories, or a seeded model's single fit

    @cached_property
    def leads(self) -> np.ndarray:
        """[models, rivals]: each gap in standard errors. NaN where it cannot be tested."""
        gaps = np.where(self.untested, np.nan, self.means[:, None] - self.means)
        return np.asarray(gaps / self.errors if self.users or self.between.any() else gaps * np.nan)

    @property
    def freedom(self) -> np.ndarray:
        """[models, rivals]"""
        between = self.between[:, None] + self.between
        shared = np.maximum(self.errors**2 - between, 0)
        return degrees_of_freedom(between, shared, self.spare, self.users)

    @property
    def errors(self) -> np.ndarray:
        """[models, rivals]"""
        own = self.covariance.diagonal()
        return np.asarray(np.sqrt(np.maximum(own[:, None] + own - 2 * self.covariance, 1e-22)))

    def draw_luck(self, seed: int = 0) -> np.ndarray:
        """[draws, models]: errors that the means may have."""
        values, vectors = np.linalg.eigh(self.covariance)
        root = vectors * np.sqrt(values.clip(0)) @ vectors.T
        return np.asarray(np.random.default_rng(seed).standard_normal((_DRAWS, len(root))) @ root)


def measure_standings(evidence: Evidence) -> Standings:
    done = ~np.isnan(evidence.scores)
    weights = shares(done[:, None, :] & evidence.fits)  # [models, fits, replicates]
    has = np.asarray(weights.any(axis=2))
    scores = evidence.sign * np.einsum("mfr,mr->mf", weights, np.where(done, evidence.scores, 0))
    fits = has.sum(axis=1)
    present, replicated = fits > 0, fits > 1
    spread = np.where(has, scores, -np.inf).max(axis=1) - np.where(has, scores, np.inf).min(axis=1)
    varies = spread > 1e-12
    # Another split shifts all models alike, which changes no order. A model with the same score
    # in every replicate shows that there is no such shift.
    shifted = bool(varies.sum() > 1 and (varies == replicated).all())
    means, by_fit = _separate(scores, has, shifted)
    by_fit = by_fit * varies[:, None]

    users = int(evidence.users[done].min())
    influence = np.einsum("umr,mfr->ufm", evidence.influence * (users > 0), weights)
    if shifted:
        influence = (influence - (influence * shares(has.T)).sum(axis=2, keepdims=True)) * has.T
    by_users = np.einsum("ufm,mf->um", influence, shares(has))
    covariance = by_users.T @ by_users

    # A model whose scores never vary has no luck of training. Without users it has other luck,
    # which cannot be seen, so it is then taken to be as noisy as the rest.
    noisy = present & (varies | ~replicated | (users == 0))
    between, spare = _between_fits(by_fit, fits, varies, shifted)
    between = between * noisy
    of_one = np.einsum("ufm,mf->m", influence**2, shares(has))
    from_users = (of_one - covariance.diagonal()) / np.maximum(fits - 1, 1)
    from_users *= varies.sum() / (varies.sum() - 1) if shifted else 1
    between = evidence.with_overlap(between)
    lone = evidence.seeded & ~replicated
    counted = varies.any() or replicated[present].all()
    padded = np.pad(by_users, ((0, -len(by_users) % _GROUPS), (0, 0)))
    return Standings(
        means=np.where(present, means, np.nan),
        covariance=covariance + np.diag(np.maximum(between - from_users, 0)),
        between=between,
        spare=spare,
        users=users,
        basis=SCORES_ALONE if not users else REPLICATES if counted else SINGLE_FITS,
        by_fit=by_fit.T,
        by_users=padded.reshape(-1, _GROUPS, len(means)).sum(axis=0, dtype=np.float32),
        untested=evidence.unequal | lone[:, None] | lone,
    )


def _separate(scores: np.ndarray, has: np.ndarray, shifted: bool) -> tuple[np.ndarray, np.ndarray]:
    """Take [models, fits] scores apart into each model's mean and what is left of each score."""
    shifts = np.zeros(scores.shape[1])
    means = (shares(has) * scores).sum(axis=1)
    for _ in range(shifted * (1 if has[has.any(axis=1)].all() else _SWEEPS)):
        shifts = (shares(has.T) * (scores.T - means)).sum(axis=1)
        means = (shares(has) * (scores - shifts)).sum(axis=1)
    return means, (scores - means[:, None] - shifts) * has


def _between_fits(
    by_fit: np.ndarray, fits: np.ndarray, varies: np.ndarray, shifted: bool
) -> tuple[np.ndarray, float]:
    """The variance of each model's mean, and the degrees of freedom of a gap's.

    Three replicates say little about one model's variance, so it is shrunk towards the pooled one.
    """
    if not varies.any():
        return np.zeros(len(fits)), 1.0
    models = varies.sum() - shifted
    spare = (fits - 1) * varies
    squares = (by_fit**2).sum(axis=1) * varies.sum() / models
    variance = (squares + _PRIOR * squares.sum() / spare.sum()) / (spare + _PRIOR)
    if models > 1:  # one that is significantly noisier than the others keeps its own variance
        own, rest = squares / np.maximum(spare, 1), spare.sum() - spare
        noisier = own * rest > fdtri(np.maximum(spare, 1), rest, 1 - ALPHA) * (
            squares.sum() - squares
        )
        variance = np.where(noisier, own, variance)
    typical = spare[varies].mean()
    pooled = _PRIOR / (typical + _PRIOR) / models  # what each other model's scatter counts for
    freedom = typical / ((1 - (models - 1) * pooled) ** 2 + (models - 1) * pooled**2)
    return variance / np.maximum(fits, 1), float(freedom)
