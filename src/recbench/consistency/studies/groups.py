"""Who wins, and who loses, in each group of users and of items."""

from dataclasses import dataclass

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.groups import GROUP, KINDS, runs_by_group
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.significance import holm
from recbench.consistency.stats.winners import Winners


@dataclass(frozen=True)
class GroupTest:
    """Whether the best model differs between the user groups, or the item groups, of a protocol."""

    kind: str
    conditions: list[int]  # of the analysis by group
    winners: Winners
    whole: int  # the protocol's condition in the whole analysis


@dataclass(frozen=True)
class Loss:
    condition: int  # of the analysis by group
    rival: str  # the one that is furthest ahead
    survives: bool  # the correction for all the rivals, groups and protocols


def by_group(whole: Analysis) -> Analysis | None:
    """The leading metric again, with the group as one more axis."""
    grid = whole.grid
    places = grid.row_at[list(map(grid.protocol_of, whole.main_protocols))]
    runs = runs_by_group(whole.runs, [grid.rows[at] for at in places[places >= 0]])
    if len({row.model for row in runs.rows if whole.lead in row.metrics}) < 2:
        return None
    return Analysis(runs, [whole.lead])


def group_tests(whole: Analysis, inner: Analysis) -> list[GroupTest]:
    families: dict[tuple[tuple[str, ...], str], list[int]] = {}
    usual, found = (
        [group for groups in KINDS.values() for group in groups],
        inner.grid.labels_at(GROUP),
    )
    for condition in sorted(inner.conditions, key=lambda at: usual.index(found[at])):
        *labels, group = inner.grid.protocols[inner.grid.protocol_of(condition)]
        kind = next(kind for kind, groups in KINDS.items() if group in groups)
        families.setdefault((tuple(labels), kind), []).append(condition)
    outer = {whole.grid.protocols[whole.grid.protocol_of(c)]: c for c in whole.main_protocols}
    return [
        GroupTest(kind, some, inner.winners(some), outer[labels])
        for (labels, kind), some in families.items()
    ]


def losses(
    inner: Analysis, model: str, conditions: list[int], among: int
) -> tuple[list[Loss], bool]:
    """Where a rival beats it, under one of `among` protocols, and whether any group was tested."""
    if model not in inner.grid.models:
        return [], False
    own = inner.grid.models.index(model)
    others = np.delete(np.arange(len(inner.grid.models)), own)
    gaps = Gaps.stack([inner.gaps[condition].take(own, others) for condition in conditions])
    lost = gaps.side < 0
    surely = lost & (holm(gaps.p)[0] * among < ALPHA)
    found = []
    for at in np.flatnonzero(lost.any(axis=1)):
        rival = others[
            np.where(surely[at] if surely[at].any() else lost[at], gaps.gap[at], 0).argmin()
        ]
        found.append(Loss(conditions[at], inner.grid.models[rival], bool(surely[at].any())))
    return found, bool(gaps.tested.any())
