"""How near a single run and a default sweep come to a long search, for each model and data set.

    python benchmarks/long_search.py
    python benchmarks/defaults.py

It runs every model, data set and seed of results/long_search.csv, once at the defaults and once
with the search of a default sweep. A share is of the long search's test NDCG@10, as a ratio of
means over the seeds.
"""

import argparse
import time

import pandas as pd
from long_search import TABLE
from suite import LEFT_OUT, RESULTS, keep, planned, stored

from recbench.experiment import run_experiment
from recbench.runs.csv_text import write_csv

RUNS = RESULTS / "defaults_runs.csv"


def measure(data: str, model: str, seed: int, config_dirs: list[str]) -> pd.DataFrame:
    row: dict[str, object] = {"data": data, "model": model, "seed": seed}
    for name, search in (("single", "none"), ("sweep", "race")):  # the race reads the first fit
        job, split = planned(data, model, seed, [f"search={search}", "tuned=false"], config_dirs)
        started = time.process_time()
        result = run_experiment(job, split).result
        row[name] = round(result["metrics"]["ndcg@10"], 5)
        row[f"{name}_valid"] = round(result["fit"]["valid"], 5)
        print(f"{data} {model} {seed} {name}: {row[name]} ({time.process_time() - started:.0f} s)")
    return pd.DataFrame([row])


def shares(runs: pd.DataFrame, winners: pd.DataFrame) -> pd.DataFrame:
    both = runs.merge(winners, on=["data", "model", "seed"])
    means = both.groupby(["model", "data"]).agg(
        seeds=("seed", "size"),
        trials=("trials", "max"),
        long=("test", "mean"),
        single=("single", "mean"),
        sweep=("sweep", "mean"),
        long_valid=("valid", "mean"),
        sweep_valid=("sweep_valid", "mean"),
    )
    for name, whole in (("single", "long"), ("sweep", "long"), ("sweep_valid", "long_valid")):
        means[name] /= means[whole]
    means["left_out"] = means.index.get_level_values("data").isin(LEFT_OUT)
    return means.drop(columns="long_valid").round(4).reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--models", nargs="+", help="default: all that have a long search")
    parser.add_argument("--data", nargs="+", help="likewise")
    parser.add_argument("--config-dir", action="append", default=[])
    given = parser.parse_args()
    trials = stored(TABLE)
    trials["trials"] = trials.groupby(["data", "model", "seed"])["valid"].transform("size")
    winners = trials.dropna(subset="test")
    for data, model, seed in winners[["data", "model", "seed"]].itertuples(index=False):
        if model in (given.models or [model]) and data in (given.data or [data]):
            keep(RUNS, measure(data, model, seed, given.config_dir))
    table = shares(stored(RUNS), winners)
    write_csv(table, RESULTS / "defaults.csv")
    print(table.groupby("model")[["single", "sweep"]].agg(["mean", "min"]).round(3))


if __name__ == "__main__":
    main()
