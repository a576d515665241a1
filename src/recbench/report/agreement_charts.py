"""Charts of agreement: between an axis' labels, between the axes, and as negatives grow."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from recbench.axes import METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.names import DEPTHS
from recbench.consistency.stats.pairs import average
from recbench.consistency.studies.metrics import groups_by_data
from recbench.phrases import listed, printable
from recbench.report.labels import short_labels
from recbench.report.paper_names import label_name
from recbench.report.render.canvas import COLOURS, INK, LINES, MARKERS, Chart, panel
from recbench.report.text import decimal, percent
from recbench.report.words import data_named, data_place, lead_name, noun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CELL = 0.34  # inches
_MOST_BESIDE = 9  # labels; with more, two heatmaps are wider than a paper's page
_MOST_NUMBERED = 20
_OPPOSED = "#FBD9B5"  # an SRC below 0
_CORRECTIONS = ("none", "rank", "mle")
_MOST_CHARTS = 4


def deepest(analysis: Analysis) -> int:
    """The largest k for which OR@k is defined."""
    return max((k for k in DEPTHS if k < analysis.effects.compared_models), default=1)


def heatmaps(analysis: Analysis, axis: str) -> list[Chart]:
    """SRC and OR@k between an axis' labels, unless there are too few to colour."""
    pairs = analysis.pairs[analysis.pairs["axis"] == axis]
    labels = analysis.grid.labels(axis)
    if axis == METRIC:
        by_data = groups_by_data(analysis.pairs, analysis.lead)
        groups = [group for groups in by_data.values() for group in groups]
        labels = list(dict.fromkeys(metric for group in groups for metric in group.metrics))
    else:
        pairs = pairs[pairs[METRIC] == analysis.lead]
    k = deepest(analysis)
    means = average(pairs, ["a", "b"], ["src", f"or@{k}"]).dropna(subset="src")
    compared = {*means["a"], *means["b"]}
    labels = [name for name in labels if name in compared]
    if len(labels) < 3 or len(analysis.order) < 3:
        return []
    titles = {
        "src": "SRC",
        f"or@{k}": f"OR@{k} (chance {decimal(k / analysis.effects.compared_models)})",
    }
    panels = {title: _matrix(means, labels, column) for column, title in titles.items()}
    by = "" if axis == METRIC else f" by {lead_name(analysis)}"
    caption = (
        f"Agreement of the rankings{by} for every two {noun(axis)}s"
        f"{_averaged_over(analysis, pairs, axis)}. Bluer is closer."
    )
    labels = short_labels([label_name(analysis.grid, axis, label) for label in labels])
    if len(labels) <= _MOST_BESIDE:
        return [Chart(f"agreement-{axis}", caption, partial(_draw_heatmaps, labels, panels))]
    return [
        Chart(f"{name}-{axis}", caption, partial(_draw_heatmaps, labels, dict([alone])))
        for name, alone in zip(("agreement", "overlap"), panels.items(), strict=True)
    ]


def effects_chart(analysis: Analysis) -> list[Chart]:
    effects = analysis.effects.by_axis.dropna(subset="src")
    if len(analysis.order) < 3 or len(effects) < 2:
        return []
    caption = "The further left, the more a choice moves the observed ranking."
    if len(analysis.data_sets) > 1:
        caption += f" These are means over {data_named(analysis, analysis.data_sets)}."
    if effects["floor"].notna().any():
        caption += " The circle shows how far a new seed alone moves it."
    return [Chart("effects", caption, partial(_draw_effects, effects))]


def sampling_charts(analysis: Analysis, sampled: pd.DataFrame) -> list[Chart]:
    """One for each of the first few data sets."""
    parts = [
        (data, part)
        for data, part in sampled.groupby("data", sort=False)
        if part["negatives"].nunique() > 1
    ]
    charts: list[Chart] = []
    for data, part in parts[:_MOST_CHARTS]:
        on = f" {data_place(analysis, data)}".rstrip()
        caption = (
            f"Sampled against full ranking by {lead_name(analysis)}{on}, as the negatives grow."
        )
        if others := [axis for axis in analysis.varying_within if axis != "sampling"]:
            caption += f" These are means over the {listed([f'{noun(a)}s' for a in others])}."
        if len(parts) > _MOST_CHARTS:
            caption += f" Only {_MOST_CHARTS} of the {len(parts)} data sets are drawn."
        name = f"sampling-{len(charts) + 1}" if charts else "sampling"
        charts.append(Chart(name, caption, partial(_draw_sampling, part, deepest(analysis))))
    return charts


def _averaged_over(analysis: Analysis, pairs: pd.DataFrame, axis: str) -> str:
    data = list(dict.fromkeys(pairs["data"])) if axis != "data" else []
    others = [f"the {noun(a)}s" for a in analysis.varying_within if a != axis]
    over = listed([*others, "the data sets"] if len(data) > 1 else others, 12)
    on = f" {data_place(analysis, data[0])}" if len(data) == 1 < len(analysis.data_sets) else ""
    return on + (f", averaged over {over}" if over else "")


def _matrix(means: pd.DataFrame, labels: list[str], column: str) -> np.ndarray:
    """The lower triangle, less its empty first row and last column."""
    matrix = np.full((len(labels),) * 2, np.nan)
    for a, b, value in zip(means["a"], means["b"], means[column], strict=True):
        first, second = sorted((labels.index(a), labels.index(b)))
        matrix[second, first] = value
    return matrix[1:, :-1]


def _draw_heatmaps(labels: list[str], panels: dict[str, np.ndarray], figure: "Figure") -> None:
    count = len(labels) - 1
    numbered = len(labels) <= _MOST_NUMBERED
    side = count * (0.15 if not numbered else _CELL if count > 4 else 0.45)
    for position, (title, matrix) in enumerate(panels.items()):
        plot = panel(figure, side, side, left=position * (side + 0.35))
        plot.set_axis_off()
        mesh = plot.pcolormesh(matrix, cmap="YlGnBu", vmin=0, vmax=1, ec="white", lw=0.5)
        mesh.set_cmap(mesh.get_cmap().with_extremes(under=_OPPOSED))
        plot.invert_yaxis()
        plot.text(0, -0.15, title, va="bottom", size=9)
        for index in range(count):
            name = labels[index]
            slant: dict[str, Any] = {
                "rotation": 45,
                "rotation_mode": "anchor",
                "ha": "right",
                "va": "center",
            }
            plot.text(index + 0.5, count + 0.1 * count / side, name, **slant)
            if position == 0:
                plot.text(-0.1, index + 0.5, labels[index + 1], ha="right", va="center")
        for row, column in np.argwhere(~np.isnan(matrix) & numbered):
            value = matrix[row, column]
            style: dict[str, Any] = {"color": "white" if value > 0.6 else INK, "in_layout": False}
            plot.text(
                column + 0.5, row + 0.5, decimal(value), ha="center", va="center", size=7, **style
            )
        if not numbered:
            figure.colorbar(mesh, panel(figure, 0.12, side / 2, left=side - 0.4), extend="min")


def _draw_effects(effects: pd.DataFrame, figure: "Figure") -> None:
    plot = panel(figure, 4.2, 0.42 * len(effects))
    rows = np.arange(len(effects))
    noisy = effects["floor"].notna().any()
    shift = 0.17 if noisy else 0
    plot.plot(effects["src"], rows - shift, "D", color=COLOURS[0], ms=5, label="mean scores")
    if noisy:
        plot.hlines(rows + shift, effects["across"], effects["floor"], color=COLOURS[1], lw=1.5)
        single = "single seeds, across the choice"
        plot.plot(effects["across"], rows + shift, "s", color=COLOURS[1], ms=5, label=single)
        floor = "noise floor: single seeds, one protocol"
        plot.plot(effects["floor"], rows + shift, "o", mfc="none", color=INK, ms=8, label=floor)
        plot.legend(loc="lower left", bbox_to_anchor=(0, 1))
    low = min(0.8, np.nanmin(effects[["src", "across", "floor"]].to_numpy(float)) - 0.05)
    plot.set_yticks(rows, short_labels(list(effects["axis"])))
    plot.set(
        xlim=(low, 1 + 0.02 * (1 - low)),
        ylim=(len(effects) - 0.5, -0.5),
        xlabel="mean rank correlation (SRC)",
    )
    plot.grid(axis="x")


def _draw_sampling(sampled: pd.DataFrame, k: int, figure: "Figure") -> None:
    titles = {
        "src": "SRC with full ranking",
        f"or@{k}": f"OR@{k} with full ranking",
        "error": "error of the score",
        "drawn_share": "share of negatives drawn",
    }
    shown = {column: title for column, title in titles.items() if sampled[column].notna().any()}
    ticks = sorted(set(sampled["negatives"]))
    draws = list(dict.fromkeys(zip(sampled["distribution"], sampled["per"], strict=True)))
    legend = {}
    for position, (column, title) in enumerate(shown.items()):
        plot = panel(figure, 2.5, 1.5, left=position % 2 * 3.2, top=position // 2 * 2.3)
        for key, line in sampled.groupby(["distribution", "per", "correction"], sort=False):
            distribution, per, correction = key
            kind = _CORRECTIONS.index(correction) if correction in _CORRECTIONS else 3
            draw = draws.index((distribution, per))
            name = f"{distribution}{', per user' * (per == 'user')}"
            name += f", {correction} correction" * (kind > 0)
            style: dict[str, Any] = {
                "marker": MARKERS[draw],
                "color": COLOURS[draw],
                "ls": LINES[kind],
                "ms": 4,
            }
            style["mfc"] = COLOURS[draw] if kind == 0 else "white"
            (legend[printable(name)],) = plot.plot(line["negatives"], line[column], lw=1.3, **style)
        plot.set(title=title, xlabel="negatives", xscale="log")
        least, most = sampled[column].min(), sampled[column].max()
        if column == "error" and 0 < 30 * least < most:
            plot.set_yscale("log")
            if most < 1000 * least:  # the powers of ten may be a single tick
                plot.locator_params(axis="y", subs=(1, 3), numticks=9)
        if column in ("error", "drawn_share"):
            plot.yaxis.set_major_formatter(lambda share, _: percent(share).replace(".0%", "%"))
        else:
            plot.set_ylim(min(0.9, sampled[column].min() - 0.05), 1.02)
        plot.set_xticks(
            ticks[:: 1 + len(ticks) // 7], [f"{n:,}" for n in ticks[:: 1 + len(ticks) // 7]]
        )
        plot.minorticks_off()
        plot.grid()
    handles = list(legend.values())
    figure.legend(
        handles, legend, ncols=2, loc="lower left", bbox_to_anchor=(-0.1, 0.28), handlelength=3
    )
