"""Which conditions share a leaderboard, who leads in each, and whether the lead is clear."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recbench.axes import AXES, METRIC
from recbench.consistency.grid import Grid
from recbench.consistency.stats.agreement import ModelRanks
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.significance import holm_tests

MAX_COLUMNS = 9
_RACE = "race"  # the default of a sweep that compares models, and fairer than no search


@dataclass(frozen=True)
class Board:
    """Arrays are [conditions, models]."""

    conditions: list[int]
    scores: np.ndarray
    ranking: ModelRanks
    clear: np.ndarray  # the leader, where it is significantly better than every other model
    level: np.ndarray  # the others, where a test cannot tell them from the leader
    ahead: np.ndarray  # the others, where they lead the leader on the replicates that both have
    uneven: np.ndarray  # [conditions]: where the models' means cover different replicates
    short: np.ndarray  # the means over fewer replicates than another of their column
    unequal: np.ndarray  # the others, where their history is not the leader's
    read_more: np.ndarray  # those that read validation items, where another did not
    bases: list[str]  # what the tests rest on
    share: float  # the least of its gaps' shares of the level

    @property
    def best(self) -> np.ndarray:
        return (self.ranking.above == 0) & (self.ranking.tied > 0)


def ranking_in(grid: Grid, conditions: Sequence[int]) -> ModelRanks:
    index = np.array(conditions, dtype=int)
    return ModelRanks.of(grid.means[index] * grid.signs[index, None])


def build_board(grid: Grid, conditions: list[int], gaps: dict[int, Gaps]) -> Board:
    """Test each column's leader against the rest. Each column is one family of tests."""
    ranking = ranking_in(grid, conditions)
    leaders = np.nanargmin(ranking.ranks, axis=1)
    is_leader = np.arange(len(grid.models)) == leaders[:, None]
    leads = Gaps.stack([gaps[c].take(lead) for c, lead in zip(conditions, leaders, strict=True)])
    beaten, tested, level = np.zeros((3, *is_leader.shape), dtype=bool)
    for column, others in enumerate(~is_leader):
        tests = holm_tests(leads.take(column, others))
        beaten[column, others], tested[column, others] = tests.side > 0, ~np.isnan(tests.p)
        level[column, others] = ~np.isnan(tests.p) & (tests.side == 0)
    beats_all = beaten.any(axis=1) & (beaten.sum(axis=1) == ranking.size - 1)
    clear = is_leader & beats_all[:, None]
    done = ~np.isnan(grid.scores[conditions])
    lacking = done.any(axis=1, keepdims=True) & done.any(axis=2, keepdims=True) & ~done
    counts = done.sum(axis=2)
    history = grid.history[list(map(grid.protocol_of, conditions))]
    return Board(
        conditions=conditions,
        scores=grid.means[conditions],
        ranking=ranking,
        clear=clear,
        level=level,
        ahead=leads.gap < 0,
        uneven=lacking.any(axis=(1, 2)),
        short=(counts > 0) & (counts < counts.max(axis=1, keepdims=True)),
        unequal=leads.unequal & ~np.isnan(leads.gap),
        read_more=(history > 0) & (history < 0).any(axis=1, keepdims=True),
        bases=sorted(leads.bases(tested)),
        share=min(gaps[condition].share.min() for condition in conditions),
    )


def protocol_columns(grid: Grid, conditions: list[int]) -> list[list[int]]:
    """Deal one metric's conditions into boards: all at once, per data set, or along one axis."""
    if len(conditions) <= MAX_COLUMNS:
        return [conditions]
    boards = []
    for one_set in _grouped(grid, conditions, ["data"]):
        boards += _along_widest(grid, one_set)
    return boards if max(map(len, boards)) > 1 else _in_parts(conditions)


def metric_columns(grid: Grid, references: list[int]) -> list[list[int]]:
    """Every metric under each reference protocol."""
    boards = []
    for reference in references:
        protocol = grid.protocol_of(reference)
        conditions = grid.with_results([grid.condition(protocol, m) for m in grid.metrics])
        if len(conditions) > MAX_COLUMNS:
            for accurate in (True, False):
                kind = [
                    c for c in conditions if grid.traits_of(grid.metric_of(c)).accuracy == accurate
                ]
                boards += _in_parts(kind) if kind else []
        elif len(conditions) > 1:
            boards.append(conditions)
    return boards


def reference_conditions(grid: Grid, conditions: list[int]) -> list[int]:
    """For each data set, the condition with the most models that is nearest to the defaults."""

    def merit(condition: int) -> tuple[int, bool, int]:
        protocol = grid.protocol_of(condition)
        defaults = sum(
            grid.label(protocol, axis) == AXES[axis].default for axis in AXES if axis != "data"
        )
        defaults += 2 * (grid.label(protocol, "search") == _RACE)
        is_fair = not {1, -1} <= set(grid.history[protocol])
        return int((~np.isnan(grid.means[condition])).sum()), is_fair, defaults

    return [max(group, key=merit) for group in _grouped(grid, conditions, ["data"])]


def axes_among(grid: Grid, conditions: Sequence[int]) -> list[str]:
    """The axes on which these conditions differ."""
    index = np.array(conditions, dtype=int)
    return [axis for axis in [*grid.varying, METRIC] if len(set(grid.labels_at(axis)[index])) > 1]


def _along_widest(grid: Grid, conditions: list[int]) -> list[list[int]]:
    if len(conditions) <= MAX_COLUMNS:
        return [conditions]
    widest = max(grid.varying, key=lambda axis: len(set(grid.labels_at(axis)[conditions])))
    groups = _grouped(grid, conditions, [axis for axis in grid.varying if axis != widest])
    alone = [group[0] for group in groups if len(group) == 1]  # as where sweeps were merged
    groups = [group for group in groups if len(group) > 1] + [alone] * bool(alone)
    return [part for group in groups for part in _in_parts(group)]


def _grouped(grid: Grid, conditions: list[int], axes: list[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for condition in conditions:
        protocol = grid.protocol_of(condition)
        groups[tuple(grid.label(protocol, axis) for axis in axes)].append(condition)
    return list(groups.values())


def _in_parts(conditions: list[int]) -> list[list[int]]:
    parts = np.array_split(conditions, -(-len(conditions) // MAX_COLUMNS))
    return [part.tolist() for part in parts]
