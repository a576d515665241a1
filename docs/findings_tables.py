"""The manual's tables and picture of what the tracked studies found."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recbench.consistency.names import ALPHA
from recbench.report.paper_names import data_name, metric_name, model_name
from recbench.report.render.canvas import COLOURS

STUDIES = Path(__file__).resolve().parents[1] / "multirun"


def _read(study: str, name: str) -> pd.DataFrame:
    text = dict.fromkeys(["a", "b", "where", "note", "refit"], str)
    return pd.read_csv(STUDIES / study / f"{name}.csv", dtype=text)


def _question(row: Any) -> str:
    held = dict(word.split("=", 1) for word in row.where.split())
    model = model_name(held.pop("model", ""))
    held.pop("data", None)
    under = "".join(f", under `{key}={value}`" for key, value in held.items())
    if row.kind == "claim":
        return f"{model_name(row.a)} beats {model_name(row.b)}{under}"
    if row.kind == "change":
        metric = metric_name(row.metric)
        return f"{model}'s {metric} is higher with `{row.axis}={row.a}` than `{row.b}`{under}"
    return f"`{row.a}` and `{row.b}` order the models differently{under}".replace(
        "`false` and `true`", "`refit=false` and `true`"
    )


def _result(row: Any) -> str:
    if row.kind == "order":
        first = " and ".join(map(model_name, dict.fromkeys(row.note.split())))
        ends = "" if pd.isna(row.low) else f" [{row.low:.2f}, {row.high:.2f}]"
        return (
            f"first: {first}"
            if pd.isna(row.value)
            else f"SRC {row.value:.2f}{ends}; first: {first}"
        )
    gap = f"{row.value:+.4f} [{row.low:+.4f}, {row.high:+.4f}] on {row.rival_score:.4f}"
    return f"{gap}; {row.note}" if row.axis == "search" else gap


def _verdict(row: Any) -> str:
    return f"{row.verdict}, but may be chance" if row.p < ALPHA <= row.holm_p else str(row.verdict)


def verdicts(*picks: str) -> pd.DataFrame:
    """A pick is a study, and perhaps which of its questions, as in `metrics:0:10`."""
    parts = []
    for pick in picks:
        study, *ends = pick.split(":")
        rows = slice(*map(int, ends)) if ends else slice(None)
        parts.append(_read(study, "verdicts").iloc[rows])
    cells = [
        [data_name(row.data), _question(row), row.seeds, _result(row), _verdict(row)]
        for row in pd.concat(parts).fillna({"where": ""}).itertuples()
    ]
    return pd.DataFrame(cells, columns=["data", "hypothesis", "seeds", "result", "verdict"])


def _means(study: str, axis: str, *where: str) -> pd.DataFrame:
    scores = _read(study, "results")
    for key, value in (word.split("=", 1) for word in where):
        scores = scores[scores[key] == value]
    means = scores.pivot_table("ndcg@10", "model", axis, sort=False).rename(index=model_name)
    return means.sort_values(means.columns[0], ascending=False)


def leaderboards(*picks: str) -> pd.DataFrame:
    """A pick is a study, the axis that gives its columns, and any conditions, joined by colons."""
    columns = {}
    for study, *rest in (pick.split(":") for pick in picks):
        data = data_name(_read(study, "results")["data"].iloc[0])
        for label, scores in _means(study, *rest).items():
            text = scores.map("{:.4f}".format)
            columns[f"{data}, `{label}`"] = text.mask(scores == scores.max(), "**" + text + "**")
    return pd.DataFrame(columns).rename_axis("model").reset_index()


def published() -> pd.DataFrame:
    """Where a model has several runs, multirun/published.csv names the one by its protocol."""
    ours = pd.concat([_read(study, "results") for study in ("published", "long", "histories")])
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


def draw_ranks(path: Path) -> None:
    """The picture of the README: the order of the models on Amazon Toys, by how they are ranked."""
    scores = _means("toys", "sampling")[["full", "uni100"]]
    ranks = scores.rank(ascending=False)
    figure = Figure(figsize=(6, 2.6), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.75, 1.75), ylim=(len(ranks) + 0.5, 0.4), yticks=[])
    for colour, (model, places) in zip(COLOURS, ranks.iterrows(), strict=True):
        axes.plot([0, 1], places, "o-", color=colour)
        full, sampled = scores.loc[model]
        axes.text(-0.06, places["full"], f"{model}  {full:.4f}", ha="right", va="center")
        axes.text(1.06, places["uni100"], f"{sampled:.4f}  {model}", va="center")
    axes.set_xticks([0, 1], ["all items ranked", "100 sampled negatives"], weight="bold")
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    figure.savefig(path, dpi=110, metadata={"Software": None})


TABLES = {make.__name__: make for make in (verdicts, leaderboards, published)}
