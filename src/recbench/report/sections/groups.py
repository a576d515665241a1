"""Who gains from a model: scores by user group and item group."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.groups import GROUP
from recbench.consistency.stats.evidence import SINGLE_FITS
from recbench.consistency.studies.groups import GroupTest, by_group, group_tests
from recbench.phrases import listed
from recbench.report.boards import board_table
from recbench.report.labels import short_labels
from recbench.report.paper_names import metric_name, model_name
from recbench.report.render.canvas import Chart, panel, series_style
from recbench.report.section import Finding, Section
from recbench.report.text import setting
from recbench.report.words import rests_on, sentences

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LINES = 10
_WORDS = {
    "users_low": "the least active users",
    "users_mid": "the middle third",
    "users_high": "the most active users",
    "items_head": "the popular items",
    "items_tail": "the other items",
    "items_cold": "the items with no training interaction",
    "items_repeat": "the items that a user had before",
    "items_new": "the items that are new to a user",
}
_TICKS = {"user": "users, in thirds by activity", "item": "items", "target": "targets"}
_INTRO = (
    "Users fall into thirds by their number of training interactions, and new users by their "
    "history. The head is the most popular fifth of the items, and the tail is the rest. For an "
    "item group, only its own held-out items count, at their ranks in the whole list."
)


def groups(analysis: Analysis) -> Section | None:
    if (inner := by_group(analysis)) is None:
        return None
    tests = group_tests(analysis, inner)
    by_protocol: dict[str, list[GroupTest]] = {}
    for test in sorted(tests, key=lambda test: not test.is_reference):
        by_protocol.setdefault(_where(inner, test), []).append(test)
    charts, tables = [], []
    for number, (where, pair) in enumerate(by_protocol.items(), 1):
        name = "groups" + f"-{number}" * (number > 1)
        board = inner.board_of([condition for test in pair for condition in test.conditions])
        tables.append(replace(board_table(inner, board, name), folded=len(by_protocol) > 2))
        shown = [m for m in inner.order if board.ranking.tied[:, m].any()]
        best = f", for the best {_MOST_LINES} models" * (len(shown) > _MOST_LINES)
        caption = f"Mean {inner.lead} by group{f', with {where}' * bool(where)}{best}."
        if any(test.is_reference or test.winners.differ for test in pair):
            charts.append(Chart(name, caption, partial(_draw, inner, pair, shown[:_MOST_LINES])))
    differing = [test for test in tests if test.winners.differ]
    findings = [_difference(inner, test) for test in differing] or [_no_difference(tests)]
    left_out = (
        " With this many protocols, only the main table's are shown." * analysis.many_protocols
    )
    return Section("groups", "Groups", _INTRO + left_out, findings, charts, tables)


def _where(inner: Analysis, test: GroupTest) -> str:
    return setting(inner.grid, test.conditions[0], [a for a in inner.grid.varying if a != GROUP])


def _difference(inner: Analysis, test: GroupTest) -> Finding:
    board, grid, where = inner.board_of(test.conditions), inner.grid, _where(inner, test)
    names = [" and ".join(np.array(grid.models)[best]) for best in board.best]
    labels = grid.labels_at(GROUP)[test.conditions]
    firsts = [f"{name} for {_WORDS[label]}" for name, label in zip(names, labels, strict=True)]
    subject = "best of these fits" if test.winners.basis == SINGLE_FITS else "best model"
    headline = f"The {subject} differs by {test.kind} group{f', with {where}' * bool(where)}."
    text = (
        f"First place goes to {listed(firsts)}. Every model is significantly beaten in some group."
    )
    return Finding("groups", headline, sentences(text, rests_on([test.winners.basis])))


def _no_difference(tests: list[GroupTest]) -> Finding:
    contested = [test for test in tests if test.winners.contested]
    if not contested:
        return Finding("groups", "No change of winner between the groups was observed.", "")
    kinds = listed(list(dict.fromkeys(test.kind for test in contested)))
    text = "No test showed that every model is beaten in some group."
    headline = f"The observed winners differ by {kinds} group, but this may be noise."
    return Finding("groups", headline, text)


def _draw(inner: Analysis, tests: list[GroupTest], models: list[int], figure: "Figure") -> None:
    grid, left = inner.grid, 0.0
    labels = short_labels([model_name(grid.models[model]) for model in models])
    for test in tests:
        width = 0.46 * len(test.conditions)
        axes = panel(figure, width, 1.7, left)
        ticks = [label.partition("_")[2] for label in grid.labels_at(GROUP)[test.conditions]]
        for index, (model, label) in enumerate(zip(models, labels, strict=True)):
            axes.plot(ticks, grid.means[test.conditions, model], label=label, **series_style(index))
        axes.set(
            xlabel=_TICKS[test.kind], ylabel="" if left else metric_name(inner.lead, grid.traits)
        )
        axes.margins(x=0.15)
        axes.grid(axis="y")
        left += width + 0.42
    # Handles and labels apart, or Matplotlib would leave out a name that starts with _.
    axes.legend(axes.lines, labels, loc="upper right", bbox_to_anchor=(1, -0.25), ncols=3)
