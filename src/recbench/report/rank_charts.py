"""Charts of each model's rank across protocols."""

import textwrap
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.leaderboards import (
    MAX_COLUMNS,
    axes_among,
    protocol_columns,
    ranking_in,
)
from recbench.report.labels import short_labels
from recbench.report.paper_names import heading, named, where
from recbench.report.render.canvas import COLOURS, FAINT, Chart, panel, series_style
from recbench.report.words import data_place, lead_name, noun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROW = 0.22  # inches
_MOST_CHARTS = 4
_MOST_COLUMNS = 30


def rank_charts(analysis: Analysis) -> list[Chart]:
    if len(analysis.order) < 2:
        return []
    return _spread_charts(analysis) + _line_charts(analysis)


def _spread_charts(analysis: Analysis) -> list[Chart]:
    """One for each data set, unless they are too many."""
    sets = analysis.data_sets
    ranks = {data_place(analysis, data): analysis.ranks_on(data) for data in sets}
    if len(sets) > _MOST_CHARTS:
        ranks = {"on all data sets": analysis.ranks}
    charts: list[Chart] = []
    for place, places in ranks.items():
        if len(places) > MAX_COLUMNS:
            caption = (
                f"How often each model takes each rank by {lead_name(analysis)}, over all "
                f"{len(places):,} protocols{f' {place}' if place else ''}. A dot's area is its "
                "share of them."
            )
            name = f"rank-spread-{len(charts) + 1}" if charts else "rank-spread"
            charts.append(Chart(name, caption, partial(_draw_spread, analysis, places)))
    return charts


def _line_charts(analysis: Analysis) -> list[Chart]:
    grid, charts = analysis.grid, []
    lines = protocol_columns(grid, analysis.conditions)
    sets = list(analysis.data_sets.values())
    if len(lines) > 1 and len(sets) <= _MOST_CHARTS and max(map(len, sets)) <= _MOST_COLUMNS:
        simple = all(len(axes_among(grid, conditions)) == 1 for conditions in sets)
        lines = sets if simple else lines
    if len(lines) > _MOST_CHARTS:
        lines = [_along(analysis, axis) for axis in grid.varying]
    for number, line in enumerate((line for line in lines if len(line) > 1), start=1):
        shown, axes = line[:_MOST_COLUMNS], axes_among(grid, line)
        held = where(grid, line[0], [axis for axis in grid.varying if axis not in axes])
        caption = f"Each model's observed rank by {lead_name(analysis)} for each "
        caption += " and ".join(map(noun, axes)) + (f", {held}." if held else ".")
        if len(shown) < len(line):
            caption += f" Only the first {len(shown)} of {len(line):,} are drawn."
        charts.append(Chart(f"ranks-{number}", caption, partial(_draw_lines, analysis, shown)))
    return charts


def _along(analysis: Analysis, axis: str) -> list[int]:
    """The longest line of conditions that differ from a reference in this axis alone."""
    grid, conditions = analysis.grid, np.array(analysis.conditions)
    held = [grid.labels_at(other) for other in grid.varying if other != axis]

    def line(reference: int) -> list[int]:
        same = np.ones(len(conditions), dtype=bool)
        for labels in held:
            same &= labels[conditions] == labels[reference]
        return list(conditions[same])

    return max(map(line, analysis.references), key=len)


def _wrap(text: str, inches: float) -> list[str]:
    return textwrap.wrap(text, int(inches / 0.08), break_long_words=False, break_on_hyphens=False)


def _names(analysis: Analysis) -> list[str]:
    return short_labels([named(analysis.grid, model) for model in analysis.grid.models])


def _draw_lines(analysis: Analysis, conditions: list[int], figure: "Figure") -> None:
    grid = analysis.grid
    ranks = ranking_in(grid, conditions).ranks  # [conditions, models]
    models = [model for model in analysis.order if not np.isnan(ranks[:, model]).all()]
    axes = axes_among(grid, conditions)
    heads = [heading(grid, condition, axes, "\n").split("\n") for condition in conditions]
    texts = list(dict.fromkeys(line for head in heads for line in head))
    label, names = dict(zip(texts, short_labels(texts), strict=True)), _names(analysis)
    last = len(conditions) - 1
    step = min(1.3, max(4.6 / last, 0.26))  # inches between columns
    plot = panel(figure, step * last, _ROW * len(models))
    plot.set(xlim=(0, last), ylim=(len(models) + 0.5, 0.5))
    plot.set_axis_off()
    plot.vlines(range(last + 1), 0.6, len(models) + 0.4, color=FAINT, lw=0.8, clip_on=False)
    wrapped = [[part for line in head for part in _wrap(label[line], step)] for head in heads]
    fits = max(len(part) for head in wrapped for part in head) * 0.075 < step
    for column, head in enumerate(heads):
        text = "\n".join(wrapped[column]) if fits else ", ".join(label[line] for line in head)
        slant = {"ha": "center"} if fits else {"ha": "right", "rotation": 35}
        plot.text(column, len(models) + 0.7, text, va="top", rotation_mode="anchor", **slant)
    styles = {model: series_style(analysis.order.index(model)) for model in models}
    for model in models:
        plot.plot(ranks[:, model], clip_on=False, **styles[model])
    for model in models:
        if np.isnan(ranks[[0, last], model]).all():  # neither side will name it
            column = int(np.argmin(np.isnan(ranks[:, model])))
            plot.text(column, ranks[column, model] - 0.2, names[model], ha="center", va="bottom")
    for column, side in ((0, -1), (last, 1)):
        # A name takes a row of its own even where it ties, so it has its marker.
        scored = [model for model in models if not np.isnan(ranks[column, model])]
        in_order = sorted(scored, key=lambda model: ranks[column, model])
        for row, model in enumerate(in_order, start=1):
            rank = ranks[column, model]
            name, place = names[model], f"{rank:g}"
            if rank != row:
                plot.plot(column + side * 0.12 / step, row, clip_on=False, **styles[model])
            text, align = (
                (f"{name}  {place}", "right") if side < 0 else (f"{place}  {name}", "left")
            )
            plot.text(column + side * 0.2 / step, row, text, ha=align, va="center")


def _draw_spread(analysis: Analysis, all_ranks: np.ndarray, figure: "Figure") -> None:
    ranked = np.flatnonzero(~np.isnan(all_ranks).all(axis=0))
    order = sorted(ranked, key=lambda model: np.nanmean(all_ranks[:, model]))
    count, names = len(order), _names(analysis)
    plot = panel(figure, min(4.8, max(2.0, 0.36 * count)), _ROW * 1.15 * count)
    for row, model in enumerate(order):
        ranks = all_ranks[:, model]
        places, times = np.unique(ranks[~np.isnan(ranks)], return_counts=True)
        plot.plot(places[[0, -1]], [row, row], color="#BBBBBB", lw=1, zorder=1)
        sizes = 220 * times / times.sum()
        plot.scatter(places, np.full(len(places), row), sizes, color=COLOURS[0], lw=0, zorder=2)
    plot.set_yticks(range(count), [names[model] for model in order])
    plot.set_xticks(range(1, count + 1, 1 + count // 21))
    plot.set(xlim=(0.4, count + 0.6), ylim=(count - 0.4, -0.6), xlabel="rank (1 is best)")
    plot.grid(axis="x")
    plot.set_axisbelow(True)
