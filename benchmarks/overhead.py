"""What the frameworks cost, in this checkout and in another: start-up, an epoch, a cached sweep.

    git worktree add ../before COMMIT
    python benchmarks/overhead.py ../before

Times are CPU seconds on ML-100K, of the command and its workers. The two sides take turns.
"""

import argparse
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ranking import ask, start_server

GRID = "study=grid data=ml100k tuned=false search=none seed=0 trainer.max_epochs=1"


def start(checkout: Path, scratch: Path, line: str) -> subprocess.Popen[bytes]:
    cache = scratch / f"cache-{checkout.name}"
    settings = {"PYTHONPATH": str(checkout / "src"), "RECBENCH_CACHE_DIR": str(cache)}
    return subprocess.Popen(
        [sys.executable, "-m", "recbench", *line.split()],
        cwd=scratch,
        env=os.environ | settings | {"OMP_NUM_THREADS": "1", "WANDB_MODE": "offline"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def cpu_seconds(line: str, checkout: Path, scratch: Path, status: int = 0) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    if start(checkout, scratch, line).wait() != status:
        sys.exit(f"This failed in {checkout}: recbench {line}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def serve(model: str) -> None:
    """For each line of input, fit the model for ten epochs and print the CPU seconds of one."""
    from recbench.config.plan import make_plan
    from recbench.data.prepare import prepare
    from recbench.training.fitting import FitData, fit

    (job,) = make_plan(["data=ml100k", f"model={model}", "trainer.max_epochs=10"]).jobs
    data = FitData.of(prepare(job.data, job.filter, job.split, None))
    for _ in sys.stdin:
        started = time.process_time()
        epochs = fit(job.model, data, job.trainer, 0).record.epochs
        print((time.process_time() - started) / epochs, flush=True)


def epochs(model: str, sides: tuple[Path, Path]) -> list[list[float]]:
    """Many short turns, since a machine's speed drifts by more than the difference."""
    with ExitStack() as stack:
        servers = [
            stack.enter_context(start_server(side, f"import overhead; overhead.serve({model!r})"))
            for side in sides
        ]
        return [[float(ask(server)[0]) for server in servers] for _ in range(13)][1:]


def first_fit(checkout: Path, scratch: Path) -> float:
    """Wall seconds, until the first job of the whole grid has made its log."""
    folder, started = Path(tempfile.mkdtemp(dir=scratch)), time.monotonic()
    with start(checkout, scratch, f"{GRID} hydra.sweep.dir={folder}") as sweep:
        while sweep.poll() is None and not any(folder.glob("*/run.log")):
            time.sleep(0.2)
        seconds = time.monotonic() - started
        sweep.send_signal(signal.SIGINT)
    return seconds


def show(name: str, turns: list[list[float]]) -> None:
    other, this = map(statistics.median, zip(*turns, strict=True))
    ratio = statistics.median(b / a for a, b in turns)
    print(f"| {name} | {other:.3g} | {this:.3g} | {ratio:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("other", type=Path, help="another checkout of recbench")
    parser.add_argument("--repeats", type=int, default=3, help="timings behind each median")
    parser.add_argument("--grid", default="", help="keys that narrow the cached grid")
    parser.add_argument("--models", nargs="+", default=["bprmf", "lightgcn", "enmf"])
    parser.add_argument("--epochs-only", action="store_true", help="time nothing else")
    options = parser.parse_args()
    sides = options.other.resolve(), Path(__file__).resolve().parents[1]
    grid = partial(cpu_seconds, f"{GRID} {options.grid}")
    steps: dict[str, tuple[Callable[[Path, Path], float], int]] = {
        "`--help`": (partial(cpu_seconds, "--help"), options.repeats),
        "a typo": (partial(cpu_seconds, "model.lrr=1", status=1), options.repeats),
        "the grid's first job, wall time": (first_fit, 1),
        "the grid, with one epoch a fit": (grid, 1),
        "the grid again, from the cache": (grid, 1),
    }
    print("| step | other, s | this, s | ratio |\n|---|---:|---:|---:|")
    for model in options.models:
        show(f"an epoch of `{model}`", epochs(model, sides))
    with tempfile.TemporaryDirectory() as scratch:
        for name, (step, repeats) in () if options.epochs_only else steps.items():
            show(name, [[step(side, Path(scratch)) for side in sides] for _ in range(repeats)])


if __name__ == "__main__":
    main()
