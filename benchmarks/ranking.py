"""Time a validation and a test on one CPU thread, in this checkout and in another.

    git worktree add ../before COMMIT
    python benchmarks/ranking.py ../before --data amazon_toys_5core --models bprmf ncf

Both sides train the same weights for two epochs, and then take turns. Times are CPU seconds.
"""

import argparse
import hashlib
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path


def serve(data: str, name: str) -> None:
    """For each line of input, print both times and a digest of the results."""
    from recbench.config.plan import make_plan
    from recbench.data.prepare import prepare
    from recbench.evaluation.evaluate import evaluate
    from recbench.evaluation.validation import Validator
    from recbench.training.fitting import FitData, fit

    keys = f"data={data} model={name} split=ro_rs trainer.max_epochs=2 trainer.accelerator=cpu"
    (job,) = make_plan(keys.split()).jobs
    split = prepare(job.data, job.filter, job.split, None)
    model = fit(job.model, FitData.of(split), job.trainer, 0).model
    given = [split.train, split.valid, split.n_users, split.n_items]  # in the other checkout
    if validation := getattr(FitData.of(split), "validation", None):
        given = [validation]
    validator = Validator(*given, model.device, None, 0)
    for _ in sys.stdin:
        started = time.process_time()
        with model.scoring() as score:
            valid, validated = validator(score), time.process_time()
            users = evaluate(score, split, job.sampling, job.cutoffs, model.device).users
        seconds = validated - started, time.process_time() - validated
        ranks = repr((valid, users["top"].to_pylist(), users["ranks"].to_pylist()))
        print(*seconds, hashlib.sha256(ranks.encode()).hexdigest(), flush=True)


def start_server(checkout: Path, code: str) -> subprocess.Popen[str]:
    path = [str(checkout / "src"), str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")]
    return subprocess.Popen(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path), "OMP_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def ask(side: subprocess.Popen[str]) -> list[str]:
    print(file=side.stdin, flush=True)
    return side.stdout.readline().split() or sys.exit("A side failed.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("other", type=Path, help="another checkout of recbench")
    parser.add_argument("--data", default="amazon_toys_5core")
    parser.add_argument("--models", nargs="+", default=["bprmf", "ncf"])
    parser.add_argument("--repeats", type=int, default=5, help="timings behind each median")
    options = parser.parse_args()
    if not (options.other / "src/recbench").is_dir():
        sys.exit(f"{options.other} is no checkout of recbench.")
    print("| model | step | other, s | this, s | times as fast | same ranks |")
    print("|---|---|---:|---:|---:|---|")
    for name in options.models:
        code = f"import ranking; ranking.serve({options.data!r}, {name!r})"
        with (
            start_server(options.other.resolve(), code) as other,
            start_server(Path(__file__).resolve().parents[1], code) as this,
        ):
            turns = [(ask(other), ask(this)) for _ in range(1 + options.repeats)][1:]
        same = "yes" if len({reply[2] for turn in turns for reply in turn}) == 1 else "no"
        for column, step in enumerate(("validation", "test")):
            a, b = (statistics.median(float(turn[i][column]) for turn in turns) for i in (0, 1))
            print(f"| `{name}` | {step} | {a:.2f} | {b:.2f} | {a / b:.2f} | {same} |", flush=True)


if __name__ == "__main__":
    main()
