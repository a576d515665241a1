"""Large catalogues on a CPU, with synthetic logs.

    python benchmarks/scale.py [--parts tables sweep tenfold] [--threads 1]

tables   An epoch of 2 million rows, and one of as many rows with ten times the users and items.
sweep    A default sweep of Pop, ItemKNN, iALS and BPRMF, at the size of the paper's Yelp.
tenfold  One epoch, or a closed form's solution, at ten times that size.

Each measurement has a process of its own. --shrink 100 checks the script on small logs.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scale_data import in_fresh_process
from synthetic_log import Size, synthetic_log

from recbench.config.plan import make_plan
from recbench.data.part import Part
from recbench.errors import OutOfMemoryError

PLUGINS = Path(__file__).parents[1] / "examples" / "plugin"
SMALL, LARGE = Size(20_000, 50_000, 2_000_000), Size(200_000, 500_000, 2_000_000)
YELP, TENFOLD = Size(90_000, 50_000, 2_500_000), Size(900_000, 500_000, 25_000_000)
SWEPT = ("pop", "itemknn", "ials", "bprmf")
VALIDATED = 500  # users. A validation costs a product with the catalogue for each
GIB = 2**30


def write_log(size: Size, path: Path) -> None:
    synthetic_log(size).to_parquet(path)


def fit_epochs(log: Path, model: str, epochs: int) -> tuple[list[float], float] | str:
    """The CPU seconds of each epoch and the process's peak in GiB, or else the refusal.

    A few users are validated after each epoch, so that the peak includes the best weights' copy.
    """
    from recbench.training.fitting import FitData, fit

    rows = pd.read_parquet(log, columns=["user", "item"]).to_numpy(np.int32)
    rows = rows[np.lexsort(rows.T[::-1])]
    users, items = rows.T
    held = np.flatnonzero(users[1:] == users[:-1])
    held = held[np.unique(users[held], return_index=True)[1][:VALIDATED]]
    data = FitData(
        *(np.arange(column.max() + 1).astype(str).astype(object) for column in (users, items)),
        Part(np.delete(users, held), np.delete(items, held)),
        Part(users[held], items[held]),
    )
    del rows, users, items
    keys = [f"model={model}", f"trainer.max_epochs={epochs}", "trainer.accelerator=cpu"]
    (job,) = make_plan([*keys, "trainer.valid_every=1"], config_dirs=[str(PLUGINS)]).jobs
    clock = _Clock()
    try:
        fit(job.model, data, job.trainer, 0, clock.lap)
    except OutOfMemoryError as refusal:
        return str(refusal)
    if not clock.laps:
        clock.lap()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return clock.laps, peak * (1 if sys.platform == "darwin" else 1024) / GIB


class _Clock:
    def __init__(self) -> None:
        self.laps: list[float] = []
        self._last = time.process_time()

    def lap(self, *_: object) -> None:
        self.laps.append(time.process_time() - self._last)
        self._last = time.process_time()


def tables(folder: Path, shrink: int) -> None:
    sizes = [size.shrunk(shrink) for size in (SMALL, LARGE)]
    print(f"\nAn epoch with its validation of {VALIDATED} users, as a median of the 2nd to the 4th")
    print(f"small: {sizes[0]}\nlarge: {sizes[1]}\n")
    print("| model | small, CPU s | large, CPU s | times as long | large, peak GiB |")
    print("|---|---:|---:|---:|---:|")
    logs = [folder / f"{name}.parquet" for name in ("small", "large")]
    for size, log in zip(sizes, logs, strict=True):
        in_fresh_process(write_log, size, log)
    for model in ("bprmf", "ncf", "cml_large"):
        (small, _), (large, peak) = (in_fresh_process(fit_epochs, log, model, 4) for log in logs)
        a, b = (statistics.median(laps[1:]) for laps in (small, large))
        print(f"| {model} | {a:.1f} | {b:.1f} | {b / a:.1f} | {peak:.2f} |", flush=True)


def sweep(folder: Path, shrink: int) -> None:
    size, log = YELP.shrunk(shrink), folder / "synthetic.parquet"
    print(f"\nA default sweep of {size}\n", flush=True)
    in_fresh_process(write_log, size, log)
    keys = ["data=file", f"data.path={log}", f"model={','.join(SWEPT)}", "logger=none"]
    command = [sys.executable, "-m", "recbench", "-m", *keys, "hydra.sweep.dir=sweep"]
    environment = os.environ | {"RECBENCH_CACHE_DIR": str(folder / "cache")}
    started, before, peak = time.monotonic(), _children_seconds(), 0
    with psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
            time.sleep(0.2)
    if process.returncode:
        sys.exit("The sweep failed.")
    print("| model | NDCG@10 | trials | their seconds |\n|---|---:|---:|---:|")
    for model in SWEPT:
        (run,) = folder.glob(f"sweep/{model}-*")
        result = json.loads((run / "result.json").read_text())
        seconds = [result["fit"]["seconds"]]
        if (run / "trials.csv").exists():
            seconds = pd.read_csv(run / "trials.csv")["seconds"].tolist()
        score = result["metrics"]["ndcg@10"]
        print(f"| {model} | {score:.4f} | {len(seconds)} | {sum(seconds):.0f} |")
    print(
        f"\nWith its report, it took {(time.monotonic() - started) / 60:.1f} minutes, "
        f"{(_children_seconds() - before) / 60:.1f} CPU minutes and {peak / GIB:.2f} GiB.",
        flush=True,
    )


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tenfold(folder: Path, shrink: int) -> None:
    size, log = TENFOLD.shrunk(shrink), folder / "tenfold.parquet"
    print(f"\nA fit of one epoch on {size}, with a validation of {VALIDATED} users\n")
    print("| model | CPU s | peak, GiB |\n|---|---:|---:|", flush=True)
    in_fresh_process(write_log, size, log)
    for model in ("bprmf", "ease", "pop", "ncf", "ials", "itemknn"):
        found = in_fresh_process(fit_epochs, log, model, 1)
        cells = f"{found} |" if isinstance(found, str) else f"{found[0][0]:.0f} | {found[1]:.2f}"
        print(f"| {model} | {cells} |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (tables, sweep, tenfold)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--shrink", type=int, default=1, help="divide the rows by this")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    for name in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options.shrink)


if __name__ == "__main__":
    main()
