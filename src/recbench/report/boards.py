"""Leaderboards as tables."""

import re

import numpy as np

from recbench.axes import METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.fairness import untuned_marks
from recbench.consistency.stats.leaderboards import MAX_COLUMNS, Board, axes_among
from recbench.phrases import counted, listed
from recbench.report.table import CLEAR, LEVEL, READ_MORE, SHORT, Cell, Table
from recbench.report.text import decimal, heading, score, setting, span
from recbench.report.words import rests_on

MARKS = (
    f"{CLEAR} significantly better than every other model; {LEVEL} not significantly worse than "
    "the best (5% level, with Holm's correction within each column)."
)
SHORT_MEAN = f"{SHORT} a mean over fewer replicates than others in its column."
MORE_HISTORY = (
    f"{READ_MORE} read each user's validation items before the test, and is not tested against the "
    "models that did not."
)


def marks_of(board: Board, at: tuple[int, int]) -> str:
    """The signs beside the score at a column and a model."""
    verdict = CLEAR if board.clear[at] else LEVEL if board.level[at] else ""
    return verdict + (SHORT if board.short[at] else "") + (READ_MORE if board.read_more[at] else "")


def board_table(analysis: Analysis, board: Board, name: str, folded: bool = False) -> Table:
    grid = analysis.grid
    axes = axes_among(grid, board.conditions)
    ranking, best = board.ranking, board.best
    ranks = ranking.ranks
    present = np.flatnonzero(~np.isnan(ranks).all(axis=0))
    # Over several metrics a mean rank would mix accuracy with novelty, so the first one leads.
    merit = ranks[0, present] if METRIC in axes else np.nanmean(ranks[:, present], axis=0)

    def cell(column: int, model: int) -> Cell:
        at = column, model
        if not ranking.tied[at]:
            return Cell(score(np.nan))
        return Cell(
            text=score(board.scores[at]),
            bold=bool(best[at]),
            mark=marks_of(board, at),
            rank=f"{'=' if ranking.tied[at] > 1 else ''}{ranking.above[at] + 1}",
            shade=0.6 * (1 - (ranks[at] - 1) / ranking.size[column]) ** 2,
        )

    columns = range(len(board.conditions))
    untuned = untuned_marks(grid, board.conditions)
    rows = [
        [
            Cell(grid.models[model] + untuned[grid.models[model]]),
            *(cell(column, model) for column in columns),
        ]
        for model in present[np.argsort(merit, kind="stable")]
    ]
    heads = [heading(grid, condition, axes, "\n") for condition in board.conditions]
    header = ["model", *(re.sub(r"(?<=.)\[", "\n[", head) for head in heads)]
    return Table(
        name, _title(analysis, board, axes), _caption(analysis, board), header, rows, folded=folded
    )


def standings_table(analysis: Analysis, data: str) -> Table:
    """Each model's ranks over a data set's protocols, where they are too many to read."""
    wins, all_ranks = analysis.winners_by_data[data].firsts, analysis.ranks_on(data)
    ranked = np.flatnonzero(~np.isnan(all_ranks).all(axis=0))
    rows, untuned = [], untuned_marks(analysis.grid, analysis.data_sets[data])
    for model in sorted(ranked, key=lambda model: np.nanmean(all_ranks[:, model])):
        ranks, name = all_ranks[:, model], analysis.grid.models[model]
        extremes = span(f"{np.nanmin(ranks):g}", f"{np.nanmax(ranks):g}")
        texts = [name + untuned[name], decimal(np.nanmean(ranks)), extremes, f"{wins[name]:,}"]
        rows.append([Cell(text) for text in texts])
    title = f"Ranks by {analysis.lead} over {counted(len(all_ranks), 'protocol')}"
    title += f", on {data}" if len(analysis.data_sets) > 1 else ""
    caption = (
        "These are observed ranks, with no test. Models that tie for first each count as first."
    )
    place = list(analysis.data_sets).index(data)
    name = f"standings-{place + 1}" if place else "standings"
    return Table(name, title, caption, ["model", "mean rank", "ranks", "times first"], rows)


def _title(analysis: Analysis, board: Board, axes: list[str]) -> str:
    grid, first = analysis.grid, board.conditions[0]
    held = [axis for axis in grid.axes if axis not in axes and grid.labels_at(axis)[first]]
    where = setting(grid, first, [axis for axis in held if axis in ("data", *grid.varying)])
    what = grid.metric_of(first)
    if METRIC in axes:
        names = [grid.metric_of(condition) for condition in board.conditions]
        whole = len(analysis.metric_boards) <= len(analysis.references)
        what = "Scores by metric" if whole else f"Scores by {listed(names, 2)}"
    by = f" by {', '.join(axes)}" if axes and METRIC not in axes else ""
    if len(axes) == 1 and METRIC not in axes and len(grid.labels(axes[0])) > MAX_COLUMNS:
        by += " from {} to {}".format(*grid.labels_at(axes[0])[[first, board.conditions[-1]]])
    return f"{what}{by}{', ' if where else ''}{where}"


def _caption(analysis: Analysis, board: Board) -> str:
    grid = analysis.grid
    counts = (~np.isnan(grid.scores[board.conditions])).sum(axis=2)
    lower = {grid.metric_of(c) for c in board.conditions if grid.direction(grid.metric_of(c)) < 0}
    replicates = span(str(counts[counts > 0].min()), str(counts.max()))
    sentences = [
        f"Means over {replicates} replicates." if counts.max() > 1 else "",
        "The models ran on different replicates, and a test uses only those that both finished."
        if board.uneven.any()
        else "",
        "The best is in bold.",
        f"Lower is better for {' and '.join(sorted(lower))}." if lower else "",
        MARKS if board.clear.any() or board.level.any() else "",
        SHORT_MEAN if board.short.any() else "",
        MORE_HISTORY if board.read_more.any() else "",
        rests_on(board.bases) or "No gap was tested.",
    ]
    return " ".join(filter(None, sentences))
