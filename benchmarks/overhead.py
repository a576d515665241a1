"""What the frameworks cost, in this checkout and in another: start-up, an epoch, a cached sweep.

    git worktree add ../before COMMIT
    python benchmarks/overhead.py ../before

Times are CPU seconds on ML-100K, of the command and its workers. The two sides take turns.
"""

import argparse
import json
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

GRID = "study=grid data=ml100k tuned=false trainer.max_epochs=1"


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


def epoch(model: str, checkout: Path, scratch: Path) -> float:
    """From the difference of a long fit and a short one, so that start-up drops out."""
    line = f"data=ml100k model={model} cache=false trainer.patience=99 hydra.run.dir=run"
    seconds = []
    for epochs in (2, 82):
        seconds.append(cpu_seconds(f"{line} trainer.max_epochs={epochs}", checkout, scratch))
        assert json.loads((scratch / "run/result.json").read_text())["fit"]["epochs"] == epochs
    return (seconds[1] - seconds[0]) / 80


def first_fit(checkout: Path, scratch: Path) -> float:
    """Wall seconds, until the first job of the whole grid has made its log."""
    folder, started = Path(tempfile.mkdtemp(dir=scratch)), time.monotonic()
    with start(checkout, scratch, f"{GRID} hydra.sweep.dir={folder}") as sweep:
        while sweep.poll() is None and not any(folder.glob("*/run.log")):
            time.sleep(0.2)
        seconds = time.monotonic() - started
        sweep.send_signal(signal.SIGINT)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("other", type=Path, help="another checkout of recbench")
    parser.add_argument("--repeats", type=int, default=3, help="timings behind each median")
    parser.add_argument("--grid", default="", help="keys that narrow the cached grid")
    options = parser.parse_args()
    sides = options.other.resolve(), Path(__file__).resolve().parents[1]
    grid = partial(cpu_seconds, f"{GRID} {options.grid}")
    steps: dict[str, tuple[Callable[[Path, Path], float], int]] = {
        "`--help`": (partial(cpu_seconds, "--help"), options.repeats),
        "a typo": (partial(cpu_seconds, "model.lrr=1", status=1), options.repeats),
        "the grid's first job, wall time": (first_fit, 1),
        "an epoch of `bprmf`": (partial(epoch, "bprmf"), options.repeats),
        "the grid, with one epoch a fit": (grid, 1),
        "the grid again, from the cache": (grid, 1),
    }
    print("| step | other, s | this, s | ratio |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, (step, repeats) in steps.items():
            turns = [[step(side, Path(scratch)) for side in sides] for _ in range(repeats)]
            other, this = map(statistics.median, zip(*turns, strict=True))
            print(f"| {name} | {other:.3g} | {this:.3g} | {this / other:.2f} |", flush=True)


if __name__ == "__main__":
    main()
