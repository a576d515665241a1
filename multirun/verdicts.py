"""Keep a study's scores, and answer its questions, in two files that are small enough for git.

    python multirun/verdicts.py multirun/splitting

The tests need the per-user results, which only the run folders have. Under a temporal split all
seeds share their test users, and a test of the scores alone would miss that luck.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from recbench.axes import METRIC, split_label
from recbench.consistency.analysis import Analysis
from recbench.consistency.groups import GROUP, runs_by_group
from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import Runs, gather
from recbench.consistency.load.selection import select
from recbench.consistency.load.sources import read_sources
from recbench.consistency.stats.effects import usual_label
from recbench.consistency.stats.significance import holm
from recbench.runs.csv_text import write_csv

Answer = dict[str, Any]


def order(runs: Runs, metric: str, axis: str, a: str, b: str) -> Iterator[Answer]:
    """The value is Spearman's correlation of the two rankings by mean score."""
    if axis == METRIC:
        scores = runs.frame().set_index(["seed", "model"])[[a, b]]
    else:
        scores = runs.frame().pivot(index=["seed", "model"], columns=axis, values=metric)[[a, b]]
    if (scores := scores.dropna()).empty:
        return
    effects = Analysis(runs, [a, b] if axis == METRIC else [metric]).effects.by_axis
    effect = effects.set_index("axis").loc[axis]
    winners = scores.groupby("model").mean().idxmax()
    yield {
        "value": effect["src"],
        "low": effect["src_low"],
        "high": effect["src_high"],
        "seeds": scores.index.get_level_values("seed").nunique(),
        **effect[["p", "basis", "verdict", "models", "or@3"]],
        "first_a": winners[a],
        "first_b": winners[b],
    }


def claim(runs: Runs, metric: str, model: str, rival: str) -> Iterator[Answer]:
    """The value is the model's mean less the rival's."""
    (outcome,) = Analysis(runs, [metric], [f"{model}>{rival}"]).claims
    gaps = outcome.gaps
    gap, reach = (gaps.score - gaps.rival_score).item(), gaps.half_width().item()
    yield {
        "value": gap,
        "low": gap - reach,
        "high": gap + reach,
        "seeds": outcome.seeds.item(),
        "p": gaps.p.item(),
        "basis": gaps.basis.item(),
        "verdict": outcome.verdicts.item(),
        "rival_score": gaps.rival_score.item(),
    }


def change(runs: Runs, metric: str, axis: str, a: str, b: str) -> Iterator[Answer]:
    """One model under two protocols is tested as two models under one."""
    for model in sorted({row.model for row in runs.rows if metric in row.metrics}):
        sides = {
            side: [row for row in runs.rows if (row.model, row.labels[axis]) == (model, label)]
            for side, label in (("a", a), ("b", b))
        }
        rows = [
            replace(row, model=side, labels=row.labels | {axis: a})
            for side, own in sides.items()
            for row in own
        ]
        (answer,) = claim(replace(runs, rows=rows), metric, *sides)
        if axis == "search":
            answer |= {
                f"trials_{side}": np.mean([row.record.fit.trials for row in own])
                for side, own in sides.items()
            }
        yield answer | {"model": model}


def by_data_set(runs: Runs) -> dict[str, list[Row]]:
    """A data set stays the same one where it keeps its repeats, so those become an axis."""
    found = defaultdict(list)
    for row in runs.rows:
        name, keys = split_label(row.labels["data"])
        labels = {"data": name, "repeats": keys.get("repeats", "first")}
        found[name].append(replace(row, labels=row.labels | labels))
    return found


def narrowed(rows: list[Row], axis: str, a: str, b: str) -> Runs | None:
    """The runs that differ on this axis alone, or None if the data set lacks a side."""
    for other in sorted(rows[0].labels.keys() - {axis}):
        usual = usual_label(other, [row.labels[other] for row in rows], "")
        rows = [row for row in rows if row.labels[other] == usual]
    runs = gather(rows)
    if axis == GROUP:
        runs = runs_by_group(runs, runs.rows)
    if axis in ("", METRIC):
        return runs
    rows = [row for row in runs.rows if row.labels[axis] in (a, b)]
    return replace(runs, rows=rows) if len({row.labels[axis] for row in rows}) == 2 else None


def answer_all(runs: Runs, questions: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    """`holm_p` is corrected over all the answers to one question."""
    answers = []
    for name, question in questions.items():
        metric = question.get("metric", "ndcg@10")
        (ask,) = (ask for ask in (order, claim, change) if ask.__name__ in question)
        *axis, a, b = words = question[ask.__name__]
        asked = {"kind": ask.__name__, "metric": metric, "axis": "".join(axis), "a": a, "b": b}
        for data, rows in by_data_set(select(runs, question.get("where", "").split())).items():
            if chosen := narrowed(rows, asked["axis"], a, b):
                found = ask(chosen, metric, *words)
                answers += [{"question": name, "data": data} | asked | one for one in found]
    table = pd.DataFrame(answers)
    corrected = table.groupby("question")["p"].transform(lambda p: holm(p.to_numpy())[0])
    table.insert(table.columns.get_loc("p") + 1, "holm_p", corrected)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("study", type=Path, help="its folder, which holds runs/")
    study = parser.parse_args().study
    runs = read_sources([study / "runs"])
    write_csv(runs.frame().round(6), study / "results.csv")
    questions = yaml.safe_load(Path(__file__).with_name("questions.yaml").read_text())
    write_csv(answer_all(runs, questions[study.name]).round(6), study / "verdicts.csv")


if __name__ == "__main__":
    main()
