"""A paper's main table, and published scores beside ours."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.fairness import untuned_marks
from recbench.consistency.grid import spread
from recbench.consistency.published import beside_published
from recbench.consistency.stats.leaderboards import Board
from recbench.phrases import counted, listed
from recbench.report.boards import MARKS, MORE_HISTORY, SHORT_MEAN, marks_of
from recbench.report.methods import protocol_in_words
from recbench.report.paper_names import data_name, metric_name, model_name
from recbench.report.section import Finding, Section
from recbench.report.table import CLEAR, Cell, Column, Table, from_frame
from recbench.report.text import ABSENT, percent, score, setting, signed, span, whole
from recbench.report.words import rests_on, sentences

_MOST_COLUMNS = 6  # more would not be legible across a page


def main_table(analysis: Analysis) -> Section:
    parts: list[list[int]] = [[]]
    for conditions in analysis.main_conditions:
        for start in range(0, len(conditions), _MOST_COLUMNS):
            some = conditions[start : start + _MOST_COLUMNS]
            parts += [[]] * (len(parts[-1]) + len(some) > _MOST_COLUMNS)
            parts[-1] = parts[-1] + some
    boards = [analysis.board_of(part) for part in parts]
    caption = _caption(analysis, boards)
    tables = [_table(analysis, board, caption) for board in boards]
    tables[1:] = [replace(table, continued=True) for table in tables[1:]]
    return Section("main-table", "Main table", tables=tables)


def _table(analysis: Analysis, board: Board, caption: str) -> Table:
    grid, ranking = analysis.grid, board.ranking
    deviations = spread(grid.scores[board.conditions])

    def cell(column: int, model: int) -> Cell:
        at = column, model
        if not ranking.tied[at]:
            return Cell(ABSENT)
        return Cell(
            text=score(board.scores[at]),
            bold=bool(board.best[at]),
            underlined=bool(ranking.above[at] == 1),
            spread="" if np.isnan(deviations[at]) else f"{deviations[at]:.4f}",
            mark=marks_of(board, at),
        )

    # As in a paper: the weakest first, and the model in focus last.
    models = [m for m in analysis.order[::-1] if ranking.tied[:, m].any()]
    models.sort(key=lambda model: grid.models[model] == analysis.focus)
    columns = range(len(board.conditions))
    untuned = untuned_marks(grid, board.conditions)
    names = [model_name(name) + untuned[name] for name in grid.models]
    rows = [[Cell(names[m]), *(cell(c, m) for c in columns)] for m in models]
    footer = []
    if analysis.focus:
        own = grid.models.index(analysis.focus)
        footer = [[Cell("Gain"), *(_gain(analysis, board, column, own) for column in columns)]]
    data = [data_name(label) for label in grid.labels_at("data")[board.conditions]]
    spans = [(name, len(list(same))) for name, same in groupby(data)] if any(data) else []
    header = ["Model", *(metric_name(grid.metric_of(c), grid.traits) for c in board.conditions)]
    return Table(
        "main", "Main results", caption, header, rows + footer, spans=spans, footer=len(footer)
    )


def _gain(analysis: Analysis, board: Board, column: int, model: int) -> Cell:
    sign = analysis.grid.signs[board.conditions[column]]
    own, rivals = board.scores[column, model], np.delete(board.scores[column], model)
    best = sign * np.fmax.reduce(sign * rivals)
    if np.isnan(own + best) or not best:
        return Cell(ABSENT)
    gain = percent(sign * (own - best) / abs(best), "+")
    return Cell(gain, mark=CLEAR * bool(board.clear[column, model]))


def _caption(analysis: Analysis, boards: list[Board]) -> str:
    grid = analysis.grid
    conditions = [condition for board in boards for condition in board.conditions]
    counts = (~np.isnan(grid.scores[conditions])).sum(axis=2)
    replicates = span(str(counts[counts > 0].min()), str(counts.max()))
    stated = [a for a in grid.axes if a in ("filter", "split", "sampling", *grid.varying)]
    stated += [
        a for a, label in (("search", "race"), ("refit", "true")) if grid.labels(a) == [label]
    ]
    protocols: dict[str, list[str]] = {}
    for reference in analysis.references:
        axes = [a for a in stated if a != "data" and grid.labels_at(a)[reference]]
        data = data_name(grid.labels_at("data")[reference])
        protocols.setdefault(setting(grid, reference, axes), []).append(data)
    used = "; ".join(
        text + f" on {listed(data, 99)}" * (len(protocols) > 1) for text, data in protocols.items()
    )
    places = grid.row_at[list(map(grid.protocol_of, analysis.references))]
    spelled = {protocol_in_words(grid.rows[at]) for at in places[places >= 0] if grid.rows[at].ok}
    metrics = dict.fromkeys(map(grid.metric_of, conditions))
    lower = listed(
        [metric_name(metric, grid.traits) for metric in metrics if grid.direction(metric) < 0]
    )
    return sentences(
        spelled.pop() if len(spelled) == 1 else "",
        f"The protocol is {used}." * bool(used),
        f"Mean and standard deviation over {replicates} replicates."
        if counts.max() > 1
        else "Each score is that of one replicate.",
        "A deviation of zero means that the replicates' splits and fits gave one score."
        * any((spread(grid.scores[board.conditions]) < 1e-12).any() for board in boards),
        "The best is in bold, and the second is underlined.",
        f"Lower is better for {lower}." * bool(lower),
        f"Gain is that of {model_name(analysis.focus)} over the best other model, and is "
        f"significant only where marked {CLEAR}."
        if analysis.focus
        else "",
        MARKS * any(board.clear.any() or board.level.any() for board in boards),
        SHORT_MEAN * any(board.short.any() for board in boards),
        MORE_HISTORY if any(board.read_more.any() for board in boards) else "",
        rests_on(basis for board in boards for basis in board.bases) or "No gap was tested.",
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
        protocol=[setting(grid, at, axes) if at >= 0 else "" for at in found["condition"]],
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
        ("relative\ngap", "share", lambda share: percent(share, "+")),
    ]
    caption = (
        "The gap is ours less the published score. Published scores take part in no test, since "
        "their splits, users and tuning are not these."
    )
    table = from_frame("published", "Published scores beside ours", caption, found, columns)
    met, shares = found["replicates"] > 0, found["share"].dropna()
    gaps = span(percent(shares.min(), "+"), percent(shares.max(), "+"))
    headline = f"Against {counted(int(met.sum()), 'published score')}, ours differ by {gaps}."
    others = found.loc[~met, ["model", "metric"]].to_numpy()
    unmet = listed(list(dict.fromkeys(f"{model} by {metric}" for model, metric in others)))
    text = f"No run matches {counted(len(others), 'other')}: {unmet}." if unmet else ""
    return Section(
        "published", "Published", "", [Finding("published", headline, text)], tables=[table]
    )
