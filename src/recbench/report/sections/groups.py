"""Who gains from a model: scores by user group and item group."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.groups import GROUP
from recbench.consistency.studies.groups import GroupTest, Loss, by_group, group_tests, losses
from recbench.phrases import counted, listed
from recbench.report.boards import board_table
from recbench.report.labels import short_labels
from recbench.report.paper_names import named, where
from recbench.report.render.canvas import Chart, panel, series_style
from recbench.report.section import Finding, Section
from recbench.report.words import (
    BY_CHANCE,
    MOST_NAMED,
    lead_name,
    models_named,
    opened,
    placed,
    sentences,
    telling_axes,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LINES = 10
_TICKS = {"user": "users, in thirds by activity", "item": "items", "target": "targets"}
_EVERY = {
    "user": "for users of any activity",
    "item": "on every kind of item",
    "target": "on repeated and new items alike",
}
_INTRO = (
    "Users fall into thirds by their number of training interactions, and new users by their "
    "history. The popular items, or the head, are the top fifth, and the tail is the rest. "
    "For an item group, only its own held-out items count, at their ranks in the whole list."
)


def groups(analysis: Analysis) -> Section | None:
    if (inner := by_group(analysis)) is None:
        return None
    tests = group_tests(analysis, inner)
    by_protocol: dict[int, list[GroupTest]] = defaultdict(list)
    for test in tests:
        by_protocol[test.whole].append(test)
    charts, tables = [], []
    for number, (whole, some) in enumerate(by_protocol.items(), 1):
        name = f"groups-{number}" if number > 1 else "groups"
        conditions = [condition for test in some for condition in test.conditions]
        tables.append(replace(board_table(inner, conditions, name), folded=len(by_protocol) > 2))
        shown = [m for m in inner.order if not np.isnan(inner.grid.means[conditions, m]).all()]
        best = f", for the best {_MOST_LINES} models" if len(shown) > _MOST_LINES else ""
        caption = f"Mean {lead_name(inner)} by group{placed(analysis, whole)}{best}."
        if number <= MOST_NAMED:
            charts.append(Chart(name, caption, partial(_draw, inner, some, shown[:_MOST_LINES])))
    findings = [_who_gains(analysis, inner, by_protocol)]
    findings += [_difference(analysis, test) for test in tests if test.winners.depends(len(tests))]
    all_shown = analysis.main_protocols == analysis.conditions
    intro = sentences(_INTRO, "" if all_shown else "Only the main table's protocols are shown.")
    return Section("groups", "Groups of users and items", intro, findings, charts, tables)


def _who_gains(
    analysis: Analysis, inner: Analysis, by_protocol: dict[int, list[GroupTest]]
) -> Finding:
    """Who leads in each group, and where the reader's model loses, or else the leader."""
    own = analysis.focus or next(
        iter([o.model for o in analysis.claims] + analysis.own_models), None
    )
    own = own if own in inner.grid.models else None
    leaders, tested = {}, False
    beaten: dict[str, str] = {}
    lost: list[Loss] = []
    for board in analysis.boards(list(by_protocol)):
        tests, model = by_protocol[board.condition], own or analysis.grid.models[board.leader]
        place = where(analysis.grid, board.condition, telling_axes(analysis, list(by_protocol)))
        conditions = [condition for test in tests for condition in test.conditions]
        found, by_test = losses(inner, model, conditions, len(by_protocol))
        lost, tested = lost + found, tested or by_test
        leaders[place] = _leaders(inner, tests)
        beaten |= {place: _beaten(inner, model, found)} if found else {}
    subject = named(analysis.grid, own) if own else "the model that is ahead overall"
    headline = "For which users and items? No gap was tested."
    if lost:
        doubt = "" if any(loss.survives for loss in lost) else f", but that {BY_CHANCE}"
        headline = f"For some users or items, a rival beats {subject}{doubt}."
    elif tested:
        headline = f"No rival beats {subject} in any group of users or items."
    points = [opened(place, text) for place, text in list(beaten.items())[:MOST_NAMED]]
    more = len(beaten) - MOST_NAMED
    points += [f"The section on groups has {counted(more, 'more protocol')}."] if more > 0 else []
    shown = leaders.items() if len(leaders) <= MOST_NAMED else ()
    ahead = sentences(*(opened(place, text) for place, text in shown if text))
    doubt = "Those leads are by mean score, and may be noise." if ahead and tested else ""
    return Finding("groups", headline, ahead, points, doubt)


def _leaders(inner: Analysis, tests: list[GroupTest]) -> str:
    """A group in which all models tie, as cold items often do, has no leader."""
    led = defaultdict(list)
    for test in tests:
        boards = [b for b in inner.boards(test.conditions) if (b.present & ~b.best).any()]
        names = [models_named(inner, np.array(inner.grid.models)[board.best]) for board in boards]
        if len(set(names)) == 1 and len(names) == len(test.conditions) > 1:
            led[names[0]].append(_EVERY[test.kind])
            continue
        for name, board in zip(names, boards, strict=True):
            led[name].append(where(inner.grid, board.condition, [GROUP]))
    return sentences(*(f"{name} is ahead {listed(some, 9)}." for name, some in led.items()))


def _beaten(inner: Analysis, model: str, lost: list[Loss]) -> str:
    found = [
        f"to {named(inner.grid, loss.rival)} {where(inner.grid, loss.condition, [GROUP])}"
        for loss in lost
    ]
    return f"{named(inner.grid, model)} loses {listed(found, 9)}."


def _difference(analysis: Analysis, test: GroupTest) -> Finding:
    headline = f"The best model differs by {test.kind} group{placed(analysis, test.whole)}."
    return Finding("groups", headline, "Every model is significantly beaten in some group.")


def _draw(inner: Analysis, tests: list[GroupTest], models: list[int], figure: "Figure") -> None:
    grid, left = inner.grid, 0.0
    labels = short_labels([named(grid, grid.models[model]) for model in models])
    for test in tests:
        width = 0.46 * len(test.conditions)
        axes = panel(figure, width, 1.7, left)
        ticks = [label.partition("_")[2] for label in grid.labels_at(GROUP)[test.conditions]]
        for index, (model, label) in enumerate(zip(models, labels, strict=True)):
            axes.plot(ticks, grid.means[test.conditions, model], label=label, **series_style(index))
        axes.set(xlabel=_TICKS[test.kind], ylabel="" if left else lead_name(inner))
        axes.margins(x=0.15)
        axes.grid(axis="y")
        left += width + 0.42
    # Handles and labels apart, or Matplotlib would leave out a name that starts with _.
    axes.legend(axes.lines, labels, loc="upper right", bbox_to_anchor=(1, -0.25), ncols=3)
