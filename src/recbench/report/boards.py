"""Leaderboards as tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recbench.axes import METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.fairness import untuned_marks
from recbench.consistency.stats.leaderboards import MAX_COLUMNS, Board, axes_among, ranking_in
from recbench.phrases import counted, listed
from recbench.report.paper_names import heading, label_name, named, where
from recbench.report.table import CLEAR, READ_MORE, SHORT, Cell, Table
from recbench.report.text import ABSENT, decimal, deviation, score, span
from recbench.report.words import data_place, kind, lead_name, noun, sentences

_MEANINGS = {
    CLEAR: "significantly better than every other model, at the 5% level.",
    SHORT: "a mean over fewer replicates than others in its column.",
    READ_MORE: "read each user's validation items before the test, and is not tested against the "
    "models that did not.",
}
_RANGES = "The small numbers are the ranks that a model may have, with 95% for all models at once."


def score_cell(board: Board, model: int) -> Cell:
    if not board.present[model]:
        return Cell(ABSENT)
    marks = {CLEAR: board.clear, SHORT: board.short, READ_MORE: board.read_more}
    ends = dict.fromkeys(str(end[model]) for end in (board.rank_low, board.rank_high))
    return Cell(
        text=score(board.scores[model]),
        bold=bool(board.best[model]),
        mark="".join(mark for mark, marked in marks.items() if marked[model]),
        rank="\N{EN DASH}".join(ends) if board.bases else "",
        spread=deviation(board.deviations[model]),
    )


def legend(analysis: Analysis, boards: Sequence[Board], deviations: bool = True) -> str:
    """What the cells of these boards show."""
    grid, conditions = analysis.grid, [board.condition for board in boards]
    counts = (~np.isnan(grid.scores[conditions])).sum(axis=2)
    replicates = span(str(counts[counts > 0].min()), str(counts.max()))
    metrics = dict.fromkeys(map(grid.metric_of, conditions))
    lower = [label_name(grid, METRIC, name) for name in metrics if grid.direction(name) < 0]
    marks = "".join(score_cell(board, m).mark for board in boards for m in analysis.order)
    return sentences(
        f"{'Mean and standard deviation' if deviations else 'Means'} over {replicates} replicates."
        if counts.max() > 1
        else "Each score is that of one replicate.",
        "The models ran on different replicates, and a test uses only those that both finished."
        if any(board.uneven for board in boards)
        else "",
        f"Lower is better for {listed(lower)}." if lower else "",
        *(f"{mark} {meaning}" for mark, meaning in _MEANINGS.items() if mark in marks),
        _RANGES if any(board.bases for board in boards) else "No gap was tested.",
    )


def row_names(analysis: Analysis, conditions: Sequence[int]) -> list[str]:
    """[models]: as a table of these conditions names them."""
    untuned = untuned_marks(analysis.grid, conditions)
    return [named(analysis.grid, model) + untuned[model] for model in analysis.grid.models]


def board_table(
    analysis: Analysis, conditions: list[int], name: str, deviations: bool = False
) -> Table:
    grid, boards = analysis.grid, analysis.boards(conditions)
    axes, ranks = axes_among(grid, conditions), ranking_in(grid, conditions).ranks
    present = np.flatnonzero(~np.isnan(ranks).all(axis=0))
    # Over several metrics a mean rank would mix accuracy with novelty, so the first one leads.
    merit = ranks[0, present] if METRIC in axes else np.nanmean(ranks[:, present], axis=0)

    def cell(board: Board, model: int) -> Cell:
        found = score_cell(board, model)
        place = np.nan_to_num((board.ranking.ranks[model] - 1) / board.ranking.size, nan=1)
        return replace(
            found, shade=0.5 * (1 - place) ** 2, spread=found.spread if deviations else ""
        )

    names = row_names(analysis, conditions)
    rows = [
        [Cell(names[model]), *(cell(board, model) for board in boards)]
        for model in present[np.argsort(merit, kind="stable")]
    ]
    header = ["model", *(heading(grid, condition, axes, "\n") for condition in conditions)]
    caption = f"The best is in bold. {legend(analysis, boards, deviations)}"
    return Table(name, _title(analysis, conditions, axes), caption, header, rows)


def standings_table(analysis: Analysis, conditions: list[int], name: str) -> Table:
    """Each model's ranks over conditions that are too many to read."""
    grid = analysis.grid
    ranking, names = ranking_in(grid, conditions), row_names(analysis, conditions)
    firsts = ((ranking.above == 0) & (ranking.tied > 0)).sum(axis=0)
    ranked = np.flatnonzero(~np.isnan(ranking.ranks).all(axis=0))
    rows = []
    for model in sorted(ranked, key=lambda model: np.nanmean(ranking.ranks[:, model])):
        ranks = ranking.ranks[:, model]
        extremes = span(f"{np.nanmin(ranks):g}", f"{np.nanmax(ranks):g}")
        texts = [names[model], decimal(np.nanmean(ranks)), extremes, f"{firsts[model]:,}"]
        rows.append([Cell(text) for text in texts])
    sets = set(grid.labels_at("data")[conditions])
    what = kind(analysis, conditions) if len(sets) < len(conditions) else noun("data")
    title = f"Ranks by {lead_name(analysis)} over {counted(len(conditions), what)}"
    if len(sets) == 1 and (place := data_place(analysis, sets.pop())):
        title += f", {place}"
    caption = (
        "These are observed ranks, with no test. Models that tie for first each count as first."
    )
    return Table(name, title, caption, ["model", "mean rank", "ranks", "times first"], rows)


def _title(analysis: Analysis, conditions: list[int], axes: list[str]) -> str:
    grid, first = analysis.grid, conditions[0]
    what = heading(grid, first, [METRIC])
    if METRIC in axes:
        what = f"Scores by {listed([heading(grid, at, [METRIC]) for at in conditions], 2)}"
    elif axes:
        what += f" by {listed(list(map(noun, axes)))}"
        if len(axes) == 1 and len(grid.labels(axes[0])) > MAX_COLUMNS:
            what += f", from {heading(grid, first, axes)} to {heading(grid, conditions[-1], axes)}"
    place = where(grid, first, [axis for axis in grid.varying if axis not in axes])
    return f"{what}, {place}" if place else what
