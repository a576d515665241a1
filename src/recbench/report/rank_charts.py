"""Charts of each model's rank across protocols."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.leaderboards import MAX_COLUMNS, axes_among, ranking_in
from recbench.report.canvas import COLOURS, FAINT, Chart, label, panel, series_style
from recbench.report.text import heading, setting

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROW = 0.22  # inches
_MOST_CHARTS = 4
_MOST_COLUMNS = 14


def rank_charts(analysis: Analysis) -> list[Chart]:
    if len(analysis.order) < 2:
        return []
    grid, charts = analysis.grid, []
    if len(analysis.conditions) > MAX_COLUMNS:
        caption = (
            f"How often each model takes each rank by {analysis.lead}, over all "
            f"{len(analysis.conditions):,} protocols. A dot's area is its share of them."
        )
        charts.append(Chart("rank-spread", caption, partial(_draw_spread, analysis)))
    lines = [board.conditions for board in analysis.boards]
    if len(lines) > _MOST_CHARTS:
        lines = [_along(analysis, axis) for axis in grid.varying]
    for number, conditions in enumerate((line for line in lines if len(line) > 1), start=1):
        axes = axes_among(grid, conditions)
        held = setting(grid, conditions[0], [axis for axis in grid.varying if axis not in axes])
        caption = f"Each model's rank by {analysis.lead} across {' and '.join(axes)}"
        caption += f", with {held}." if held else "."
        charts.append(Chart(f"ranks-{number}", caption, partial(_draw_lines, analysis, conditions)))
    return charts


def _along(analysis: Analysis, axis: str) -> list[int]:
    """The longest line of conditions that differ from a reference in this axis alone."""
    grid, conditions = analysis.grid, np.array(analysis.conditions)
    held = [grid.labels_at(other) for other in grid.varying if other != axis]

    def line(reference: int) -> list[int]:
        same = np.ones(len(conditions), dtype=bool)
        for labels in held:
            same &= labels[conditions] == labels[reference]
        return list(conditions[same][:_MOST_COLUMNS])

    return max(map(line, analysis.references), key=len)


def _draw_lines(analysis: Analysis, conditions: list[int], figure: "Figure") -> None:
    grid = analysis.grid
    ranks = ranking_in(grid, conditions).ranks  # [conditions, models]
    models = [model for model in analysis.order if not np.isnan(ranks[:, model]).all()]
    axes = axes_among(grid, conditions)
    heads = [heading(grid, condition, axes, "\n").split("\n") for condition in conditions]
    last = len(conditions) - 1
    step = min(1.3, 4.6 / last)  # inches between columns
    plot = panel(figure, step * last, _ROW * len(models))
    plot.set(xlim=(0, last), ylim=(len(models) + 0.5, 0.5))
    plot.set_axis_off()
    plot.vlines(range(last + 1), 0.6, len(models) + 0.4, color=FAINT, lw=0.8, clip_on=False)
    fits = max(len(label(line)) for head in heads for line in head) * 0.075 < step
    for column, head in enumerate(heads):
        text = ("\n" if fits else ", ").join(map(label, head))
        slant = {"ha": "center"} if fits else {"ha": "right", "rotation": 35}
        plot.text(column, len(models) + 0.7, text, va="top", rotation_mode="anchor", **slant)
    styles = {model: series_style(analysis.order.index(model)) for model in models}
    for model in models:
        plot.plot(ranks[:, model], clip_on=False, **styles[model])
    for column, side in ((0, -1), (last, 1)):
        # A name takes a row of its own even where it ties or is missing, so it has its marker.
        in_order = sorted(models, key=lambda model: np.nan_to_num(ranks[column, model], nan=np.inf))
        for row, model in enumerate(in_order, start=1):
            rank = ranks[column, model]
            name, place = label(grid.models[model]), "" if np.isnan(rank) else f"{rank:g}"
            if rank != row:
                plot.plot(column + side * 0.12 / step, row, clip_on=False, **styles[model])
            text, align = (
                (f"{name}  {place}", "right") if side < 0 else (f"{place}  {name}", "left")
            )
            plot.text(column + side * 0.2 / step, row, text, ha=align, va="center")


def _draw_spread(analysis: Analysis, figure: "Figure") -> None:
    count = len(analysis.order)
    plot = panel(figure, min(4.8, max(2.0, 0.36 * count)), _ROW * 1.15 * count)
    for row, model in enumerate(analysis.order):
        ranks = analysis.ranks[:, model]
        places, times = np.unique(ranks[~np.isnan(ranks)], return_counts=True)
        plot.plot(places[[0, -1]], [row, row], color="#BBBBBB", lw=1, zorder=1)
        sizes = 220 * times / times.sum()
        plot.scatter(places, np.full(len(places), row), sizes, color=COLOURS[0], lw=0, zorder=2)
    plot.set_yticks(range(count), [label(analysis.grid.models[m]) for m in analysis.order])
    plot.set_xticks(range(1, count + 1, 1 + count // 21))
    plot.set(xlim=(0.4, count + 0.6), ylim=(count - 0.4, -0.6), xlabel="rank (1 is best)")
    plot.grid(axis="x")
    plot.set_axisbelow(True)
