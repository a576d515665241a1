"""Test and time recbench on a GPU. It needs no network, and goes on past a failure.

    python benchmarks/gpu.py
    python benchmarks/gpu.py --parts models --models lightgcn ngcf
    python benchmarks/gpu.py --cpu

RECBENCH_DATA_DIR must hold ml-1m, ml-100k and gowalla. RecBole is timed if this Python can import
it. `--cpu` runs the same code on the synthetic demo data, only to show that it runs.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import torch
from gpu_models import Timing, load, time_model
from peers import APART, MODELS, defaults, run_side, save_split

from recbench.runs.folder import read_runs
from recbench.training.fit_data import FitData

ROOT = Path(__file__).resolve().parents[1]
TESTS = "models/test_gpu.py training/test_replay.py evaluation/test_blocks.py"
TESTS += " execution/test_packing.py"
TRAINED = "bprmf svdpp ncf fism nais ngcf lightgcn cdae multivae enmf xsimgcl"
CLOSED_FORMS = "pop itemknn rp3beta ease ials gfcf"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


def data_keys(name: str, options: argparse.Namespace) -> list[str]:
    if options.cpu:
        return ["data=demo", "split=ro_rs", "trainer.accelerator=cpu"]
    if name == "gowalla":
        return ["data=gowalla"]
    return [f"data={name}", "split=ro_rs"]


def timing(
    data: str, name: str, options: argparse.Namespace, *keys: str, replay: str = "auto"
) -> Timing:
    chosen = [f"model={name}", f"trainer.replay={replay}", *keys]
    return time_model([*data_keys(data, options), *chosen], options.epochs)


def tests(options: argparse.Namespace) -> bool:
    files = [f"tests/{file}" for file in TESTS.split()]
    only = ["--collect-only", "-qq"] if options.cpu else ["-q"]  # the suite itself runs them
    return not subprocess.run([sys.executable, "-m", "pytest", *only, *files], cwd=ROOT).returncode


def models(options: argparse.Namespace) -> bool:
    """Each model at its default settings. A closed form's epoch is its whole solution."""
    columns = "model", "plain epoch, s", "epoch, s", "validation, s", "test, s", "peak, GiB"
    fine = True
    for data in ["demo"] if options.cpu else ["ml1m", "gowalla"]:
        header(data, *columns)
        published = ["lightgcn model.layers=3 model.batch_size=2048"] * (data == "gowalla")
        for line in options.models + published * ("lightgcn" in options.models):
            name, *keys = line.split()
            try:
                found, plain = timing(data, name, options, *keys), ""
                if name in TRAINED.split():
                    without = timing(data, name, options, *keys, replay="false")
                    plain = f"{without.train:.3f}"
            except Exception:
                traceback.print_exc()
                fine = False
                continue
            seconds = (f"{value:.3f}" for value in (found.train, found.valid, found.test))
            row(f"`{line}`", plain, *seconds, f"{found.peak / 2**30:.2f}{found.remark}")
    return fine


def recbole(options: argparse.Namespace) -> bool:
    if not importlib.util.find_spec("recbole"):
        print("\nRecBole is not installed, so it is not timed.")
        return True
    sizes = {name: MODELS["recbole"][name] for name in options.models if name in MODELS["recbole"]}
    split = load(data_keys("ml1m", options))[1]
    train = FitData.of(split).sizes
    request = {
        "models": {name: defaults(name, train) | values for name, values in sizes.items()},
        "repeats": min(3, options.epochs),
        "threads": torch.get_num_threads(),
        "gpu": not options.cpu,
    }
    with tempfile.TemporaryDirectory() as scratch:
        save_split(split, Path(scratch))
        try:
            run_side("recbole", sys.executable, Path(scratch), request)
        except SystemExit as failure:
            print(failure)
        theirs = json.loads(Path(scratch, "reply.json").read_text())
    header("An epoch plus a validation", "model", "recbench, s", "RecBole, s", "times as fast")
    ratios = {}
    for name, figures in theirs.items():
        keys = [f"model.{key}={value}".replace(" ", "") for key, value in sizes[name].items()]
        ours, seconds = timing("ml1m", name, options, *keys).whole, figures["seconds"][0]
        ratios[name] = seconds / ours
        row(f"`{name}`", f"{ours:.4f}", f"{seconds:.3f}", f"{ratios[name]:.1f}")
    if kept := [ratio for name, ratio in ratios.items() if name not in APART]:
        print(f"\nGeometric mean without FISM and NAIS: {statistics.geometric_mean(kept):.1f}")
    return len(theirs) == len(sizes)


def run_sweep(keys: list[str], options: argparse.Namespace) -> tuple[float, dict[str, list[dict]]]:
    """The seconds of the whole command, from an empty cache, and each model's results."""
    keys = [*data_keys("ml100k", options), "tuned=false", "search=none", "logger=none", *keys]
    keys += ["trainer.max_epochs=2"] * options.cpu
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "recbench", "-m", *keys, f"hydra.sweep.dir={scratch}/sweep"],
            env=os.environ | {"RECBENCH_CACHE_DIR": f"{scratch}/cache"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        seconds, results = time.perf_counter() - started, {}
        for run in read_runs([Path(scratch, "sweep")]):
            results.setdefault(run.record.plain()["model"], []).append(run.record.plain())
    return seconds, results


def sweep_keys(options: argparse.Namespace, workers: int, seeds: int) -> list[str]:
    names = ",".join(name for name in options.models if name in TRAINED.split())
    count = f"n_jobs={workers}" if options.cpu else f"workers_per_gpu={workers}"
    launcher = ["hydra/launcher=parallel", f"hydra.launcher.{count}"]
    return [f"model={names}", f"seed=range({seeds})", "split.seed=0", *launcher]


def packing(options: argparse.Namespace) -> bool:
    header("A sweep on ML-100K", "workers", "fits", "seconds", "times as fast")
    times = []
    for workers in options.workers:
        keys = [*sweep_keys(options, workers, options.seeds), "trainer.replay=auto"]
        seconds, results = run_sweep(keys, options)
        times.append(seconds)
        fits = sum(map(len, results.values()))
        row(workers, fits, f"{seconds:.1f}", f"{times[0] / seconds:.1f}")
    return True


def scores(options: argparse.Namespace) -> bool:
    """Whether replay changes what is learned."""
    keys = sweep_keys(options, max(options.workers), min(5, options.seeds))
    sides = [run_sweep([*keys, f"trainer.replay={way}"], options)[1] for way in ("false", "auto")]
    header("Validation NDCG@10 on ML-100K: mean and deviation", "model", "plain", "replayed")
    for name in sorted(sides[0]):
        values = [[result["fit"]["valid"] for result in side[name]] for side in sides]
        row(f"`{name}`", *(f"{statistics.mean(v):.4f} ± {statistics.stdev(v):.4f}" for v in values))
    return True


PARTS = {part.__name__: part for part in (tests, models, recbole, packing, scores)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [*TRAINED.split(), *CLOSED_FORMS.split()]
    parser.add_argument("--cpu", action="store_true", help="a trial at a tiny size, with no GPU")
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    parser.add_argument("--epochs", type=int, default=3, help="timings behind each median")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4, 8], help="on one GPU")
    parser.add_argument("--seeds", type=int, default=10, help="of each model in the sweep")
    tiny = {"models": ["lightgcn", "ease"], "epochs": 1, "workers": [2], "seeds": 2}
    if parser.parse_args().cpu:
        parser.set_defaults(**tiny)
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    if not options.cpu and not (torch.cuda.is_available() and "RECBENCH_DATA_DIR" in os.environ):
        sys.exit("This benchmark needs a CUDA GPU and RECBENCH_DATA_DIR. Or pass --cpu.")
    card = "CPU" if options.cpu else torch.cuda.get_device_name()
    print(f"{card}, {os.cpu_count()} cores, torch {torch.__version__}", flush=True)
    failed = []
    for name in options.parts:
        started = time.perf_counter()
        try:
            failed += [] if PARTS[name](options) else [name]
        except Exception:
            traceback.print_exc()
            failed.append(name)
        print(f"\nThe part '{name}' took {time.perf_counter() - started:.0f} s.", flush=True)
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
