"""The sections that any runs have: leaderboards, ranks, and the effect of each axis."""

from dataclasses import replace

import pandas as pd

from recbench.axes import AXES, METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.limitations import left_out
from recbench.consistency.stats.effects import BEYOND, THESE_FITS, UNMEASURED, WITHIN
from recbench.report.agreement_charts import effects_chart, heatmaps
from recbench.report.boards import board_table, standings_table
from recbench.report.changes import axis_noun
from recbench.report.rank_charts import rank_charts
from recbench.report.section import Section
from recbench.report.table import Column, Table, agreement_columns, from_frame
from recbench.report.text import decimal, whole
from recbench.report.words import rests_on

_MOST_OPEN = 3  # leaderboards
_MOST_CHOICES = 20
_NOISE = (
    "The noise floor is the SRC between two seeds of one protocol, and across is the SRC between "
    "different seeds of the two protocols. The verdict depends on neither."
)
_VERDICTS = {
    BEYOND: "a test rejects that one order of the models fits both sides",
    THESE_FITS: "single fits change places, and other seeds may not",
    WITHIN: "the test found no change, which does not show that there is none",
}


def leaderboards(analysis: Analysis) -> Section:
    many = len(analysis.boards) > _MOST_OPEN
    tables = [
        replace(standings_table(analysis, data), folded=place >= _MOST_OPEN)
        for place, (data, conditions) in enumerate(analysis.data_sets.items())
        if len(analysis.boards) > 1 and len(conditions) > 1
    ]
    if len(analysis.conditions) > 1 or not analysis.metric_boards:
        for number, board in enumerate(analysis.boards, start=1):
            folded = many and analysis.references[0] not in board.conditions
            tables.append(board_table(analysis, board, f"leaderboard-{number}", folded))
    for number, board in enumerate(analysis.metric_boards, start=1):
        folded = len(analysis.conditions) > 1
        tables.append(board_table(analysis, board, f"metrics-{number}", folded))
    return Section("leaderboards", "Leaderboards", tables=sorted(tables, key=lambda t: t.folded))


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
        analysis, "effects", title, analysis.effects.by_axis, [("choice", "axis", str)]
    )


def effects_by_data_table(analysis: Analysis) -> Table:
    frame = pd.concat(analysis.effects.within.values())
    columns: list[Column] = [("data", "data", str), ("choice", "axis", str)]
    return noise_table(analysis, "effects-by-data", "Each choice on each data set", frame, columns)


def choices_table(analysis: Analysis) -> Table:
    columns: list[Column] = [*data_column(analysis), ("one", "a", str), ("other", "b", str)]
    if analysis.effects.choices["axis"].nunique() > 1:
        columns.insert(0, ("choice", "axis", str))
    return noise_table(
        analysis, "choices", "Every two alternatives", analysis.effects.choices, columns
    )


def data_column(analysis: Analysis) -> list[Column]:
    return [("data", "data", str)] if len(analysis.data_sets) > 1 else []


def verdict_caption(frame: pd.DataFrame) -> str:
    """Explain the verdicts that a table shows."""
    shown = set(frame["verdict"]) & set(_VERDICTS)
    meanings = [
        f"{name.capitalize()}: {text}." for name, text in _VERDICTS.items() if name in shown
    ]
    bases = frame.loc[frame["verdict"].isin(shown), "basis"]
    return " ".join(filter(None, [*meanings, rests_on(bases)]))


def _swaps_table(analysis: Analysis) -> Table:
    columns: list[Column] = [
        *data_column(analysis),
        ("this model", "model", str),
        ("is ahead of", "rival", str),
        ("with", "ahead", str),
        ("and behind it with", "behind", str),
        ("other choices", "held", str),
        ("rests on", "basis", str),
    ]
    caption = (
        "The clearest reversals in the comparisons whose order differs significantly, one for "
        "each pair of models. The test weighs a comparison's reversals together, so one of them "
        "alone may still be undecided under Head to head."
    )
    return from_frame(
        "swaps", "Models that change places", caption, analysis.effects.swaps, columns
    )


def noise_table(
    analysis: Analysis, name: str, title: str, frame: pd.DataFrame, keys: list[Column]
) -> Table:
    measured = frame["floor"].notna().any()
    columns: list[Column] = [
        *keys,
        *([("verdict", "verdict", str)] if (frame["verdict"] != UNMEASURED).any() else []),
        *([("pairs", "pairs", whole)] if (frame["pairs"] > 1).any() else []),
        ("SRC", "shown_src", lambda value: value),
        *agreement_columns(analysis.effects.compared_models)[1:],
        ("noise\nfloor", "shown_floor", lambda value: value),
        ("across", "across", decimal),
    ]
    shown = frame.assign(
        shown_src=[decimal(value, "undefined") for value in frame["src"]],
        shown_floor=[decimal(value, UNMEASURED) for value in frame["floor"]],
    )
    sentences = [f"Rankings by {analysis.lead}."]
    if "data" not in frame and "data" in analysis.grid.varying:
        sentences.append("Each data set counts once, and a change on one is enough for a verdict.")
    if "axis" in frame and (frame["axis"] == METRIC).any():
        sentences.append(f"The metric row compares every two {axis_noun(analysis, METRIC)}s.")
    caption = " ".join(filter(None, [*sentences, verdict_caption(frame), _NOISE * bool(measured)]))
    return from_frame(name, title, caption, shown, columns)


def missing(analysis: Analysis) -> Section:
    frame = left_out(analysis.grid)
    caption = "What is missing here takes part in no comparison."
    table = from_frame(
        "", "Failed runs and missing scores", caption, frame, [(c, c, str) for c in frame]
    )
    return Section("left-out", "Left out", tables=[table])
