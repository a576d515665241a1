"""Peak memory of one epoch and a full test. One process runs all the models on a data set, so
its peak bounds each model's.

    python benchmarks/scale_models.py ml1m lastfm amazon_toys_5core
    python benchmarks/scale_models.py synthetic --models bprmf lightgcn

`synthetic` is a log of 2 million rows, from 200,000 users and 20,000 items.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from recbench.runs.folder import read_runs

PAPER = "pop itemknn bprmf svdpp ncf fism nais ngcf lightgcn cdae multivae enmf"


def write_log(path: Path, users: int = 200_000, items: int = 20_000, each: int = 10) -> None:
    long_tail = items * np.random.default_rng(0).random(users * each) ** 2
    rows = {"user": np.arange(users).repeat(each), "item": long_tail.astype(int)}
    pd.DataFrame(rows).to_csv(path, index=False)


def measure(settings: list[str], folder: Path) -> str:
    """Run the product's own command, and return the rest of its row."""
    fixed = ["split=ro_rs", "trainer.max_epochs=1", "trainer.accelerator=cpu", "cache=false"]
    fixed += ["tuned=false", "logger=none"]
    command = [sys.executable, "-m", "recbench", "-m", *settings, *fixed]
    process = subprocess.Popen([*command, f"hydra.sweep.dir={folder}"], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(settings)} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 2**30
    runs = read_runs([folder])
    counts = runs[0].result["counts"]
    return f"{len(runs)} | {counts['users']:,} x {counts['items']:,} | {peak:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", nargs="+", help="named data sets, or synthetic")
    parser.add_argument("--models", nargs="+", default=PAPER.split())
    arguments = parser.parse_args()
    print("| data | models | users x items | peak, GiB |")
    print("|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        for data in arguments.data:
            settings = [f"data={data}"]
            if data == "synthetic":
                write_log(Path(scratch, "log.csv"))
                settings = ["data=file", f"data.path={scratch}/log.csv", "filter=none"]
            models = f"model={','.join(arguments.models)}"
            print(f"| {data} | {measure([*settings, models], Path(scratch, data))} |", flush=True)


if __name__ == "__main__":
    main()
