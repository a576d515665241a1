"""A paper's main table, and published scores beside ours."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from recbench.axes import METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.published import beside_published
from recbench.consistency.stats.leaderboards import Board, axes_among
from recbench.phrases import counted, listed
from recbench.report.boards import legend, row_names, score_cell
from recbench.report.methods import protocol_in_words
from recbench.report.paper_names import data_name, heading, metric_name, model_name, named, where
from recbench.report.section import Finding, Section
from recbench.report.table import Cell, Column, Table, from_frame
from recbench.report.text import capital, gain, interval, score, signed, span, whole
from recbench.report.words import data_named, rests_on, sentences

_MOST_COLUMNS = 8  # more would not be legible across a page


def main_table(analysis: Analysis) -> Section:
    # Floats of even size, and as few as possible.
    options = (_parts(analysis, most) for most in range(1, _MOST_COLUMNS + 1))
    parts = min(options, key=len)
    caption = _caption(analysis, analysis.boards([at for part in parts for at in part]))
    tables = [_table(analysis, part, caption) for part in parts]
    tables[1:] = [replace(table, continued=True) for table in tables[1:]]
    return Section("main-table", "Main table", tables=tables, folded=False)


def _parts(analysis: Analysis, most: int) -> list[list[int]]:
    """A protocol's metrics stay together where they can."""
    parts: list[list[int]] = [[]]
    for conditions in analysis.main_conditions:
        for start in range(0, len(conditions), most):
            some = conditions[start : start + most]
            if len(parts[-1]) + len(some) > most:
                parts.append([])
            parts[-1] += some
    return parts


def _table(analysis: Analysis, conditions: list[int], caption: str) -> Table:
    grid, boards = analysis.grid, analysis.boards(conditions)

    def cell(board: Board, model: int) -> Cell:
        is_second = board.present[model] and board.ranking.above[model] == 1
        return replace(score_cell(board, model), underlined=bool(is_second))

    # As in a paper: the weakest first, and the model in focus last.
    models = [m for m in analysis.order[::-1] if any(board.present[m] for board in boards)]
    models.sort(key=lambda model: grid.models[model] == analysis.focus)
    names = row_names(analysis, conditions)
    rows = [[Cell(names[m]), *(cell(board, m) for board in boards)] for m in models]
    footer = []
    if analysis.focus:
        gains = np.array([analysis.gain(analysis.focus, condition) for condition in conditions])
        footer = [[Cell("Gain"), *(Cell(gain(share)) for share in gains[:, 0])]]
        if not np.isnan(gains[:, 1]).all():
            footer.append([Cell("95% interval"), *(Cell(interval(*ends)) for ends in gains[:, 1:])])
    axes = _shown_axes(analysis)
    protocols = groupby(heading(grid, condition, axes) for condition in conditions)
    spans = [(name, len(list(same))) for name, same in protocols] if axes else []
    header = ["Model", *(heading(grid, condition, [METRIC]) for condition in conditions)]
    return Table(
        "main", "Main results", caption, header, rows + footer, spans=spans, footer=len(footer)
    )


def _shown_axes(analysis: Analysis) -> list[str]:
    """Those that head the columns. The caption has the rest."""
    grid, protocols = analysis.grid, analysis.main_protocols
    if len(protocols) == len(analysis.data_sets):
        return ["data"] if any(grid.labels("data")) else []
    return axes_among(grid, protocols)


def _caption(analysis: Analysis, boards: list[Board]) -> str:
    grid, shown = analysis.grid, _shown_axes(analysis)
    stated = [a for a in grid.axes if a in ("data", "filter", "split", "sampling", *grid.varying)]
    stated += ["refit"] if grid.labels("refit") == ["true"] else []
    protocols: dict[str, dict[str, None]] = {}
    for at in analysis.main_protocols:
        axes = [axis for axis in stated if axis not in shown and grid.labels_at(axis)[at]]
        protocols.setdefault(where(grid, at, axes), {})[grid.labels_at("data")[at]] = None
    used = "; ".join(
        f"on {data_named(analysis, data, 99)}, {text}" if len(protocols) > 1 else text
        for text, data in protocols.items()
    )
    places = grid.row_at[list(map(grid.protocol_of, analysis.main_protocols))]
    spelled = {protocol_in_words(grid.rows[at]) for at in places[places >= 0] if grid.rows[at].ok}
    left_out = len(analysis.conditions) - len(analysis.main_protocols)
    chosen = ", with each model's variant chosen on validation" if analysis.chosen else ""
    return sentences(
        capital(f"{used}.") if used else "",
        spelled.pop() if len(spelled) == 1 else "",
        f"{counted(left_out, 'other protocol is', 'other protocols are')} not shown."
        if left_out
        else "",
        "The best is in bold, and the second is underlined.",
        legend(analysis, boards),
        "A deviation of zero means that the replicates' splits and fits gave one score."
        if any((board.deviations < 1e-12).any() for board in boards)
        else "",
        f"Gain is that of {named(grid, analysis.focus)} over the best other model{chosen}."
        if analysis.focus
        else "",
        rests_on(basis for board in boards for basis in board.bases),
    )


def published(analysis: Analysis) -> Section | None:
    if analysis.published is None:
        return None
    grid, axes = analysis.grid, analysis.varying_within
    found = beside_published(grid, analysis.published, analysis.named_metrics)
    gap = found["ours"] - found["published"]
    found = found.assign(
        gap=gap,
        share=gap / found["published"].abs().replace(0, np.nan),
        protocol=[heading(grid, at, axes) if at >= 0 and axes else "" for at in found["condition"]],
        data=found["data"].map(data_name),
        model=found["model"].map(model_name),
        metric=[metric_name(metric, grid.traits) for metric in found["metric"]],
    )
    columns: list[Column] = [
        *((name, name, str) for name in ("data", "protocol", "model", "metric", "source")),
        ("published", "published", score),
        ("ours", "ours", score),
        ("standard\ndeviation", "spread", score),
        ("replicates", "replicates", whole),
        ("gap", "gap", signed),
        ("relative\ngap", "share", gain),
    ]
    caption = (
        "The gap is ours less the published score. Published scores take part in no test, since "
        "their splits, users and tuning are not these."
    )
    table = from_frame("published", "Published scores beside ours", caption, found, columns)
    met, shares = found["replicates"] > 0, found["share"].dropna()
    gaps = span(gain(shares.min()), gain(shares.max()))
    headline = f"Against {counted(int(met.sum()), 'published score')}, ours differ by {gaps}."
    others = found.loc[~met, ["model", "metric"]].to_numpy()
    unmet = listed(list(dict.fromkeys(f"{model} by {metric}" for model, metric in others)))
    text = f"No run matches {counted(len(others), 'other')}: {unmet}." if unmet else ""
    findings = [Finding("published", headline, text)]
    return Section("published", "Published", "", findings, tables=[table], folded=False)
