"""A long search of a model on the suite: what its defaults are chosen from, and judged against.

    python benchmarks/long_search.py --models ials --data ml100k lastfm --trials 50 --seeds 3

TPE starts in the middle of wide ranges, and so owes nothing to the model's defaults. A model that
is not listed here is searched over its own `space`. Every trial's validation score is kept in
results/long_search.csv, but a test score only for the winner.
"""

import argparse
import json
import math
from typing import Any

import pandas as pd
from suite import RESULTS, SUITE, keep, planned

from recbench.errors import DivergedError
from recbench.evaluation.evaluate import evaluate
from recbench.models.sharing import sharing
from recbench.training import search_methods
from recbench.training.fit_data import FitData
from recbench.training.fitting import Fit, fit
from recbench.training.scoring import scoring_after

TABLE = RESULTS / "long_search.csv"
_NEIGHBOURS = [5, 10, 25, 50, 100, 200, 400, 1000, 2000]
WIDE: dict[str, dict[str, list[Any]]] = {
    "itemknn": {"k": _NEIGHBOURS, "shrink": [0, 3, 10, 30, 100, 300, 1000]},
    "rp3beta": {"k": _NEIGHBOURS, "alpha": [0.0, 0.7, 1.5], "beta": [0.0, 0.5, 1.0]},
    "ease": {"reg": [3.0, 100.0, 3000.0]},
    "ials": {"reg": [0.0003, 0.01, 0.3], "negative_weight": [0.001, 0.05, 3.0]},
    "gfcf": {"dim": [4, 8, 16, 32, 64, 128, 256, 512], "weight": [0.02, 0.5, 10.0]},
    "bprmf": {"lr": [0.002, 0.01, 0.05], "reg": [0.0005, 0.007, 0.1]},
    "lightgcn": {"lr": [0.003, 0.02, 0.1], "reg": [0.00003, 0.0005, 0.01], "layers": [1, 2, 3, 4]},
    "enmf": {
        "lr": [0.003, 0.01, 0.05],
        "negative_weight": [0.002, 0.05, 1.0],
        "dropout": [0.0, 0.4, 0.8],
    },
    "sasrec": {"lr": [0.0005, 0.003, 0.02], "dropout": [0.0, 0.35, 0.7]},
}


def search(data: str, model: str, seed: int, trials: int, config_dirs: list[str]) -> pd.DataFrame:
    job, split = planned(data, model, seed, config_dirs=config_dirs)
    parts = FitData.of(split)
    space = WIDE.get(model, job.model.space)
    rows: list[dict[str, Any]] = []
    best: Fit | None = None

    def attempt(point: dict[str, Any], prune_at: object = None) -> float:
        nonlocal best
        settings = job.model.model_copy(update={"params": job.model.params | point})
        try:
            found = fit(settings, parts, job.trainer, seed)
        except DivergedError:
            return -math.inf
        rows.append({"settings": json.dumps(point), "valid": found.record.valid})
        if best is None or found.record.valid > best.record.valid:
            best = found
        return found.record.valid

    middle = {key: values[len(values) // 2] for key, values in space.items()}
    with sharing():
        search_methods.tpe(space, attempt, seed, trials, middle, None)
    with scoring_after(best.model, parts) as score:
        tested = evaluate(score, split, job.sampling, [10], best.model.device)
    table = pd.DataFrame(rows)
    table.loc[table["valid"].idxmax(), "test"] = tested.metrics["ndcg@10"]
    table.insert(0, "seed", seed)
    table.insert(0, "model", model)
    table.insert(0, "data", data)
    return table.round(5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--models", nargs="+", default=list(WIDE))
    parser.add_argument("--data", nargs="+", default=SUITE)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--config-dir", action="append", default=[])
    given = parser.parse_args()
    for data in given.data:
        for model in given.models:
            for seed in range(given.seeds):
                table = search(data, model, seed, given.trials, given.config_dir)
                keep(TABLE, table)
                print(table.dropna().to_string(header=False, index=False), flush=True)


if __name__ == "__main__":
    main()
