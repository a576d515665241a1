"""Keep a study's scores, and answer its questions, in two files that are small enough for git.

    python multirun/verdicts.py multirun/splitting

The tests need the per-user results, which only the run folders have. Under a temporal split all
seeds share their test users, and a test of the scores alone would miss that luck.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from recbench.axes import METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.groups import GROUP, runs_by_group
from recbench.consistency.load.rows import Runs
from recbench.consistency.load.selection import select
from recbench.consistency.load.sources import read_sources
from recbench.consistency.stats.significance import holm
from recbench.runs.csv_text import write_csv

Answer = dict[str, Any]


def order(runs: Runs, metric: str, axis: str, a: str, b: str) -> Answer:
    """The value is Spearman's correlation of the two rankings by mean score."""
    if axis == GROUP:
        runs = runs_by_group(runs, runs.rows)
    if axis == METRIC:
        scores = runs.frame().set_index(["seed", "model"])[[a, b]]
    else:
        runs = replace(runs, rows=[row for row in runs.rows if row.labels[axis] in (a, b)])
        scores = runs.frame().pivot(index=["seed", "model"], columns=axis, values=metric)[[a, b]]
    effects = Analysis(runs, [a, b] if axis == METRIC else [metric]).effects.by_axis
    effect = effects.set_index("axis").loc[axis]
    return {
        "value": effect["src"],
        "low": effect["src_low"],
        "high": effect["src_high"],
        "seeds": scores.index.get_level_values("seed").nunique(),
        "p": effect["p"],
        "basis": effect["basis"],
        "note": " ".join(scores.groupby("model").mean().idxmax()),  # the two winners
        "verdict": effect["verdict"],
    }


def claim(runs: Runs, metric: str, model: str, rival: str) -> Answer:
    """The value is the model's mean less the rival's."""
    (outcome,) = Analysis(runs, [metric], [f"{model}>{rival}"]).claims
    gaps = outcome.gaps
    gap, reach = (gaps.score - gaps.rival_score).item(), gaps.half_width().item()
    return {
        "value": gap,
        "low": gap - reach,
        "high": gap + reach,
        "seeds": outcome.seeds.item(),
        "p": gaps.p.item(),
        "basis": gaps.basis.item(),
        "rival_score": gaps.rival_score.item(),
        "verdict": outcome.verdicts.item(),
    }


def change(runs: Runs, metric: str, axis: str, a: str, b: str) -> Answer:
    """One model under two protocols is tested as two models under one."""
    sides = [[row for row in runs.rows if row.labels[axis] == label] for label in (a, b)]
    rows = [
        replace(row, model=label, labels=row.labels | {axis: a})
        for label, side in zip((a, b), sides, strict=True)
        for row in side
    ]
    answer = claim(replace(runs, rows=rows), metric, a, b)
    if axis == "search":
        trials = [np.mean([row.record.fit.trials for row in s]) for s in sides]
        answer["note"] = "{:.0f} fits against {:.0f}".format(*trials)
    return answer


def answer_all(runs: Runs, questions: Sequence[dict[str, Any]]) -> pd.DataFrame:
    rows = []
    for question in questions:
        where, metric = question.get("where", ""), question.get("metric", "ndcg@10")
        chosen = select(runs, where.split())
        (ask,) = (ask for ask in (order, claim, change) if ask.__name__ in question)
        *axis, a, b = words = question[ask.__name__]
        (data,) = {row.labels["data"] for row in chosen.rows}
        asked = {"kind": ask.__name__, "data": data, "where": where, "metric": metric}
        rows.append(asked | {"axis": "".join(axis), "a": a, "b": b} | ask(chosen, metric, *words))
    table = pd.DataFrame(rows)
    table["holm_p"] = holm(table["p"].to_numpy())[0]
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
    if study.name in questions:
        write_csv(answer_all(runs, questions[study.name]).round(6), study / "verdicts.csv")


if __name__ == "__main__":
    main()
