"""Whether the best model differs between the groups of users, or between those of items."""

from dataclasses import dataclass

from recbench.consistency.analysis import Analysis
from recbench.consistency.groups import KINDS, runs_by_group
from recbench.consistency.stats.winners import Winners


@dataclass(frozen=True)
class GroupTest:
    """Whether the best model differs between the user groups, or the item groups, of a protocol."""

    kind: str
    conditions: list[int]  # of the analysis by group
    winners: Winners
    is_reference: bool


def by_group(whole: Analysis) -> Analysis | None:
    """The leading metric again, with the group as one more axis."""
    grid = whole.grid
    conditions = whole.references if whole.many_protocols else whole.conditions
    places = grid.row_at[list(map(grid.protocol_of, conditions))]
    runs = runs_by_group(whole.runs, [grid.rows[at] for at in places[places >= 0]])
    if len({row.model for row in runs.rows if whole.lead in row.metrics}) < 2:
        return None
    return Analysis(runs, [whole.lead])


def group_tests(whole: Analysis, inner: Analysis) -> list[GroupTest]:
    """All of them share the 5% level, by Bonferroni's correction."""
    families: dict[tuple[tuple[str, ...], str], list[int]] = {}
    for condition in inner.conditions:
        *labels, group = inner.grid.protocols[inner.grid.protocol_of(condition)]
        kind = next(kind for kind, groups in KINDS.items() if group in groups)
        families.setdefault((tuple(labels), kind), []).append(condition)
    references = {whole.grid.protocols[whole.grid.protocol_of(c)] for c in whole.references}
    return [
        GroupTest(kind, some, inner.winners_among(some, len(families)), labels in references)
        for (labels, kind), some in families.items()
    ]
