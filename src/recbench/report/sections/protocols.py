"""A section for each choice that the runs vary: metric, sampling, split, filter and data."""

from dataclasses import replace

import pandas as pd

from recbench.axes import METRIC, PARTS_AXES
from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.effects import UNMEASURED
from recbench.consistency.stats.pairs import average
from recbench.consistency.studies.filtering import data_traits
from recbench.consistency.studies.metrics import ALIKE, groups_by_data
from recbench.consistency.studies.sampling import sampled_against_full
from recbench.consistency.studies.splitting import (
    CUT,
    ORDER,
    TIMELINE,
    order_against_cut,
    order_and_cut,
    split_traits,
)
from recbench.metric import family
from recbench.phrases import counted, listed
from recbench.report.agreement_charts import heatmaps, sampling_charts
from recbench.report.changes import CHANGED, outcome_of
from recbench.report.paper_names import label_column, label_phrase
from recbench.report.section import Finding, Section
from recbench.report.sections.overview import data_column, noise_table, verdict_caption
from recbench.report.table import Cell, Column, Table, agreement_columns, from_frame
from recbench.report.text import decimal, density, percent, score, span, whole
from recbench.report.words import MOST_NAMED, data_named, lead_name, on_data, sentences

_TRAITS: list[Column] = [
    ("users", "users", whole),
    ("items", "items", whole),
    ("interactions", "interactions", whole),
    ("density", "density", density),
    ("user\nGini", "user_gini", decimal),
    ("item\nGini", "item_gini", decimal),
]
_CHANGES = {
    ORDER: "splitting by time instead of at random",
    CUT: "holding out one item instead of a share",
    TIMELINE: "using one timeline for all users",
}
_GINI = (
    "Gini is 0 where all users, or all items, are equally active, and nears 1 as a few dominate."
)


def metrics(analysis: Analysis) -> Section | None:
    found = groups_by_data(analysis.pairs, analysis.lead)
    by_data = {data: groups for data, groups in found.items() if groups}
    if len(analysis.order) < 3 or not by_data:
        return None
    several, name = len(analysis.data_sets) > 1, label_column(analysis.grid, METRIC)
    rows, findings = [], []
    for data, groups in by_data.items():
        for group in groups:
            members, least = ", ".join(map(name, group.metrics)), decimal(group.least_src)
            cells = [Cell(name(group.report), bold=True), Cell(members), Cell(least)]
            rows.append([Cell(data_named(analysis, [data]))] * several + cells)
        count = sum(len(group.metrics) for group in groups)
        headline = f"the {count} metrics form {counted(len(groups), 'group')}."
        text = (
            "Those of a group ranked the models alike in these runs, so "
            f"{listed([name(group.report) for group in groups], 8)} can stand for them."
        )
        findings.append(Finding("metrics", on_data(analysis, data, headline), text))
    caption = (
        f"Any two metrics of a group have a mean SRC of {ALIKE} or more. The groups describe these "
        "runs, and were not tested."
    )
    header = ["data"] * several + ["report", "stands for", "least SRC"]
    words = range(len(header) - 1)
    table = Table("metric-groups", "Metrics that rank alike", caption, header, rows, words=words)
    return Section("metrics", "Metrics", "", findings, heatmaps(analysis, METRIC), [table])


def sampling(analysis: Analysis) -> Section | None:
    if "sampling" not in analysis.varying_within:
        return None
    sampled = sampled_against_full(analysis.grid, analysis.effects.pairs)
    columns: list[Column] = [
        *data_column(analysis),
        ("sampling", "sampling", label_column(analysis.grid, "sampling")),
        *_verdict_column(sampled),
        *agreement_columns(analysis.effects.compared_models),
        ("error", "error", percent),
        ("negatives\ndrawn", "drawn_share", percent),
    ]
    caption = sentences(
        f"By {lead_name(analysis)}. The error is |sampled - full| / full, averaged over the "
        "models.",
        "The last column is the mean share of a user's negatives that was drawn."
        * bool(sampled["drawn_share"].notna().any()),
        verdict_caption(sampled),
    )
    table = from_frame("sampling", "Sampled against full ranking", caption, sampled, columns)
    charts = sampling_charts(analysis, sampled) or heatmaps(analysis, "sampling")
    measured = sampled.dropna(subset=["src", "error"]).groupby("data", sort=False)
    findings = [_sampling_finding(analysis, data, part) for data, part in measured]
    tables = [replace(table, folded=bool(charts))]
    return Section("sampling", "Sampling", "", findings, charts, tables, len(findings) > MOST_NAMED)


def _verdict_column(frame: pd.DataFrame) -> list[Column]:
    shown = (frame["verdict"].dropna() != UNMEASURED).any()
    return [("change\nof order", "verdict", str)] if shown else []


def _sampling_finding(analysis: Analysis, data: str, sampled: pd.DataFrame) -> Finding:
    plain = sampled[sampled["correction"] == "none"]
    plain = sampled if plain.empty else plain
    errors = span(percent(plain["error"].min()), percent(plain["error"].max()))
    phrases = []
    usual = plain[plain["per"] == plain["per"].min()]  # per item, where there is such a run
    for distribution, line in usual.groupby("distribution", sort=False):
        ends = line.iloc[[0, -1]].drop_duplicates("negatives")
        steps = [f"{decimal(end.src)} with {end.negatives:,}" for end in ends.itertuples()]
        phrases.append(f"{' and '.join(steps)} {distribution} negatives")
    text = [f"Its ranking correlates with the full one at {'; '.join(phrases)}."]
    keys = ["distribution", "per", "negatives"]
    corrected = sampled[~sampled["sampling"].isin(plain["sampling"])]
    twins = corrected.merge(plain, on=keys, suffixes=("", "_plain"))
    twins = twins[twins["distribution"] == "uniform"]
    for correction, both in twins.groupby("correction", sort=False):
        mean = both.mean(numeric_only=True)
        text.append(
            f"With uniform draws, the {correction} correction takes the mean error from "
            f"{percent(mean.error_plain)} to {percent(mean.error)}, and the correlation from "
            f"{decimal(mean.src_plain)} to {decimal(mean.src)}."
        )
    if changed := sampled.loc[sampled["verdict"].isin(CHANGED), "sampling"].tolist():
        places = [label_phrase(analysis.grid, "sampling", label) for label in changed]
        text.append(f"The order differs significantly {listed(places, 2, '; ')}.")
    headline = on_data(analysis, data, f"sampled {lead_name(analysis)} is off by {errors}.")
    return Finding("sampling", headline, sentences(*text))


def splits(analysis: Analysis) -> Section | None:
    if "split" not in analysis.varying_within:
        return None
    halves = order_against_cut(analysis.grid, analysis.effects.pairs)
    traits = split_traits(analysis.grid)
    keys: list[Column] = [*data_column(analysis), ("change", "change", str)]
    tables = [noise_table(analysis, "split-halves", "Order against cut", halves, keys)]
    early = [name for name in traits if family(name) in ("invalid", "unreleased")]
    if early or "test_users" in traits:
        columns: list[Column] = [
            *(
                (axis, axis, label_column(analysis.grid, axis))
                for axis in PARTS_AXES
                if traits[axis].nunique() > 1
            ),
            ("users\nevaluated", "test_users", whole),
            ("users with\nno train", "users_without_train", whole),
            ("cuts inside\na tie", "tied_cut_share", percent),
            *((name, name, score) for name in early),
        ]
        caption = "Means over the runs."
        if early:
            caption += (
                " Invalid and unreleased count the listed items that first appear at or after the "
                "user's last interaction: by the times in train, and by those in all parts."
            )
        tables.append(from_frame("splits", "What each split evaluates", caption, traits, columns))
    findings = [
        _split_finding(analysis, data, part, traits[traits["data"] == data], early)
        for data, part in halves.dropna(subset="src").groupby("data", sort=False)
    ]
    return Section("splits", "Splits", "", findings, heatmaps(analysis, "split"), tables)


def _split_finding(
    analysis: Analysis, data: str, halves: pd.DataFrame, traits: pd.DataFrame, early: list[str]
) -> Finding:
    """Which half matters more was not tested, so each is told by itself."""
    first, *rest = (
        f"{_CHANGES[half.change]} {outcome_of(half)} (rank correlation {decimal(half.src)})."
        for half in sorted(halves.itertuples(), key=lambda half: half.verdict not in CHANGED)
    )
    text = [sentence.capitalize() for sentence in rest]
    for name in {family(name): name for name in early}.values():
        orders = [(order_and_cut(label) or [""])[0] for label in traits["split"]]
        means = (
            traits.assign(order=orders).groupby("order")[name].mean().reindex(["random", "time"])
        )
        if means.notna().all():
            text.append(
                f"The mean {name} is {score(means['random'])} in random order and "
                f"{score(means['time'])} in time order."
            )
    return Finding("splits", on_data(analysis, data, first), sentences(*text))


def filters(analysis: Analysis) -> Section | None:
    if "filter" not in analysis.varying_within:
        return None
    traits = data_traits(analysis.grid, analysis.effects.pairs)
    columns: list[Column] = [
        *_data_and_filter(analysis),
        *_verdict_column(traits),
        *_TRAITS,
        *agreement_columns(analysis.effects.compared_models),
    ]
    columns.append(("noise\nfloor", "floor", decimal))
    caption = sentences(
        f"Agreement by {lead_name(analysis)} with each data set's usual filter.",
        _GINI * bool(traits["user_gini"].notna().any()),
        verdict_caption(traits),
    )
    shown = traits.assign(verdict=traits["verdict"].fillna(""))
    table = from_frame("filters", "Each filter's effect", caption, shown, columns)
    findings, name = [], label_column(analysis.grid, "filter")
    for data, part in traits.dropna(subset="src").groupby("data", sort=False):
        first, *rest = (
            f"going from {name(row.against)} to {name(row.filter)} {outcome_of(row)} "
            f"(rank correlation {decimal(row.src)})."
            for row in part.sort_values("src", kind="stable").itertuples()
        )
        text = " ".join(f"G{sentence[1:]}" for sentence in rest)
        findings.append(Finding("filters", on_data(analysis, data, first), text))
    return Section("filters", "Filters", "", findings, heatmaps(analysis, "filter"), [table])


def _data_and_filter(analysis: Analysis) -> list[Column]:
    return [(axis, axis, label_column(analysis.grid, axis)) for axis in ("data", "filter")]


def data_sets(analysis: Analysis) -> Section | None:
    if "data" not in analysis.grid.varying:
        return None
    grid, traits = analysis.grid, data_traits(analysis.grid, analysis.effects.pairs)
    pairs = analysis.effects.pairs[analysis.effects.pairs["axis"] == "data"]
    means = average(pairs, ["a", "b"], ["src"]).dropna().sort_values("src", kind="stable")
    used = {(grid.labels_at("data")[c], grid.labels_at("filter")[c]) for c in analysis.references}
    traits = traits[[key in used for key in zip(traits["data"], traits["filter"], strict=True)]]
    with_others = means.melt("src", value_name="data").groupby("data")["src"].mean()
    traits = traits.assign(others=traits["data"].map(with_others))
    columns: list[Column] = [*_data_and_filter(analysis), *_TRAITS]
    columns.append(("SRC with\nthe others", "others", decimal))
    caption = f"Rankings by {lead_name(analysis)}." + f" {_GINI}" * bool(
        traits["user_gini"].notna().any()
    )
    table = from_frame("data-sets", "The data sets", caption, traits, columns)
    tables = [table] if len(table.header) > len(table.words) else []  # it holds a number
    findings = []
    if not means.empty:
        ends = means.iloc[[0, -1]].drop_duplicates(["a", "b"])
        phrases = [
            f"{decimal(src)} between {data_named(analysis, (a, b))}"
            for a, b, src in ends.to_numpy()
        ]
        findings = [Finding("data", f"The rankings correlate at {', and at '.join(phrases)}.", "")]
    return Section("data", "Data sets", "", findings, heatmaps(analysis, "data"), tables)
