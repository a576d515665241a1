"""Which models come first, and whether the verdicts show that none is the best throughout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recbench.consistency.names import ALPHA
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.leaderboards import Board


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
    p: float  # of "one model is the best in all of them"; NaN where it could not be tested

    @property
    def always(self) -> list[str]:
        return [model for model, count in self.firsts.items() if count == self.conditions]

    def depends(self, among: int = 1) -> bool:
        """Whether the best model depends on the condition, if picked from so many questions."""
        return self.contested and self.p * among < ALPHA


def find_winners(models: list[str], boards: Sequence[Board], gaps: dict[int, Gaps]) -> Winners:
    best = np.array([board.best for board in boards])
    present = np.array([board.present for board in boards])
    beaten = present & ~best
    wins_over = best.T @ beaten  # [models, rivals]
    candidates = present[present.sum(axis=1) > 1].any(axis=0)
    lost, tests = (part[candidates] for part in _losses([gaps[b.condition] for b in boards]))
    # Every model must lose somewhere, by Bonferroni's correction over its rivals and conditions.
    # Since all must, the models need no correction. `lost` is two-sided, and a loss has one side.
    p = np.minimum(lost * np.maximum(tests / 2, 1), 1)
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
        all_beaten=bool(len(lost) and (lost < ALPHA).all()),
        p=float(p.max()) if tests.any() else np.nan,
    )


def _losses(gaps: Sequence[Gaps]) -> tuple[np.ndarray, np.ndarray]:
    """[models] twice: the p-value of each one's clearest loss, and how often it was tested."""
    tested = np.array([one.tested & ~np.eye(len(one.gap), dtype=bool) for one in gaps])
    p = np.where(tested, [np.where(one.gap < 0, one.p, 1) for one in gaps], 1)
    return p.min(axis=(0, 2)), tested.sum(axis=(0, 2))
