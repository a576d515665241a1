"""The sections that any runs have: head to head, leaderboards, and the effect of each axis."""

import pandas as pd

from recbench.consistency.analysis import Analysis
from recbench.consistency.cautions import left_out
from recbench.consistency.effects import UNMEASURED, axis_effects
from recbench.consistency.names import AXES, METRIC
from recbench.report import verdicts
from recbench.report.agreement_charts import effects_chart, heatmaps
from recbench.report.boards import board_table, standings_table
from recbench.report.findings import metric_axis
from recbench.report.rank_charts import rank_charts
from recbench.report.section import Section
from recbench.report.table import Column, Table, agreement_columns, from_frame
from recbench.report.text import decimal, whole

_MOST_OPEN = 3  # leaderboards
_NOISE = (
    "The noise floor is the mean SRC between different replicates of one condition, and across is "
    "the same between the two conditions. Read those two against each other: SRC compares means "
    "over replicates, which are steadier."
)


def head_to_head(analysis: Analysis) -> Section:
    tables = [verdicts.claims_summary(analysis.claims)] if analysis.claims else []
    tables += [verdicts.wins_table(analysis)] if len(analysis.rivals) > 2 else []
    return Section("head-to-head", "Head to head", tables=tables)


def leaderboards(analysis: Analysis) -> Section:
    many = len(analysis.boards) > _MOST_OPEN
    tables = [standings_table(analysis)] if len(analysis.boards) > 1 else []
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
        "An axis' effect compares conditions that differ in that axis alone. SRC is the rank "
        "correlation of their two leaderboards: 1 is the same order, 0 unrelated, and -1 the "
        "reverse. OR@k is the share of the top k that both have."
    )
    tables = [effects_table(analysis)]
    by_data = analysis.effects_by_data
    if by_data["data"].nunique() > 1:
        columns: list[Column] = [("axis", "axis", str), ("data", "data", str)]
        tables.append(noise_table(analysis, "effects-by-data", "Per data set", by_data, columns))
    if len(analysis.leading[analysis.leading["axis"] != METRIC].drop_duplicates(["a", "b"])) <= 20:
        tables.append(choices_table(analysis))
    own_axes = [axis for axis in analysis.grid.varying if axis not in AXES[:-1]]
    charts = effects_chart(analysis) + [c for axis in own_axes for c in heatmaps(analysis, axis)]
    return Section("effects", "What moves the ranking", intro, charts=charts, tables=tables)


def effects_table(analysis: Analysis) -> Table:
    title = "Axes, from the one that moves the ranking most"
    return noise_table(analysis, "effects", title, analysis.effects, [("axis", "axis", str)])


def choices_table(analysis: Analysis) -> Table:
    pairs = analysis.leading[analysis.leading["axis"] != METRIC]
    frame = axis_effects(analysis.grid, pairs, ["axis", "a", "b"])
    columns: list[Column] = [("axis", "axis", str), ("a", "a", str), ("b", "b", str)]
    return noise_table(analysis, "choices", "Every two choices", frame, columns)


def noise_table(
    analysis: Analysis, name: str, title: str, frame: pd.DataFrame, keys: list[Column]
) -> Table:
    measured = frame["floor"].notna().any()
    columns: list[Column] = [
        *keys,
        *([("pairs", "pairs", whole)] if (frame["pairs"] > 1).any() else []),
        ("SRC", "shown_src", lambda value: value),
        *agreement_columns(analysis.compared_models)[1:],
        ("noise\nfloor", "shown_floor", lambda value: value),
        ("across", "across", decimal),
        *([("verdict", "verdict", str)] if measured else []),
    ]
    shown = frame.assign(
        shown_src=[decimal(value, "undefined") for value in frame["src"]],
        shown_floor=[decimal(value, UNMEASURED) for value in frame["floor"]],
    )
    sentences = [f"Rankings by {analysis.lead}."]
    if "data" not in frame and "data" in analysis.grid.varying:
        sentences.append("Averaged within each data set, and then over them.")
    if "axis" in frame and (frame["axis"] == METRIC).any():
        sentences.append(f"The metric axis compares every two {metric_axis(analysis)}s.")
    caption = " ".join([*sentences, _NOISE] if measured else sentences)
    return from_frame(name, title, caption, shown, columns)


def missing(analysis: Analysis) -> Section:
    frame = left_out(analysis.grid)
    caption = "These cells take part in no comparison."
    table = from_frame("", "Failed and missing cells", caption, frame, [(c, c, str) for c in frame])
    return Section("left-out", "Left out", tables=[table])
