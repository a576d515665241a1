"""Time the whole analysis, figures and all, on synthetic run folders.

    python benchmarks/analysis.py                 # 1,296 runs, then 12,960
    python benchmarks/analysis.py --data-sets 2 --seeds 3 --keep FOLDER

One data set is the grid of 4 splits x 3 filters x 9 samplings x 12 models, with 943 users each.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from recbench.runs.folder import write_run
from recbench.runs.result import plain
from recbench.runs.run import Run
from recbench.runs.upgrade import upgrade

USERS = 943
MODELS = "pop itemknn bprmf svdpp ncf fism nais ngcf lightgcn cdae multivae enmf".split()  # noqa: SIM905
SPLITS = ("ro_rs", "ro_ls", "to_rs", "to_ls")
FILTERS = {"none": 0, "core5": 5, "core10": 10}
SAMPLINGS = {"full": ("full", None)} | {
    f"{distribution[:3]}{negatives}": (distribution, negatives)
    for distribution in ("uniform", "popularity")
    for negatives in (100, 200, 500, 1000)
}
ACCURACY = [f"{name}@10" for name in ("ndcg", "recall", "precision", "f1", "hit", "mrr", "map")]
BEYOND_ACCURACY = ["novelty@10", "invalid@10", "unreleased@10"]


def write_grid(folder: Path, data: str, seeds: int, generator: np.random.Generator) -> None:
    def offsets(keys: Iterable[str], size: float) -> dict[str, np.ndarray]:
        return {key: generator.normal(0, size, len(MODELS)) for key in keys}

    skill = np.linspace(0.16, 0.27, len(MODELS)) + generator.normal(0, 0.015, len(MODELS))
    by_order, by_cut = offsets(("ro", "to"), 0.015), offsets(("rs", "ls"), 0.006)
    by_filter, by_draw = offsets(FILTERS, 0.004), offsets(("full", "uniform", "popularity"), 0.01)
    by_metric = offsets(ACCURACY, 0.003) | offsets(["auc", *BEYOND_ACCURACY], 0.06)
    level = generator.gamma(2, 0.5, USERS)
    shared = {
        "user": [str(user) for user in range(USERS)],
        "top": generator.integers(1500, size=(USERS, 10)).astype(str).tolist(),
        "held_out": [["0"] * count for count in generator.integers(1, 20, USERS)],
    }
    shared = {name: pa.array(values) for name, values in shared.items()}
    weights = shared["held_out"].value_lengths().to_numpy()
    cells = itertools.product(SPLITS, FILTERS, SAMPLINGS, range(len(MODELS)), range(seeds))
    for number, (split, core, sampling, model, seed) in enumerate(cells):
        distribution, negatives = SAMPLINGS[sampling]
        bias = 100 / negatives if negatives else 0
        mean = skill + by_order[split[:2]] + by_cut[split[3:]] + by_filter[core]
        mean = mean + bias * (0.15 + by_draw[distribution] * (1 + (distribution != "uniform")))
        noise = generator.normal(0, 0.1, USERS)
        names = [*ACCURACY, "auc", *([] if negatives else BEYOND_ACCURACY)]
        columns = {n: ((mean + by_metric[n])[model] * level + noise).round(3) for n in names}
        metrics = {name: values.mean() for name, values in columns.items()}
        metrics["gauc"] = np.average(columns["auc"], weights=weights)
        metrics |= {} if negatives else {"coverage@10": 0.5 - mean[model]}
        protocol = {
            "data": {"label": data},
            "filter": {"label": core, "min_user": FILTERS[core], "min_item": FILTERS[core]},
            "split": {"label": split, "name": split, "seed": seed},
            "sampling": {"label": sampling, "distribution": distribution, "negatives": negatives},
            "search": {"label": "none"},
            "stopping": {"label": "early", "patience": 20, "max_epochs": 500},
        }
        items = 1500 - 40 * FILTERS[core]
        counts = {"users": USERS, "test_users": USERS, "items": items, "interactions": 80_000}
        counts |= {"density": 80_000 / USERS / items, "user_gini": 0.47, "item_gini": 0.6}
        counts |= {"drawn_share": 1 - np.exp(-negatives / 250)} if negatives else {}
        result = {"format": 1, "status": "ok", "model": MODELS[model], "seed": seed}
        result |= {"protocol": protocol, "counts": counts, "metrics": metrics}
        write_run(
            folder / data / str(number), Run(upgrade(plain(result)), pa.table(shared | columns))
        )


def analyse(folder: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MiB of the command, from its start to its exit."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "recbench.consistency", str(folder)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The analysis failed.")
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, mebibytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data-sets", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="leave the runs and their report in this folder")
    options = parser.parse_args()
    generator, written = np.random.default_rng(0), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for count in sorted(options.data_sets):
            for index in range(written, count):
                write_grid(folder, f"synthetic{index + 1}", options.seeds, generator)
            written = count
            runs = count * options.seeds * len(SPLITS) * len(FILTERS) * len(SAMPLINGS) * len(MODELS)
            wall, cpu, memory = analyse(folder)
            print(
                f"{runs:>7,} runs: {wall:5.1f} s, {cpu:5.1f} s of CPU, {memory:4.0f} MiB",
                flush=True,
            )


if __name__ == "__main__":
    main()
