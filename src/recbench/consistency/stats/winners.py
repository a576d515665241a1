"""Which models come first, and whether a test shows that no one model is the best throughout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from recbench.consistency.grid import Grid
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.evidence import BASES, SINGLE_FITS
from recbench.consistency.stats.leaderboards import Board
from recbench.consistency.stats.standings import Standings


@dataclass(frozen=True)
class Winners:
    """First places among some conditions."""

    conditions: int
    firsts: Counter[str]  # models that tie for first place each count
    contested: bool  # two winners are each ahead of the other somewhere
    unbeaten: list[str]  # the winners that are first wherever they have a result
    leads: np.ndarray  # over the runner-up
    tested: int  # the conditions in which the lead was tested
    clear: Counter[str]  # by winner, those in which it is significant over every other model
    lead_bases: list[str]  # what those tests rest on
    upsets: Counter[tuple[str, str]]  # a model is ahead of the winner on the replicates they share
    uneven: bool  # the models' means cover different replicates
    unequal: bool  # somewhere, the winner's history is not that of every other model
    p: float  # of "one model is the best in all of them"; NaN where it could not be tested
    basis: str  # what that rests on

    @property
    def always(self) -> list[str]:
        return [model for model, count in self.firsts.items() if count == self.conditions]

    @property
    def differ(self) -> bool:
        """Whether the winners differ significantly, if only as these fits."""
        return self.contested and self.p < ALPHA

    @property
    def depends(self) -> bool:
        """Whether the best model was shown to depend on the condition."""
        return self.differ and self.basis != SINGLE_FITS


def find_winners(
    grid: Grid,
    conditions: Sequence[int],
    boards: Sequence[Board],
    standings: dict[int, Standings],
    families: int = 1,
) -> Winners:
    """`families` counts the sets of conditions that are asked about side by side."""
    inside = np.isin(np.concatenate([board.conditions for board in boards]), conditions)

    def joined(name: str) -> np.ndarray:
        return np.asarray(np.concatenate([getattr(board, name) for board in boards])[inside])

    best, clear = joined("best"), joined("clear")
    beaten = ~best & ~np.isnan(joined("scores"))
    wins_over = best.T @ beaten  # [models, rivals]
    scores = grid.means[list(conditions)] * grid.signs[list(conditions), None]
    first, second = -np.sort(-scores, axis=1)[:, :2].T
    used = {b for board in boards if set(board.conditions) & set(conditions) for b in board.bases}
    share = min(board.share for board in boards)
    p, basis = no_best_model([standings[condition] for condition in conditions])
    models = grid.models
    return Winners(
        conditions=len(conditions),
        firsts=Counter(models[model] for model in np.nonzero(best)[1]),
        contested=bool((wins_over & wins_over.T).any()),
        unbeaten=[models[m] for m in np.flatnonzero(wins_over.any(axis=1) & ~beaten.any(axis=0))],
        leads=(first - second)[~np.isnan(second)],
        tested=int((clear | joined("level")).any(axis=1).sum()),
        clear=Counter(models[model] for model in np.nonzero(clear)[1]),
        lead_bases=sorted(used),
        upsets=Counter(
            (models[model], models[best[column].argmax()])
            for column, model in np.argwhere(joined("ahead"))
        ),
        uneven=bool(joined("uneven").any()),
        unequal=bool(joined("unequal").any()),
        p=float(np.minimum(p * families / share, 1)),
        basis=basis,
    )


def no_best_model(standings: Sequence[Standings]) -> tuple[float, str]:
    """The p-value of "some model is at least as good as all others everywhere", and its basis.

    Every model must be significantly beaten somewhere, by Bonferroni's correction over its rivals
    and the conditions. Since all must be, the models need no correction.
    """
    basis = max((one.basis for one in standings), key=BASES.index)
    p = np.stack([stdtr(one.freedom, one.leads) for one in standings])  # the rival is better
    p[:, np.eye(p.shape[1], dtype=bool)] = np.nan
    tests = (~np.isnan(p)).sum(axis=(0, 2))
    beaten = np.minimum(np.fmin.reduce(p, axis=(0, 2)) * tests, 1)
    ranked = ~np.isnan([one.means for one in standings])
    candidates = ranked[ranked.sum(axis=1) > 1].any(axis=0)
    if not candidates.any():
        return np.nan, basis
    if any(one.basis == SINGLE_FITS for one in standings):
        basis = SINGLE_FITS
    return float(beaten[candidates].max()), basis
