"""A section for each choice that the runs vary: metric, sampling, split, filter and data."""

import pandas as pd

from recbench.consistency.analysis import Analysis
from recbench.consistency.effects import WITHIN
from recbench.consistency.names import METRIC, family
from recbench.consistency.pairs import average
from recbench.consistency.studies.metrics import ALIKE
from recbench.consistency.studies.splitting import CUT, ORDER
from recbench.phrases import counted, listed
from recbench.report.agreement_charts import heatmaps, sampling_chart
from recbench.report.findings import Finding
from recbench.report.overview import noise_table
from recbench.report.section import Section
from recbench.report.table import Cell, Column, Table, agreement_columns, from_frame
from recbench.report.text import decimal, density, percent, score, span, whole

_TRAITS: list[Column] = [
    ("users", "users", whole),
    ("items", "items", whole),
    ("interactions", "interactions", whole),
    ("density", "density", density),
    ("user\nGini", "user_gini", decimal),
    ("item\nGini", "item_gini", decimal),
]
_CLOSE = 0.03  # between two mean SRCs
_GINI = (
    "Gini is 0 where all users, or all items, are equally active, and nears 1 as a few dominate."
)


def metrics(analysis: Analysis) -> Section | None:
    groups = analysis.metric_groups
    if len(analysis.order) < 3 or not groups:
        return None
    rows = [
        [
            Cell(group.report, bold=True),
            Cell(", ".join(group.metrics)),
            Cell(decimal(group.least_src)),
        ]
        for group in groups
    ]
    caption = f"Any two metrics of a group have a mean SRC of {ALIKE} or more."
    header = ["report", "stands for", "least SRC"]
    table = Table("metric-groups", "Metrics that rank alike", caption, header, rows, words=(0, 1))
    count = sum(len(group.metrics) for group in groups)
    finding = Finding(
        "metrics",
        f"The {count} metrics form {counted(len(groups), 'group')}.",
        f"Within a group they rank the models alike, so report "
        f"{listed([group.report for group in groups], 8)}.",
    )
    return Section("metrics", "Metrics", "", [finding], heatmaps(analysis, METRIC), [table])


def sampling(analysis: Analysis) -> Section | None:
    if "sampling" not in analysis.grid.varying:
        return None
    sampled = analysis.sampled
    columns: list[Column] = [
        ("sampling", "sampling", str),
        *agreement_columns(analysis.compared_models),
        ("error", "error", percent),
        ("negatives\ndrawn", "drawn_share", percent),
    ]
    caption = f"By {analysis.lead}. The error is |sampled - full| / full, averaged over the models."
    if sampled["drawn_share"].notna().any():
        caption += " The last column is the mean share of a user's negatives that was drawn."
    table = from_frame("sampling", "Sampled against full ranking", caption, sampled, columns)
    charts = sampling_chart(analysis) or heatmaps(analysis, "sampling")
    return Section("sampling", "Sampling", "", _sampling_findings(analysis), charts, [table])


def _sampling_findings(analysis: Analysis) -> list[Finding]:
    sampled = analysis.sampled.dropna(subset=["src", "error"])
    if sampled.empty:
        return []
    plain = sampled[sampled["correction"] == "none"]
    plain = sampled if plain.empty else plain
    errors = span(percent(plain["error"].min()), percent(plain["error"].max()))
    sentences = []
    usual = plain[plain["per"] == plain["per"].min()]  # per item, where there is such a run
    for distribution, line in usual.groupby("distribution", sort=False):
        ends = line.iloc[[0, -1]].drop_duplicates("negatives")
        steps = [f"{decimal(end.src)} with {end.negatives:,}" for end in ends.itertuples()]
        sentences.append(f"{' and '.join(steps)} {distribution} negatives")
    text = f"Its SRC against full ranking is {'; '.join(sentences)}."
    keys = ["distribution", "per", "negatives"]
    corrected = sampled[~sampled["sampling"].isin(plain["sampling"])]
    twins = corrected.merge(plain, on=keys, suffixes=("", "_plain"))
    for correction, both in twins[twins["distribution"] == "uniform"].groupby(
        "correction", sort=False
    ):
        mean = both.mean(numeric_only=True)
        text += (
            f" The {correction} correction takes uniform's error from "
            f"{percent(mean.error_plain)} to {percent(mean.error)}, "
            f"and SRC from {decimal(mean.src_plain)} to {decimal(mean.src)}."
        )
    return [Finding("sampling", f"Sampled {analysis.lead} is off by {errors}.", text)]


def splits(analysis: Analysis) -> Section | None:
    if "split" not in analysis.grid.varying:
        return None
    halves, traits = analysis.split_halves, analysis.split_traits
    tables = [
        noise_table(
            analysis, "split-halves", "Order against cut", halves, [("change", "change", str)]
        )
    ]
    early = [name for name in traits if family(name) in ("invalid", "unreleased")]
    if early or "test_users" in traits:
        columns: list[Column] = [
            *(
                (axis, axis, str)
                for axis in ("data", "filter", "split")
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
    findings = _split_findings(halves, traits, early)
    return Section("splits", "Splits", "", findings, heatmaps(analysis, "split"), tables)


def _split_findings(halves: pd.DataFrame, traits: pd.DataFrame, early: list[str]) -> list[Finding]:
    src = halves.dropna(subset="src").set_index("change")["src"]
    if ORDER not in src or CUT not in src:
        return []
    order, cut = decimal(src[ORDER]), decimal(src[CUT])
    more = "more than" if src[ORDER] < src[CUT] else "less than"
    more = "about as much as" if abs(src[ORDER] - src[CUT]) < _CLOSE else more
    text = f"SRC is {order} between random and temporal order, and {cut} between the two cuts."
    if (halves["verdict"] == WITHIN).all():
        text += " Both effects may be noise."
    for name in {family(name): name for name in early}.values():
        by_order = traits.assign(order=traits["split"].str[:2]).groupby(["data", "order"])[name]
        means = by_order.mean().unstack().reindex(columns=["ro", "to"]).dropna().mean()
        if means.notna().all():
            text += f" {name} is {score(means['ro'])} at random and {score(means['to'])} by time."
    headline = f"A split's order moves the ranking {more} its cut."
    if src[ORDER] == src[CUT] == 1:
        headline = "Neither a split's order nor its cut moves the ranking."
    return [Finding("splits", headline, text)]


def filters(analysis: Analysis) -> Section | None:
    if "filter" not in analysis.grid.varying:
        return None
    traits = analysis.data_traits
    columns: list[Column] = [("data", "data", str), ("filter", "filter", str), *_TRAITS]
    columns += [*agreement_columns(analysis.compared_models), ("noise\nfloor", "floor", decimal)]
    caption = f"Agreement by {analysis.lead} with each data set's first filter."
    caption += f" {_GINI}" if traits["user_gini"].notna().any() else ""
    table = from_frame("filters", "Each filter's effect", caption, traits, columns)
    findings = []
    if not (moved := traits.dropna(subset="src").sort_values("src", kind="stable")).empty:
        phrases = [
            f"{decimal(row.src)} from {row.against} to {row.filter}"
            + f" on {row.data}" * ("data" in analysis.grid.varying)
            for row in moved.iloc[[0, -1]].drop_duplicates(["data", "filter"]).itertuples()
        ]
        least = moved["src"].min()
        how = "keeps" if least == 1 else "barely moves" if least >= ALIKE else "moves"
        headline = f"Filtering {how} the ranking."
        findings = [Finding("filters", headline, f"SRC is {', and '.join(phrases)}.")]
    return Section("filters", "Filters", "", findings, heatmaps(analysis, "filter"), [table])


def data_sets(analysis: Analysis) -> Section | None:
    if "data" not in analysis.grid.varying:
        return None
    grid, traits = analysis.grid, analysis.data_traits
    pairs = analysis.leading[analysis.leading["axis"] == "data"]
    means = average(pairs, ["a", "b"], ["src"]).dropna().sort_values("src", kind="stable")
    used = {(grid.labels_at("data")[c], grid.labels_at("filter")[c]) for c in analysis.references}
    traits = traits[[key in used for key in zip(traits["data"], traits["filter"], strict=True)]]
    with_others = means.melt("src", value_name="data").groupby("data")["src"].mean()
    traits = traits.assign(others=traits["data"].map(with_others))
    columns: list[Column] = [("data", "data", str), ("filter", "filter", str), *_TRAITS]
    columns.append(("SRC with\nthe others", "others", decimal))
    caption = f"Rankings by {analysis.lead}." + f" {_GINI}" * bool(
        traits["user_gini"].notna().any()
    )
    table = from_frame("data-sets", "The data sets", caption, traits, columns)
    findings = []
    if not means.empty:
        ends = means.iloc[[0, -1]].drop_duplicates(["a", "b"])
        phrases = [f"{decimal(src)} between {a} and {b}" for a, b, src in ends.to_numpy()]
        how = "alike" if means["src"].min() >= ALIKE else "differently"
        headline = f"The data sets rank the models {how}."
        findings = [Finding("data", headline, f"SRC is {', and '.join(phrases)}.")]
    return Section("data", "Data sets", "", findings, heatmaps(analysis, "data"), [table])
