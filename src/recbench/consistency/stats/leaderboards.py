"""Which conditions share a leaderboard, who leads in each, and whether the lead is clear."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from recbench.axes import AXES, METRIC
from recbench.consistency.grid import Grid, spread
from recbench.consistency.stats.agreement import ModelRanks
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.ranges import rank_ranges
from recbench.consistency.stats.significance import smallest_gap
from recbench.consistency.stats.standings import Standings

MAX_COLUMNS = 9
_RACE = "race"  # the default of a sweep that compares models, and fairer than no search


@dataclass(frozen=True)
class Board:
    """The models in one condition. Arrays are [models]."""

    condition: int
    scores: np.ndarray
    deviations: np.ndarray
    ranking: ModelRanks
    leader: int  # the first of those with the best mean
    leads: Gaps  # the leader's
    clear: np.ndarray  # it beats every other model, each by the verdict of that pair
    rank_low: np.ndarray
    rank_high: np.ndarray
    may_be_best: np.ndarray
    uneven: bool  # the models' means cover different replicates
    short: np.ndarray  # its mean is over fewer replicates than another's
    read_more: np.ndarray  # it read validation items, where another did not
    bases: set[str]  # what the tests rest on; empty where nothing was tested

    @property
    def present(self) -> np.ndarray:
        return self.ranking.tied > 0

    @property
    def best(self) -> np.ndarray:
        return (self.ranking.above == 0) & self.present

    @property
    def others(self) -> np.ndarray:
        """The leader's rivals."""
        return np.asarray(self.present & (np.arange(len(self.scores)) != self.leader))

    @property
    def smallest_gap(self) -> float:
        """The median over the leader's rivals, as a share of its score."""
        found = smallest_gap(self.leads)[self.others]
        return float(np.nanmedian(found)) if not np.isnan(found).all() else np.nan


def ranking_in(grid: Grid, conditions: Sequence[int] | int) -> ModelRanks:
    index = np.array(conditions, dtype=int)
    return ModelRanks.of(grid.means[index] * grid.signs[index, None])


def build_board(grid: Grid, condition: int, gaps: Gaps, standings: Standings) -> Board:
    ranking, beats = ranking_in(grid, condition), gaps.side > 0
    leader = int(np.nanargmin(ranking.ranks))
    ranges = rank_ranges(standings, beats)
    done = ~np.isnan(grid.scores[condition])
    counts = done.sum(axis=1)
    history = grid.history[grid.protocol_of(condition)]
    return Board(
        condition=condition,
        scores=grid.means[condition],
        deviations=spread(grid.scores[condition]),
        ranking=ranking,
        leader=leader,
        leads=gaps.take(leader),
        clear=beats.any(axis=1) & (beats.sum(axis=1) == ranking.size - 1),
        rank_low=ranges.low,
        rank_high=ranges.high,
        may_be_best=ranges.may_be_best,
        uneven=bool((done.any(axis=0) & done.any(axis=1, keepdims=True) & ~done).any()),
        short=(counts > 0) & (counts < counts.max()),
        read_more=(history > 0) & (history < 0).any(),
        bases=gaps.bases(np.triu(gaps.tested, 1)),
    )


def leaderboard_table(grid: Grid, boards: Sequence[Board]) -> pd.DataFrame:
    """The table of leaderboard.csv: a row per model and condition, the best first."""
    frames = []
    for board in boards:
        found = {
            "mean": board.scores,
            "deviation": board.deviations,
            "rank_low": board.rank_low,
            "rank_high": board.rank_high,
            "may_be_best": board.may_be_best,
            "beats_all": board.clear,
            "smallest_gap": board.smallest_gap,
        }
        where = grid.columns_at(board.condition, beside=found)
        frame = pd.DataFrame({"model": grid.models, **where, **found})
        frames.append(
            frame.iloc[np.argsort(board.ranking.ranks, kind="stable")[: board.ranking.size]]
        )
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["model"])


def protocol_columns(grid: Grid, conditions: list[int]) -> list[list[int]]:
    """Deal one metric's conditions into boards: all at once, per data set, or along one axis."""
    if len(conditions) <= MAX_COLUMNS:
        return [conditions]
    boards = []
    for one_set in grouped(grid, conditions, ["data"]):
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

    return [max(group, key=merit) for group in grouped(grid, conditions, ["data"])]


def axes_among(grid: Grid, conditions: Sequence[int]) -> list[str]:
    """The axes on which these conditions differ."""
    index = np.array(conditions, dtype=int)
    return [axis for axis in [*grid.varying, METRIC] if len(set(grid.labels_at(axis)[index])) > 1]


def _along_widest(grid: Grid, conditions: list[int]) -> list[list[int]]:
    if len(conditions) <= MAX_COLUMNS:
        return [conditions]
    widest = max(grid.varying, key=lambda axis: len(set(grid.labels_at(axis)[conditions])))
    groups = grouped(grid, conditions, [axis for axis in grid.varying if axis != widest])
    alone = [group[0] for group in groups if len(group) == 1]  # as where sweeps were merged
    groups = [group for group in groups if len(group) > 1] + [alone] * bool(alone)
    return [part for group in groups for part in _in_parts(group)]


def grouped(grid: Grid, conditions: list[int], axes: list[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for condition in conditions:
        protocol = grid.protocol_of(condition)
        groups[tuple(grid.label(protocol, axis) for axis in axes)].append(condition)
    return list(groups.values())


def _in_parts(conditions: list[int]) -> list[list[int]]:
    parts = np.array_split(conditions, -(-len(conditions) // MAX_COLUMNS))
    return [part.tolist() for part in parts]
