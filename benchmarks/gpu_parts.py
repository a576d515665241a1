"""The parts of gpu.py. Each prints its results as they come, and says whether all went well."""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import chdir, suppress
from pathlib import Path

import torch
from gpu import TRAINED
from gpu_models import Timing, load, time_model
from peers import APART, MODELS, defaults, save_split

from recbench.training.fit_data import FitData
from recbench.training.fitting import fit

ROOT = Path(__file__).resolve().parents[1]
NEW_OF_MODELS = "test_a_step or mixed_precision"
SEEDS, SEEDS_EPOCHS = 5, 8


def new_tests(options: Namespace) -> bool:
    files = ["training/test_replay.py", "evaluation/test_blocks.py", "execution/test_packing.py"]
    chosen = f"(gpu and not test_gpu.py) or spoiled or packing or {NEW_OF_MODELS}"
    return _pytest(options, [*files, "models/test_gpu.py"], chosen)


def old_tests(options: Namespace) -> bool:
    return _pytest(options, ["models/test_gpu.py"], f"not ({NEW_OF_MODELS})")


def _pytest(options: Namespace, files: list[str], chosen: str) -> bool:
    # Verbose, so that what has passed is known even if the time runs out.
    way = ["--collect-only", "-qq"] if options.cpu else ["-vv", "--tb=short"]
    command = [sys.executable, "-m", "pytest", *way, "-k", chosen, *(f"tests/{f}" for f in files)]
    return not subprocess.run(command, cwd=ROOT).returncode


def recbole(options: Namespace) -> bool:
    """Both sides have recbench's default sizes."""
    if not importlib.util.find_spec("recbole"):
        print("\nRecBole is not installed, so it is not timed.")
        return True
    import peers_recbole

    peers_recbole.restore_removed_names()
    warnings.filterwarnings("ignore", module="recbole")  # they would bury the table
    del sys.argv[1:]  # which RecBole would read
    split, ratios = load(_data_keys("ml1m", options))[1], {}

    def compare(name: str) -> None:
        ours, params = _timing("ml1m", name, options), defaults(name, FitData.of(split).sizes)
        given = options.epochs, torch.get_num_threads(), not options.cpu
        theirs = peers_recbole.measure(Path.cwd(), name, params, *given, hurried=True)
        ratios[name] = (seconds := theirs["seconds"][0]) / ours.whole
        remark = theirs.get("note", "") + ours.remark
        _row(name, f"{ours.whole:.4f}", f"{seconds:.3f}", f"{ratios[name]:.1f}", remark)

    names = [name for name in options.models if name in MODELS["recbole"]]
    _header("An epoch plus a validation", "model", "recbench, s", "RecBole, s", "times as fast", "")
    with tempfile.TemporaryDirectory() as scratch:
        save_split(split, Path(scratch))
        with chdir(scratch):  # RecBole leaves logs in the working directory
            fine = _each(compare, [name for name in names if name not in APART])
            if ratios:
                mean, least = statistics.geometric_mean(ratios.values()), min(ratios.values())
                _row("geometric mean", "", "", f"{mean:.1f}", f"the least is {least:.1f}")
            return _each(compare, [name for name in names if name in APART]) and fine


def packing(options: Namespace) -> bool:
    _header("Races of BPRMF on ML-100K", "workers", "fits", "fits an hour", "times as many")
    rates, seconds = [], 0.8 * options.seconds / len(options.workers)

    def measure(workers: int) -> None:
        fits, spent = _count_fits(workers, seconds, options)
        rates.append(3600 * fits / spent)
        _row(workers, fits, f"{rates[-1]:,.0f}", f"{rates[-1] / rates[0]:.1f}")

    return _each(measure, options.workers)


def _count_fits(workers: int, seconds: float, options: Namespace) -> tuple[int, float]:
    """Stop a long sweep after `seconds`. Gives its fits, and the time since the first began."""
    count = f"n_jobs={workers}" if options.cpu else f"workers_per_gpu={workers}"
    keys = [*_data_keys("ml100k", options), "model=bprmf", "search=race", "logger=none"]
    keys += ["seed=range(32)", "split.seed=0", "hydra/launcher=parallel", f"hydra.launcher.{count}"]
    with tempfile.TemporaryDirectory() as scratch:
        sweep = subprocess.Popen(
            [sys.executable, "-m", "recbench", "-m", *keys, f"hydra.sweep.dir={scratch}/sweep"],
            env=os.environ | {"RECBENCH_CACHE_DIR": scratch},
            stdout=subprocess.DEVNULL,
        )
        with suppress(subprocess.TimeoutExpired):
            if sweep.wait(seconds):
                raise RuntimeError("The sweep failed.")
        files, now = list(Path(scratch, "fits").glob("*")), time.time()
        sweep.terminate()
        sweep.wait()
        if not (fits := {file.stem for file in files if file.suffix in (".pt", ".trial")}):
            raise RuntimeError(f"No fit ended in {seconds:.0f} s. Raise --minutes.")
        return len(fits), now - min(f.stat().st_mtime for f in files if f.suffix == ".lock")


def scores(options: Namespace) -> bool:
    def valid(name: str, replay: str) -> list[float]:
        keys = [f"trainer.replay={replay}", f"trainer.max_epochs={SEEDS_EPOCHS}"]
        job, split = load([*_data_keys("ml100k", options), f"model={name}", *keys])
        data = FitData.of(split)
        records = [fit(job.model, data, job.trainer, seed).record for seed in range(SEEDS)]
        if replay == "auto" and not options.cpu and not all(r.replayed_steps for r in records):
            raise RuntimeError(f"{name} was not replayed: {[r.replay_failure for r in records]}")
        return [record.valid for record in records]

    def compare(name: str) -> None:
        sides = valid(name, "false"), valid(name, "auto")
        gap = max(abs(plain - replayed) for plain, replayed in zip(*sides, strict=True))
        spreads = (f"{statistics.mean(side):.4f} ± {statistics.stdev(side):.4f}" for side in sides)
        _row(name, *spreads, f"{gap:.4f}")

    title = f"Validation NDCG@10 on ML-100K after {SEEDS_EPOCHS} epochs, over {SEEDS} seeds"
    _header(title, "model", "plain", "replayed", "the largest gap of a seed")
    return _each(compare, [name for name in options.models if name in TRAINED.split()])


def models(options: Namespace) -> bool:
    """Each model at its default settings. A closed form's epoch is its whole solution."""

    def measure(cell: tuple[str, str]) -> None:
        found, plain = _timing(*cell, options), ""
        if cell[1] in TRAINED.split():
            plain = f"{_timing(*cell, options, 'trainer.replay=false').train:.3f}"
        seconds = (f"{value:.3f}" for value in (found.train, found.valid, found.test))
        _row(*cell, plain, *seconds, f"{found.peak / 2**30:.2f}{found.remark}")

    columns = "plain epoch, s", "epoch, s", "validation, s", "test, s", "peak, GiB"
    _header("Each model", "data", "model", *columns)
    cells = [("demo" if options.cpu else "ml1m", name) for name in options.models]
    timeless = [name for name in options.models if name not in ("sasrec", "gru4rec", "bert4rec")]
    return _each(measure, cells + ([] if options.cpu else [("gowalla", name) for name in timeless]))


def _each(measure: Callable, subjects: Iterable) -> bool:
    fine = True
    for subject in subjects:
        try:
            measure(subject)
        except Exception:
            traceback.print_exc()
            fine = False
    return fine


def _data_keys(name: str, options: Namespace) -> list[str]:
    if options.cpu:
        return ["data=demo", "split=ro_rs", "trainer.accelerator=cpu"]
    return ["data=gowalla"] if name == "gowalla" else [f"data={name}", "split=ro_rs"]


def _timing(data: str, name: str, options: Namespace, *keys: str) -> Timing:
    return time_model([*_data_keys(data, options), f"model={name}", *keys], options.epochs)


def _header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    _row(*columns)
    _row("---", *["---:"] * (len(columns) - 1))


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
