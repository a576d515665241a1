"""Accuracy against each further metric that the runs were asked for, such as gini."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.metric import family, with_standard
from recbench.report.labels import short_labels
from recbench.report.paper_names import metric_name, model_name
from recbench.report.render.canvas import Chart, panel, series_style
from recbench.report.section import Section
from recbench.report.words import lead_name, placed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CHARTS = 12
_INTRO = (
    "Each point is a model's mean. The line joins the models that no other beats on both metrics. "
    "These plots test nothing."
)


def trade_offs(analysis: Analysis) -> Section | None:
    grid, lead = analysis.grid, analysis.lead or ""
    standard = {metric.name for metric in with_standard()}
    others = [
        name
        for name in grid.metrics
        if name != lead
        and name.partition("@")[2] == lead.partition("@")[2]
        and family(name) in grid.traits.keys() - standard
        and not grid.traits_of(name).accuracy
    ]
    charts = []
    for number, reference in enumerate(analysis.references, 1):
        for name in others:
            other = grid.condition(grid.protocol_of(reference), name)
            if (~np.isnan(grid.means[[reference, other]]).any(axis=0)).sum() > 1:
                caption = f"{lead_name(analysis)} against {metric_name(name, grid.traits)}"
                caption += f"{placed(analysis, reference)}."
                file = f"trade-off-{family(name)}" + (f"-{number}" if number > 1 else "")
                charts.append(Chart(file, caption, partial(_draw, analysis, other, reference)))
    return Section(
        "trade-offs",
        "Accuracy and its price",
        _INTRO,
        charts=charts[:_MOST_CHARTS],
        folded=len(charts) > 2,
    )


def front(points: np.ndarray) -> list[int]:
    """Of [models, 2] where higher is better: those that no other beats on both, by the first.

    >>> front(np.array([[1, 3], [2, 1], [0, 2], [2, 2]]))
    [0, 3]
    """
    leads = points - points[:, None]
    beaten = ((leads.min(2) >= 0) & (leads.max(2) > 0)).sum(1) > 0
    return sorted(np.flatnonzero(~beaten).tolist(), key=lambda row: points[row, 0])


def _draw(analysis: Analysis, across: int, up: int, figure: "Figure") -> None:
    grid, axes = analysis.grid, panel(figure, 2.8, 2.0)
    models = [m for m in analysis.order if not np.isnan(grid.means[[across, up], m]).any()]
    points = grid.means[[across, up]][:, models].T
    axes.plot(*points[front(points * grid.signs[[across, up]])].T, color="#BBBBBB", linewidth=1)
    marks = [axes.plot(*point, **series_style(at))[0] for at, point in enumerate(points)]
    for mark in marks:
        mark.set_linestyle("")
    names = [metric_name(grid.metric_of(condition), grid.traits) for condition in (across, up)]
    better = "higher" if grid.signs[across] > 0 else "lower"
    axes.set(xlabel=f"{names[0]} ({better} is better)", ylabel=names[1])
    axes.grid()
    labels = short_labels([model_name(grid.models[model]) for model in models])
    axes.legend(marks, labels, loc="upper left", bbox_to_anchor=(1, 1), ncols=1 + len(marks) // 13)
