"""Each model's time and memory on one CPU thread, and how they grow with the data.

    python benchmarks/growth.py
    python benchmarks/growth.py --models nais --data heavy
    python benchmarks/growth.py --data ml1m gowalla

Each cell is a process of its own, which runs one epoch or a closed form's solution, one validation
and one test. The default logs are synthetic: a base, and ten times its users, its items and its
longest history.
"""

import argparse
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

from recbench.config.plan import make_plan
from recbench.data.part import Part
from recbench.data.prepare import prepare
from recbench.data.split import Split
from recbench.errors import RecbenchError

MODELS = (
    "pop itemknn rp3beta ease ials gfcf bprmf svdpp ncf fism nais ngcf lightgcn xsimgcl cdae "
    "multivae enmf gru4rec sasrec"
)


class Shape(NamedTuple):
    users: int
    items: int
    rows_each: int
    longest: int


SHAPES = {
    "base": Shape(2_000, 10_000, 100, 800),
    "users": Shape(20_000, 10_000, 100, 800),
    "items": Shape(2_000, 100_000, 100, 800),
    "history": Shape(2_000, 10_000, 100, 8_000),
    "heavy": Shape(500, 55_000, 20, 50_000),
    "large": Shape(200_000, 20_000, 10, 10),
}
REAL = {name: [f"data={name}", "split=ro_rs"] for name in ("ml1m", "lastfm", "amazon_toys_5core")}
REAL["gowalla"] = ["data=gowalla"]


def synthetic_split(shape: Shape) -> Split:
    """Items are drawn uniformly. Each user has two more, for validation and for the test."""
    rng = np.random.default_rng(0)
    lengths = [shape.longest] + [shape.rows_each] * (shape.users - 1)
    drawn = [rng.choice(shape.items, length + 2, replace=False) for length in lengths]

    def part(which: slice) -> Part:
        rows = [np.sort(items[which]) for items in drawn]
        users = np.repeat(np.arange(shape.users), [len(row) for row in rows])
        return Part(users.astype(np.int32), np.concatenate(rows).astype(np.int32))

    ids = [np.arange(n).astype(str).astype(object) for n in (shape.users, shape.items)]
    return Split(*ids, part(slice(2, None)), part(slice(1)), part(slice(1, 2)))


def measure(name: str, data: str, more: list[str]) -> str:
    from recbench.evaluation.evaluate import evaluate
    from recbench.training.fitting import FitData, fit

    keys = [f"model={name}", "tuned=false", "trainer.max_epochs=1", "trainer.accelerator=cpu"]
    (job,) = make_plan([*keys, *REAL.get(data, []), *more]).jobs
    if data in REAL:
        split = prepare(job.data, job.filter, job.split, None)
    else:
        split = synthetic_split(SHAPES[data])
    started = time.process_time()
    try:
        found = fit(job.model, FitData.of(split), job.trainer, 0)
    except RecbenchError as refusal:
        print(refusal, file=sys.stderr)
        return "refused"
    fitted = time.process_time()
    with found.model.scoring() as score:
        evaluate(score, split, job.sampling, job.cutoffs, found.model.device)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return f"{fitted - started:.1f} + {time.process_time() - fitted:.1f} s, {peak:.2f} GiB"


def in_new_process(name: str, data: str, more: list[str]) -> str:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, name, data, more).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--models", nargs="+", default=MODELS.split())
    parser.add_argument("--data", nargs="+", choices=[*SHAPES, *REAL], default=list(SHAPES)[:4])
    parser.add_argument("--jobs", type=int, default=1, help="cells to measure at once")
    parser.add_argument("--threads", type=int, default=1, help="of each cell")
    parser.add_argument("--keys", nargs="+", default=[], metavar="KEY=VALUE", help="of each fit")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    print("CPU seconds of the fit with its validation + of the test, and peak memory\n")
    print("| model |", " | ".join(options.data), "|")
    print("|---|" + "---:|" * len(options.data))
    with ThreadPoolExecutor(options.jobs) as pool:
        rows = {
            name: [pool.submit(in_new_process, name, data, options.keys) for data in options.data]
            for name in options.models
        }
        for name, cells in rows.items():
            print(f"| `{name}` |", " | ".join(cell.result() for cell in cells), "|", flush=True)


if __name__ == "__main__":
    main()
