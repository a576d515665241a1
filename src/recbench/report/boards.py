"""Leaderboards as tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recbench.axes import METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.fairness import untuned_marks
from recbench.consistency.stats.across import ranks_across
from recbench.consistency.stats.leaderboards import MAX_COLUMNS, Board, axes_among, ranking_in
from recbench.phrases import counted, listed
from recbench.report.paper_names import heading, label_name, named, where
from recbench.report.table import CLEAR, READ_MORE, SHORT, Cell, Table
from recbench.report.text import ABSENT, decimal, deviation, score, span
from recbench.report.words import data_place, kind, lead_name, noun, reference_place, sentences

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


def standings_table(analysis: Analysis, data: str, name: str) -> Table:
    """Each model's ranks over a data set's protocols, where they are too many to read."""
    conditions, place = analysis.data_sets[data], data_place(analysis, data)
    over = counted(len(conditions), kind(analysis, conditions))
    title = f"Ranks by {lead_name(analysis)} over {over}"
    title += f", {place}" if place else ""
    return _rank_table(analysis, conditions, analysis.ranks_on(data), name, title)


def mean_ranks_table(analysis: Analysis) -> Table:
    references, place = analysis.references, reference_place(analysis)
    title = f"Ranks by {lead_name(analysis)} over {counted(len(references), noun('data'))}"
    title += f", {place}" if place else ""
    ranks = ranks_across(analysis.grid, references)
    if (~np.isnan(ranks[0])).sum() < len(analysis.order):
        title += ", of the models that ran on all of them"
    return _rank_table(analysis, references, ranks, "mean-ranks", title)


def _rank_table(
    analysis: Analysis, conditions: list[int], ranks: np.ndarray, name: str, title: str
) -> Table:
    names, rows = row_names(analysis, conditions), []
    firsts = (ranks == np.fmin.reduce(ranks, axis=1, keepdims=True)).sum(axis=0)
    ranked = np.flatnonzero(~np.isnan(ranks).all(axis=0))
    for model in sorted(ranked, key=lambda model: np.nanmean(ranks[:, model])):
        own = ranks[:, model]
        extremes = span(f"{np.nanmin(own):g}", f"{np.nanmax(own):g}")
        texts = [names[model], decimal(np.nanmean(own)), extremes, f"{firsts[model]:,}"]
        rows.append([Cell(text) for text in texts])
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
