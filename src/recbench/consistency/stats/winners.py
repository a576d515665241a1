"""Which models come first, and whether the verdicts show that none is the best throughout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from recbench.consistency.names import ALPHA
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.leaderboards import Board
from recbench.consistency.stats.standings import Standings


@dataclass(frozen=True)
class Winners:
    """First places among some conditions."""

    conditions: int
    firsts: Counter[str]  # models that tie for first place each count
    contested: bool  # two winners are each ahead of the other somewhere
    unbeaten: list[str]  # the winners that are first wherever they have a result
    tested: bool  # some winner's lead over every rival was
    clear: Counter[str]  # by model, the conditions in which it beats every other
    bases: set[str]  # what the tests rest on
    upsets: bool  # a model is ahead of a winner on the replicates that they share
    unequal: bool  # somewhere, the winner's history is not that of every other model
    all_beaten: bool  # each model loses somewhere, by the verdict of some pair
    p: float  # of "one model is the best in all of them", corrected; NaN unless all are beaten

    @property
    def always(self) -> list[str]:
        return [model for model, count in self.firsts.items() if count == self.conditions]

    def depends(self, among: int = 1) -> bool:
        """Whether the best model depends on the condition, if picked from so many questions."""
        return self.contested and self.p * among < ALPHA


def find_winners(
    models: list[str],
    boards: Sequence[Board],
    gaps: dict[int, Gaps],
    standings: dict[int, Standings],
) -> Winners:
    best = np.array([board.best for board in boards])
    present = np.array([board.present for board in boards])
    beaten = present & ~best
    wins_over = best.T @ beaten  # [models, rivals]
    candidates = present[present.sum(axis=1) > 1].any(axis=0)
    own = [gaps[board.condition] for board in boards]
    all_beaten = (
        candidates.any() and np.any([one.side < 0 for one in own], axis=(0, 2))[candidates].all()
    )
    p = np.nan
    if all_beaten:
        p = _corrected_losses([standings[board.condition] for board in boards])[candidates].max()
        p /= min(one.share.min() for one in own)
    return Winners(
        conditions=len(boards),
        firsts=Counter(models[model] for model in np.nonzero(best)[1]),
        contested=bool((wins_over & wins_over.T).any()),
        unbeaten=[models[m] for m in np.flatnonzero(wins_over.any(axis=1) & ~beaten.any(axis=0))],
        tested=any(b.others.any() and b.leads.tested[b.others].all() for b in boards),
        clear=Counter(models[model] for board in boards for model in np.flatnonzero(board.clear)),
        bases={basis for board in boards for basis in board.bases},
        upsets=any((board.leads.gap < 0).any() for board in boards),
        unequal=any(board.leads.unequal[board.others].any() for board in boards),
        all_beaten=bool(all_beaten),
        p=float(p),
    )


def _corrected_losses(standings: Sequence[Standings]) -> np.ndarray:
    """[models]: the p-value of each one's clearest loss, corrected for its rivals and conditions.

    Since all models must lose, they need no correction among them. The variances are pooled, as
    a pair's own two degrees of freedom would seldom survive the correction.
    """
    p = np.stack([stdtr(one.freedom, one.leads) for one in standings])
    p[:, np.eye(p.shape[1], dtype=bool)] = np.nan
    return np.asarray(np.fmin.reduce(p, axis=(0, 2)) * (~np.isnan(p)).sum(axis=(0, 2)))
