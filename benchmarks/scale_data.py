"""Time and memory of reading, filtering and splitting synthetic logs of growing size.

    python benchmarks/scale_data.py [--rows 2000000 20000000] [--split to_rs]

Each size is written as a CSV file, and then prepared in a fresh process with no cache.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recbench.data.prepare import prepare
from recbench.data.settings import DataSettings, FilterSettings
from recbench.data.splitters import built_in_splitter

BLOCK = 1_000_000


def write_log(path: Path, rows: int) -> None:
    """Shuffled rows with long tails and repeats: a user per 20 rows and an item per 100."""
    random = np.random.default_rng(0)

    def ids(prefix: str, count: int, skew: float, size: int) -> pa.Array:
        numbers = pa.array((count * random.random(size) ** skew).astype(np.int64))
        return pc.binary_join_element_wise(
            prefix, pc.utf8_lpad(numbers.cast(pa.string()), 12, "0"), ""
        )

    with path.open("wb") as file:
        file.write(b"user_id,item_id,rating,timestamp\n")
        for start in range(0, rows, BLOCK):
            size = min(BLOCK, rows - start)
            columns = [
                ids("U", rows // 20, 3, size),
                ids("I", rows // 100, 4, size),
                random.choice([1, 2, 3, 4, 5], size, p=[0.05, 0.1, 0.25, 0.35, 0.25]),
                random.integers(1_500_000_000_000, 1_700_000_000_000, size),
            ]
            options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(columns, names=list("uirt")), file, options)


def measure(path: Path, split: str) -> tuple[float, float, float, dict[str, int | float]]:
    wall, cpu = time.perf_counter(), time.process_time()
    result = prepare(
        DataSettings(source="file", path=path, min_rating=3),
        FilterSettings(name="core5", min_user=5, min_item=5),
        built_in_splitter(split),
        None,
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - wall, time.process_time() - cpu, peak / 2**30, result.counts


def in_fresh_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--split", choices=["to_rs", "ro_rs", "gt_rs"], default="to_rs")
    arguments = parser.parse_args()
    print("| rows | file, MiB | users | items | interactions | wall, s | CPU, s | peak, GiB |")
    print("|---:" * 8 + "|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "synthetic.csv"
            in_fresh_process(write_log, path, rows)
            wall, cpu, peak, counts = in_fresh_process(measure, path, arguments.split)
            print(
                f"| {rows:,} | {path.stat().st_size / 2**20:,.0f} | {counts['users']:,} "
                f"| {counts['items']:,} | {counts['interactions']:,} "
                f"| {wall:.1f} | {cpu:.1f} | {peak:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
