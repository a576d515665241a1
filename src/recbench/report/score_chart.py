"""The report's first picture: each model's score and its interval, under each protocol."""

import textwrap
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.leaderboards import axes_among
from recbench.report.labels import short_labels
from recbench.report.paper_names import heading, named
from recbench.report.render.canvas import COLOURS, Chart, panel, series_style
from recbench.report.words import lead_name, sentences, telling_axes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 12
_MOST_ROWS = 40
_MOST_MODELS = 25  # in panels
_MOST_SERIES = 11  # in rows, where a marker tells each
_ROW = 0.19  # inches
_NEAR = 0.1  # the axis of shares is stretched this near to the best, where most models lie
_TICKS = (-1, 0, 0.5, 0.7, 0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.2, 1.5, 2, 3, 5, 10)
_GREY = "#777777"


def score_chart(analysis: Analysis) -> Chart:
    conditions = analysis.conditions
    shown = conditions if len(conditions) <= _MOST_ROWS else analysis.references[:_MOST_ROWS]
    in_panels = len(shown) <= _MOST_PANELS
    models = analysis.order[: _MOST_MODELS if in_panels else _MOST_SERIES]
    reach = analysis.score_reach(shown)
    has_bars = not np.isnan(reach[:, models]).all()
    tested = in_panels and any(board.bases for board in analysis.boards(shown))
    caption = sentences(
        f"Each model's {lead_name(analysis)}"
        + ("" if in_panels else " as a share of the best one's")
        + (", with its 95% interval." if has_bars else "."),
        "Lower is better." if analysis.grid.direction(analysis.lead) < 0 else "",
        "" if in_panels else "The axis is stretched near 100%.",
        "A filled dot marks a model that may be the best." if tested else "",
        "All models meet the same users, so one can beat another whose bar overlaps its own."
        if has_bars and tested
        else "",
        f"These are {len(shown)} of the {len(conditions):,} protocols."
        if shown != conditions
        else "",
        f"These are the best {len(models)} models." if models != analysis.order else "",
    )
    draw = _draw_panels if in_panels else _draw_rows
    return Chart("scores", caption, partial(draw, analysis, shown, models, reach))


def _names(analysis: Analysis, models: list[int]) -> list[str]:
    return short_labels([named(analysis.grid, analysis.grid.models[model]) for model in models])


def _draw_panels(
    analysis: Analysis,
    conditions: list[int],
    models: list[int],
    reach: np.ndarray,
    figure: "Figure",
) -> None:
    grid, count = analysis.grid, len(conditions)
    axes = axes_among(grid, conditions)
    across = count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 4
    width, height = min(5.8 / across - 0.25, 3.2), _ROW * len(models)
    titles = [
        "\n".join(textwrap.wrap(heading(grid, at, axes), int(width * 15), max_lines=4))
        for at in conditions
    ]
    step = height + 0.45 + 0.15 * max(title.count("\n") + 1 for title in titles)
    for place, board in enumerate(analysis.boards(conditions)):
        plot = panel(figure, width, height, place % across * (width + 0.25), place // across * step)
        for row, model in enumerate(models):
            is_open = bool(board.bases) and not board.may_be_best[model]
            colour = _GREY if is_open else COLOURS[0]
            score, half = board.scores[model], reach[place, model]
            plot.plot([score - half, score + half], [row, row], color=colour, lw=1.4)
            plot.plot(score, row, "o", color=colour, mfc="white" if is_open else colour, ms=5)
        plot.set_yticks(
            range(len(models)), [""] * len(models) if place % across else _names(analysis, models)
        )
        plot.set(ylim=(len(models) - 0.5, -0.5), title=titles[place] if axes else "")
        plot.set_xlabel(lead_name(analysis) if place + across >= count else "")
        plot.locator_params(axis="x", nbins=int(width * 2) + 1)
        plot.margins(x=0.12)
        plot.tick_params(axis="y", length=0)
        plot.grid(axis="y")


def _draw_rows(
    analysis: Analysis,
    conditions: list[int],
    models: list[int],
    reach: np.ndarray,
    figure: "Figure",
) -> None:
    grid, rows = analysis.grid, np.arange(len(conditions))
    best = np.array([board.scores[board.leader] for board in analysis.boards(conditions)])
    unit = np.where(best == 0, np.nan, np.abs(best))
    plot, marks = panel(figure, 3.6, min(0.3 * len(rows), 5.4)), []
    for index, model in enumerate(models):
        shares, half = grid.means[conditions, model] / unit, reach[:, model] / unit
        style = series_style(index)
        style.update(linestyle="", markersize=4, zorder=20 - index)
        own = rows + (0.6 * (index / len(models) - 0.5) if not np.isnan(half).all() else 0)
        plot.hlines(own, shares - half, shares + half, color=style["color"], lw=0.7)
        marks += plot.plot(shares, own, **style)
    axes = telling_axes(analysis, conditions)
    plot.set_yticks(
        rows, [textwrap.shorten(heading(grid, at, axes), 70) for at in conditions], size=7
    )
    plot.set(ylim=(len(rows) - 0.4, -0.6), xlabel=f"{lead_name(analysis)}, as a share of the best")
    stretched = (lambda x: np.arcsinh((x - 1) / _NEAR), lambda x: 1 + _NEAR * np.sinh(x))
    plot.set_xscale("function", functions=stretched)
    low, high = plot.get_xlim()
    ticks = [tick for tick in _TICKS if low <= tick <= high]
    plot.set_xticks(ticks, [f"{tick:.0%}" for tick in ticks])
    plot.grid()
    plot.set_axisbelow(True)
    plot.legend(marks, _names(analysis, models), loc="lower right", bbox_to_anchor=(1, 1), ncols=4)
