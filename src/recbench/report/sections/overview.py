"""The sections that any runs have: leaderboards, ranks, and the effect of each axis."""

from dataclasses import replace

import pandas as pd

from recbench.axes import AXES, METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.limitations import left_out
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.effects import BEYOND, BEYOND_SEEDS, UNMEASURED, UNTESTED, WITHIN
from recbench.consistency.stats.leaderboards import metric_columns, protocol_columns
from recbench.report.agreement_charts import effects_chart, heatmaps
from recbench.report.boards import board_table, standings_table
from recbench.report.changes import axis_noun
from recbench.report.paper_names import heading, label_column, label_name, named
from recbench.report.rank_charts import rank_charts
from recbench.report.section import Section
from recbench.report.table import Cell, Column, Table, agreement_columns, from_frame
from recbench.report.text import decimal, interval, whole
from recbench.report.words import lead_name, noun, sentences

_MOST_OPEN = 3  # leaderboards
_MOST_CHOICES = 20
_NOISE = (
    "The noise floor is the SRC between two seeds of one protocol, and across is the SRC between "
    "different seeds of the two protocols. The verdict depends on neither."
)
_VERDICTS = {
    BEYOND: "a test rejects that one order of the models fits both sides",
    BEYOND_SEEDS: "the order changes by more than seeds explain, but other users might not show it",
    WITHIN: "the test found no change, which does not show that there is none",
    UNTESTED: "there was too little to test, or neither side is the usual choice",
}


def leaderboards(analysis: Analysis) -> Section:
    grid = analysis.grid
    by_protocol = protocol_columns(grid, analysis.conditions)
    by_metric = metric_columns(grid, analysis.references)
    tables = [
        standings_table(analysis, data, f"standings-{place}" if place > 1 else "standings")
        for place, (data, conditions) in enumerate(analysis.data_sets.items(), 1)
        if len(by_protocol) > 1 and len(conditions) > 1
    ]
    if len(analysis.conditions) > 1 or not by_metric:
        tables += [
            board_table(analysis, c, f"leaderboard-{n}") for n, c in enumerate(by_protocol, 1)
        ]
    tables += [board_table(analysis, c, f"metrics-{n}") for n, c in enumerate(by_metric, 1)]
    tables[_MOST_OPEN:] = [replace(table, folded=True) for table in tables[_MOST_OPEN:]]
    return Section("leaderboards", "All leaderboards", tables=tables)


def ranks(analysis: Analysis) -> Section:
    return Section("ranks", "Ranks across protocols", charts=rank_charts(analysis))


def effects(analysis: Analysis) -> Section:
    intro = (
        "Each row compares protocols that differ in one choice alone. SRC is the rank correlation "
        "of their two leaderboards: 1 is the same order, 0 unrelated, and -1 the reverse. OR@k is "
        "the share of the top k models that both have."
    )
    tables = [effects_table(analysis)]
    if analysis.effects.by_data["data"].nunique() > 1:
        tables.insert(0, effects_by_data_table(analysis))
    if 1 < analysis.effects.choice_count <= _MOST_CHOICES:
        tables.append(choices_table(analysis))
    tables.append(_swaps_table(analysis))
    own_axes = [axis for axis in analysis.grid.varying if axis not in AXES or axis == "refit"]
    charts = effects_chart(analysis) + [c for axis in own_axes for c in heatmaps(analysis, axis)]
    return Section("effects", "What moves the ranking", intro, charts=charts, tables=tables)


def effects_table(analysis: Analysis) -> Table:
    title = "Each choice" + ", averaged over the data sets" * (len(analysis.data_sets) > 1)
    return noise_table(
        analysis, "effects", title, analysis.effects.by_axis, [("choice", "axis", noun)]
    )


def effects_by_data_table(analysis: Analysis) -> Table:
    frame = pd.concat(analysis.effects.within.values())
    columns: list[Column] = [*data_column(analysis), ("choice", "axis", noun)]
    return noise_table(analysis, "effects-by-data", "Each choice on each data set", frame, columns)


def choices_table(analysis: Analysis) -> Table:
    columns: list[Column] = [*data_column(analysis), ("one", "a", str), ("other", "b", str)]
    if analysis.effects.choices["axis"].nunique() > 1:
        columns.insert(0, ("choice", "axis", noun))
    frame = analysis.effects.choices
    names = {
        side: [label_name(analysis.grid, *pair) for pair in frame[["axis", side]].to_numpy()]
        for side in "ab"
    }
    return noise_table(
        analysis, "choices", "Every two alternatives", frame.assign(**names), columns
    )


def data_column(analysis: Analysis) -> list[Column]:
    return (
        [("data", "data", label_column(analysis.grid, "data"))]
        if len(analysis.data_sets) > 1
        else []
    )


def verdict_caption(frame: pd.DataFrame) -> str:
    """Explain the verdicts that a table shows."""
    shown = set(frame["verdict"]) & set(_VERDICTS)
    meanings = [
        f"{name.capitalize()}: {text}." for name, text in _VERDICTS.items() if name in shown
    ]
    return sentences(*meanings)


def _swaps_table(analysis: Analysis) -> Table:
    grid, rows = analysis.grid, []
    for swap in analysis.effects.swaps.itertuples():
        held = [axis for axis in grid.varying if axis != swap.axis]
        sides = (heading(grid, at, [swap.axis]) for at in (swap.ahead, swap.behind))
        texts = [named(grid, swap.model), named(grid, swap.rival), *sides]
        rows.append([Cell(t) for t in (*texts, heading(grid, swap.ahead, held) if held else "")])
    caption = (
        "The clearest reversals in the comparisons whose order differs significantly, one for "
        "each pair of models. The test weighs a comparison's reversals together, so one of them "
        "alone may still be undecided under Head to head."
    )
    header = ["this model", "is ahead of", "with", "and behind it with", "other choices"]
    return Table("swaps", "Models that change places", caption, header, rows, words=range(5))


def noise_table(
    analysis: Analysis, name: str, title: str, frame: pd.DataFrame, keys: list[Column]
) -> Table:
    measured, has_intervals = frame["floor"].notna().any(), frame["src_low"].notna().any()
    columns: list[Column] = [
        *keys,
        *([("order", "verdict", str)] if (frame["verdict"] != UNMEASURED).any() else []),
        (
            "gaps",
            "gaps_p",
            lambda p: "change" if p < ALPHA else "may be noise" if p >= ALPHA else "",
        ),
        *([("pairs", "pairs", whole)] if (frame["pairs"] > 1).any() else []),
        ("SRC", "src", lambda value: decimal(value, "undefined")),
        *(
            [("its 95%\ninterval", "ends", lambda two: interval(two[0], two[1], decimal))]
            if has_intervals
            else []
        ),
        *agreement_columns(analysis.effects.compared_models)[1:],
        ("noise\nfloor", "floor", lambda value: decimal(value, UNMEASURED)),
        ("across", "across", decimal),
    ]
    is_mean = "data" not in frame and "data" in analysis.grid.varying
    caption = sentences(
        f"Rankings by {lead_name(analysis)}.",
        "Each data set counts once, and a change on one is enough for a verdict."
        if is_mean
        else "",
        f"The metric row compares every two {axis_noun(analysis, METRIC)}s."
        if "axis" in frame and (frame["axis"] == METRIC).any()
        else "",
        verdict_caption(frame),
        "The gaps change where one side's are not the other's times a factor."
        if frame["gaps_p"].notna().any()
        else "",
        _NOISE if measured else "",
    )
    ends = list(zip(frame["src_low"], frame["src_high"], strict=True))
    return from_frame(name, title, caption, frame.assign(ends=ends), columns)


def missing(analysis: Analysis) -> Section:
    frame = left_out(analysis.grid)
    caption = "What is missing here takes part in no comparison."
    table = from_frame(
        "", "Failed runs and missing scores", caption, frame, [(c, c, str) for c in frame]
    )
    return Section("left-out", "Left out", tables=[table])
