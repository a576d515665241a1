"""What `study=paper` would cost, from measured epochs. Run multirun/splitting/run.sh first.

    python benchmarks/paper_cost.py

A race takes as many epochs as it did on ML-100K, on average. An epoch with a validation takes its
measured time on ML-1M, times the ratio of the rows. The result goes to results/paper_cost.csv.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import pandas as pd
from suite import RESULTS

from recbench.config.plan import make_plan
from recbench.execution.checks import skip_impossible
from recbench.runs.csv_text import write_csv
from recbench.runs.folder import read_runs

# After each one's default filter, from the table of the paper's authors.
ROWS = {
    "ml1m": 835_789,
    "lastfm": 71_355,
    "netflix": 5_269_251,
    "yelp": 2_521_784,
    "amazon_movies": 1_406_666,
    "amazon_electronics": 1_312_570,
    "amazon_games": 177_572,
    "amazon_toys": 133_837,
}
RACES = [Path("multirun/splitting/runs"), Path("multirun/slowest")]


def epochs_of_a_race(folders: list[Path]) -> dict[str, float]:
    found = defaultdict(list)
    for run in read_runs(folders):
        if (trials := run.trials()) is not None:
            found[run.record.model].append(trials["epochs"].sum())
    return {model: mean(map(float, epochs)) for model, epochs in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("runs", nargs="*", type=Path, default=RACES, help="folders with races")
    epochs = epochs_of_a_race(parser.parse_args().runs)
    cpu = pd.read_csv(RESULTS / "growth.csv", index_col="model")["ML-1M: fit, s"]
    card = pd.read_csv(RESULTS / "gpu.csv", index_col="model")
    gpu = card["a replayed epoch"] + card["a validation"]
    jobs, _ = skip_impossible(make_plan(["study=paper"]).jobs)
    races = {(job.model.name, job.data.source, job.split.name, job.seed) for job in jobs}
    sizes = Counter[str]()
    for model, data, *_ in races:
        sizes[model] += ROWS[data] / ROWS["ml1m"]
    table = pd.DataFrame({"epochs of a race": pd.Series(epochs)[gpu.index]})
    hours = table["epochs of a race"] * pd.Series(sizes)[gpu.index] / 3600
    table["hours of one core"], table["hours of an H100"] = hours * cpu[gpu.index], hours * gpu
    table.loc["all"] = table.sum()
    print(table.round(1), f"\n{len(jobs):,} jobs from {len(races):,} races or fits", sep="")
    write_csv(table.round().astype(int).reset_index(names="model"), RESULTS / "paper_cost.csv")


if __name__ == "__main__":
    main()
