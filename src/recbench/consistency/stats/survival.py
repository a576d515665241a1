"""How many conclusions of the form "A beats B" survive every condition of a data set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recbench.consistency.stats.claims import Judgement


@dataclass(frozen=True)
class Survival:
    pairs: int  # of models that met in more than one condition
    kept: int  # the same model is ahead in all of them
    significant: int | None  # and significantly so in all; None where nothing was tested


def count_survivors(duels: Sequence[Judgement], inside: np.ndarray) -> Survival:
    """`inside` marks the conditions to look at, among all of the grid's."""
    pairs = kept = significant = 0
    tested = False
    for duel in duels:
        here = inside[duel.conditions]
        if (count := int(here.sum())) > 1:
            pairs += 1
            kept += int(abs(np.sign(duel.gaps.gap[here]).sum()) == count)
            significant += int(abs(duel.side[here].sum()) == count)
            tested |= bool(duel.tested[here].any())
    return Survival(pairs, kept, significant if tested else None)
