"""The pictures of the findings, one for each question."""

from pathlib import Path

import across_data
import numpy as np
from across_data import answers
from findings_tables import CHOICES
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from recbench.report.paper_names import data_name, model_name
from recbench.report.render.canvas import COLOURS, FAINT, INK

BLUE, RED = COLOURS[:2]


def _rows(labels: list[str], title: str, more_inches: float = 0) -> Axes:
    figure = Figure(figsize=(7, 0.55 + 0.36 * len(labels) + more_inches), layout="constrained")
    axes = figure.add_subplot(xlabel=title, ylim=(len(labels) - 0.5, -0.5))
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)
    return axes


def agreement(*choices: tuple[str, str, str], against: str = "") -> Axes:
    """A dot for each data set, over the interval of their mean."""
    title = f"rank correlation of the models' order{against}"
    axes = _rows([words for *_, words in choices], title, 0.3)
    for place, (study, question, _) in enumerate(choices):
        rows, mean = across_data.agreement_on(study, question)
        rows = rows.sort_values("value")
        if mean.data_sets >= across_data.FEWEST_SETS:
            axes.barh(place, mean.high - mean.low, 0.7, mean.low, color=FAINT)
            axes.vlines(mean.value, place - 0.35, place + 0.35, INK)
        heights = place + np.resize([0, -0.22, 0.22], len(rows))  # so that equal values show
        changed = across_data.changed(rows)
        faces, edges = np.where(changed, RED, "white"), np.where(changed, RED, BLUE)
        axes.scatter(rows["value"], heights, 26, faces, edgecolors=edges, zorder=3)
    axes.set_xlim(min(-0.5, axes.get_xlim()[0]), 1.04)
    marks = {
        "a data set": Line2D([], [], color=BLUE, marker="o", mfc="white", ls=""),
        "its order changes beyond noise": Line2D([], [], color=RED, marker="o", ls=""),
        "95% interval of the mean": Line2D([], [], color=FAINT, lw=9),
    }
    axes.figure.legend(marks.values(), marks, loc="outside upper center", ncols=3, frameon=False)
    return axes


def gains(study: str, title: str) -> Axes:
    """Each answer of a study, as a share of the rival's score."""
    rows = answers(study)
    labels = [
        f"{model_name(row.a)}, against {model_name(row.b)}"
        if row.kind == "claim"
        else data_name(row.data)
        for row in rows.itertuples()
    ]
    axes = _rows(labels, title, -0.08 * len(labels))
    value, low, high = (rows[name] / rows["rival_score"] for name in ("value", "low", "high"))
    axes.axvline(0, color=FAINT)
    axes.errorbar(value, range(len(rows)), xerr=[value - low, high - value], fmt="o", color=BLUE)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    return axes


def draw_all(folder: Path) -> None:
    against = {"sampling": " with full ranking", "metrics": " with NDCG@10"}
    pictures = {
        topic: agreement(*choices, against=against.get(topic, ""))
        for topic, choices in CHOICES.items()
    }
    pictures["objective"] = gains("objective", "gain in NDCG@10 on ML-100K, with its 95% interval")
    pictures["search"] = gains("search", "gain in NDCG@10 over the grid, with its 95% interval")
    folder.mkdir(exist_ok=True)
    for name, axes in pictures.items():
        axes.figure.savefig(folder / f"{name}.png", dpi=110, metadata={"Software": None})
