"""The manual's tables of what the tracked studies found."""

from typing import Any

import across_data
import pandas as pd
import yaml
from across_data import STUDIES, Estimate, answers

from recbench.report.paper_names import data_name, metric_name, model_name

# The choices that the findings compare: a study, its question, and the words for that.
CHOICES = {
    "sampling": [
        ("suite", "uni100", "100 uniform negatives"),
        ("suite", "amended", "the same, amended"),
        ("suite", "uni1000", "1,000 uniform negatives"),
        ("suite", "pop100", "100 popular negatives"),
    ],
    "splitting": [
        ("suite", "order_rs", "the ordering, with a cut by ratio"),
        ("suite", "order_ls", "the ordering, with one item left out"),
        ("suite", "cut_ro", "the cut, in a random order"),
        ("suite", "cut_to", "the cut, in time order"),
    ],
    "metrics": [
        ("suite", "map", "MAP"),
        ("suite", "mrr", "MRR"),
        ("suite", "recall", "Recall"),
        ("suite", "deep", "NDCG@100"),
        ("suite", "auc", "AUC"),
        ("suite", "novelty", "Novelty"),
        ("suite", "coverage", "Coverage"),
    ],
    "filtering": [("filtering", "core10", "the 10-core, against the 5-core")],
    "beyond": [
        ("suite", "items", "rare items, against popular ones"),
        ("cold", "cold", "cold items, against known ones"),
        ("repeats", "keep", "repeats as targets, against new items alone"),
        ("suite", "activity", "the most active users, against the least"),
        ("users", "heldout", "held-out users, against known ones"),
        ("targets", "last", "the last target in time, against all"),
        ("ties", "file", "equal times in the file's order, against a seeded one"),
        ("tuning", "untuned", "the defaults, against a search"),
        ("refit", "refit", "a refit on train plus validation, against none"),
    ],
}


def _scores(study: str) -> pd.DataFrame:
    return pd.read_csv(STUDIES / study / "results.csv", dtype={"refit": str})


def _with_interval(found: Estimate, style: str = "z.2f") -> str:
    return f"{found.value:{style}} [{found.low:{style}}, {found.high:{style}}]"


def _conclusion(claim: dict[str, Any]) -> list[object]:
    found = across_data.estimate(answers(claim.get("study", "suite")), claim)
    style = {"gain": "+z.1%", "gap": "z.3f"}.get(claim.get("measure", ""), "z.2f")
    side = "above" if "above" in claim else "below"
    bound = f"{claim[side]:{'.0%' if style.endswith('%') else 'g'}}"
    verdict = across_data.verdict(found, claim)
    figure = f"{claim['figure']}, {side} {bound}"
    return [claim["says"], figure, _with_interval(found, style), found.data_sets, f"**{verdict}**"]


def conclusions(topic: str) -> pd.DataFrame:
    claims = yaml.safe_load((STUDIES / "conclusions.yaml").read_text())[topic]
    columns = ["the paper's answer", "read as", "ours", "data sets", "verdict"]
    return pd.DataFrame(map(_conclusion, claims), columns=columns)


def choices(topic: str) -> pd.DataFrame:
    table = []
    for study, question, words in CHOICES[topic]:
        rows, found = across_data.agreement_on(study, question)
        enough = found.data_sets >= across_data.FEWEST_SETS
        src = _with_interval(found) if enough else f"{found.value:.2f}"
        table.append([words, src, f"{across_data.changed(rows).sum()} of {len(rows)}"])
    return pd.DataFrame(table, columns=["choice", "mean SRC", "data sets with another order"])


def leaderboards(*picks: str) -> pd.DataFrame:
    """A pick is a study, the axis that gives its columns, and any conditions, joined by colons."""
    columns = {}
    for study, axis, *where in (pick.split(":") for pick in picks):
        scores = _scores(study)
        for key, value in (word.split("=", 1) for word in where):
            scores = scores[scores[key] == value]
        means = scores.pivot_table("ndcg@10", "model", axis).rename(index=model_name)
        for label, column in means.sort_values(means.columns[0], ascending=False).items():
            text = column.map("{:.4f}".format, na_action="ignore")
            title = f"{data_name(scores['data'].iloc[0])}, `{label}`"
            columns[title] = text.mask(column == column.max(), "**" + text + "**")
    return pd.concat(columns, axis="columns").rename_axis("model").reset_index()


def published() -> pd.DataFrame:
    """Where a model has several runs, multirun/published.csv names the one by its protocol."""
    ours = pd.concat([_scores(study) for study in ("published", "long", "histories")])
    protocols = ours["split"] + " " + ours["stopping"] + " " + ours["refit"].fillna("false")
    rows = []
    for row in pd.read_csv(STUDIES / "published.csv").itertuples():
        same = (ours["data"] == row.data) & (ours["model"].str.partition("[")[0] == row.model)
        found = ours.loc[same & protocols.str.fullmatch(str(row.protocol)), row.metric]
        score = gap = "not run"
        if not pd.isna(row.command):
            score, gap = f"{found.item():.4f}", f"{found.item() / row.score - 1:+z.1%}"
        names = (
            data_name(row.data.partition("[")[0]),
            model_name(row.model) + ("" if pd.isna(row.setting) else f", {row.setting}"),
            metric_name(row.metric),
        )
        command = (
            "" if pd.isna(row.command) else f"[{row.command}](../multirun/{row.command}/run.sh)"
        )
        rows.append([*names, score, f"{row.score:.4f}", gap, row.source, command])
    columns = ["data", "model", "metric", "ours", "published", "gap", "published by", "command"]
    return pd.DataFrame(rows, columns=columns)


TABLES = {make.__name__: make for make in (conclusions, choices, leaderboards, published)}
