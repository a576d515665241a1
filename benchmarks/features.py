"""The memory that a large table of items takes to load, beside what its vectors need.

    python benchmarks/features.py

It writes a synthetic log and 100,000 vectors of 768 numbers. Each format is then loaded in a
process of its own, whose peak is measured from before the table is opened.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from suite import RESULTS

from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from recbench.runs.csv_text import write_csv

WIDTH = 768


def write(folder: Path, n: int) -> None:
    items = np.arange(n)
    pd.DataFrame({"user": items // 10, "item": items}).to_csv(folder / "log.csv", index=False)
    vectors = np.random.default_rng(0).standard_normal((n, WIDTH))
    for name, numbers in (("float32", vectors.astype(np.float32)), ("float64", vectors)):
        lists = pa.ListArray.from_arrays(np.arange(n + 1) * WIDTH, numbers.ravel())
        table = pa.table({"item": items, "vector": lists})
        pyarrow.parquet.write_table(table, folder / f"{name}.parquet")
    columns = {f"x{at}": column.round(5) for at, column in enumerate(vectors.T)}
    pyarrow.csv.write_csv(pa.table({"item": items, **columns}), folder / "columns.csv")


def load(table: Path) -> dict[str, object]:
    keys = [f"data.path={table.with_name('log.csv')}", f"data.features.path={table}"]
    (job,) = make_plan(["data=file", "filter=none", "split=ro_rs", *keys]).jobs
    before, started = psutil.Process().memory_info().rss, time.process_time()
    features = prepare(job.data, job.filter, job.split, table.parent).features
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 2**10 - before
    return {
        "file": table.name,
        "seconds": round(time.process_time() - started, 1),
        "vectors_gib": round(features.values.nbytes / 2**30, 2),
        "more_gib": round((peak - features.values.nbytes) / 2**30, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--items", type=int, default=100_000)
    items = parser.parse_args().items
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        pool.submit(write, Path(name), items).result()
        files = [Path(name, file) for file in ("float32.parquet", "float64.parquet", "columns.csv")]
        table = pd.DataFrame(pool.map(load, files))
    write_csv(table, RESULTS / "features.csv")
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
