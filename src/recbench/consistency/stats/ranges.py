"""Which ranks each model may have, and who may be the best.

Both allow for all models at once, by the largest of the pairs' errors in simulated draws. Neither
ever says more than the pairs' own verdicts do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from recbench.consistency.names import ALPHA
from recbench.consistency.stats.standings import Standings


@dataclass(frozen=True)
class Ranges:
    """Arrays are [models]. One with no result has ranks of 0."""

    low: np.ndarray  # the best rank that it may have
    high: np.ndarray
    may_be_best: np.ndarray


def rank_ranges(standings: Standings, beats: np.ndarray) -> Ranges:
    """`beats` is [models, rivals]: where the pair's verdict is for the model."""
    present = ~np.isnan(standings.means)
    surely, dropped = np.zeros_like(beats), np.zeros_like(present)
    if beats.any():
        luck, tested, errors = standings.draw_luck(), ~np.isnan(standings.leads), standings.errors
        # A model and its copy differ by rounding alone, which is no luck.
        tested &= errors > 1e-5 * np.sqrt(standings.covariance.max())
        # [models, draws]: the widest lead that luck alone gives any rival over this model
        widest = np.array(
            [
                ((luck - own[:, None]) / errors[model] * tested[model]).max(axis=1)
                for model, own in enumerate(luck.T)
            ]
        )

        def beyond(critical: np.ndarray) -> np.ndarray:
            return np.asarray(
                beats & (standings.leads > stdtrit(standings.freedom, ndtr(critical)))
            )

        surely = beyond(np.quantile(widest.max(axis=0), 1 - ALPHA))
        dropped = beyond(np.quantile(widest, 1 - ALPHA, axis=1)).any(axis=0)
        # One that the leader does not beat stays, unless its range already leaves out first place.
        dropped &= beats[np.nanargmax(standings.means)] | surely.any(axis=0)
    return Ranges(
        low=(1 + surely.sum(axis=0)) * present,
        high=(present.sum() - surely.sum(axis=1)) * present,
        may_be_best=present & ~dropped,
    )
