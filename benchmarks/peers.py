"""Time recbench beside RecBole and irspack, in one run on one machine.

    python benchmarks/peers.py
    python benchmarks/peers.py --models bprmf ease --repeats 5

The first run installs the pinned peers from PyPI. Both sides get the same split, sizes and CPU
threads, each in a fresh process. Use a quiet machine: wall time far above CPU time shows that it
was not.

Each tool runs as shipped. recbench tunes glibc's allocator for itself; RecBole does not, and its
largest models would gain from that.
"""

import argparse
import json
import os
import pickle
import platform
import statistics
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from peers_install import STEPS, install
from peers_timing import Figures

from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.models.formulas import Sizes
from recbench.training.fit_data import FitData

HERE = Path(__file__).resolve().parent

_PAIRS = {"dim": 64, "batch_size": 4096}
_ROWS = {"dim": 64, "batch_size": 256}
# The sizes that fix the amount of work. Every other value is the model's default.
APART = ("fism", "nais")  # RecBole pads every history to the longest, so these ratios are huge
MODELS = {
    "recbole": {
        "bprmf": _PAIRS,
        "ncf": {**_PAIRS, "mlp": [64, 32, 16]},
        "fism": _PAIRS,
        "nais": {**_PAIRS, "attention_dim": 32},
        "ngcf": {**_PAIRS, "layers": 3},
        "lightgcn": {**_PAIRS, "layers": 2},
        "cdae": _ROWS,
        "multivae": {**_ROWS, "hidden_dim": 600},
        "enmf": _ROWS,
    },
    "irspack": {"ease": {}, "itemknn": {}, "ials": {"dim": 64}},
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [name for models in MODELS.values() for name in models]
    parser.add_argument("--parts", nargs="+", choices=list(MODELS), default=list(MODELS))
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    parser.add_argument("--repeats", type=int, default=3, help="timings behind each median")
    parser.add_argument("--threads", type=int, default=1, help="for the irspack part")
    parser.add_argument("--env", type=Path, default=HERE / ".peers", help="where the peers live")
    options = parser.parse_args()
    if min(options.repeats, options.threads) < 1:
        parser.error("--repeats and --threads must be at least 1")
    if not any(name in MODELS[peer] for peer in options.parts for name in options.models):
        parser.error("none of these --models is in these --parts")
    return options


def defaults(name: str, sizes: Sizes) -> dict[str, Any]:
    (job,) = make_plan([f"model={name}", "tuned=false"]).jobs
    return {"_target_": job.model.target, **job.model.with_numbers(sizes).params}


def load_split(peer: str) -> tuple[Split, str]:
    """Return the part's split and a name for it."""
    fixed = Path(os.environ.get("RECBENCH_DATA_DIR", ""), "ml-100k-ro_rs")
    if peer == "recbole" and fixed.is_dir():
        settings, label = ["data=presplit", f"data.path={fixed}"], fixed.name
    else:
        name = "ml100k" if peer == "recbole" else "ml1m"
        settings, label = [f"data={name}", "split=ro_rs"], f"{name}, core5, ro_rs"
    (job,) = make_plan(settings).jobs
    return prepare(job.data, job.filter, job.split, None), label


def save_split(split: Split, folder: Path) -> None:
    (folder / "split.pickle").write_bytes(pickle.dumps(split))
    parts = {name: np.stack([part.users, part.items]) for name, part in split.parts.items()}
    np.savez(folder / "split.npz", shape=[split.n_users, split.n_items], **parts)


def run_side(side: str, python: str | Path, folder: Path, request: dict[str, Any]) -> Figures:
    """Run peers_<side>.py on the request, and return its figures for each model."""
    print(f"Timing {side}: {', '.join(request['models'])}", file=sys.stderr)
    (folder / "request.json").write_text(json.dumps(request))
    limits = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    done = subprocess.run(
        [python, HERE / f"peers_{side}.py", folder],
        cwd=folder,  # RecBole leaves logs in the working directory
        env=os.environ | dict.fromkeys(limits, str(request["threads"])),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{side} failed:\n{done.stderr}")
    return json.loads((folder / "reply.json").read_text())


def print_ratios(
    title: str, peer: str, ours: Figures, theirs: Figures, key: str
) -> list[np.ndarray]:
    """Print a Markdown table of wall and CPU seconds, and return each model's two ratios."""
    checked = key == "seconds" and all("ndcg" in figures for figures in theirs.values())
    header = ["model", "recbench s (CPU)", f"{peer} s (CPU)", "times as fast (CPU)"]
    header += ["recbench NDCG@10", f"{peer} NDCG@10"] if checked else []
    rows, ratios = [], []
    for name in ours:
        sides = ours[name], theirs[name]
        ratios.append(np.divide(theirs[name][key], ours[name][key]))
        times = ["{:.3f} ({:.3f})".format(*side[key]) for side in sides]
        scores = [f"{side['ndcg']:.4f}" for side in sides] if checked else []
        mark = " *" if "note" in theirs[name] else ""
        rows.append([name + mark, *times, "{:.2f} ({:.2f})".format(*ratios[-1]), *scores])
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    print(f"\n{title}\n")
    for row in (header, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
    return ratios


def report(peer: str, label: str, threads: int, ours: Figures, theirs: Figures) -> None:
    pin = next(pin for step in STEPS[peer] for pin in step if pin.startswith(f"{peer}=="))
    setting = f"{label}; {threads} thread(s); {pin}"
    if peer == "irspack":
        print_ratios(f"Fit plus full test: {setting}", peer, ours, theirs, "seconds")
        print_ratios("The test alone", peer, ours, theirs, "test_seconds")
        print("\nrecbench's test includes AUC, which needs exact ranks; irspack's, a top 10.")
        return
    ratios = print_ratios(f"An epoch plus a validation: {setting}", peer, ours, theirs, "seconds")
    if kept := [ratio for name, ratio in zip(ours, ratios, strict=True) if name not in APART]:
        wall, cpu = map(statistics.geometric_mean, zip(*kept, strict=True))
        print(f"\nGeometric mean without FISM and NAIS: {wall:.2f} ({cpu:.2f} by CPU time).")
    for name, figures in theirs.items():
        if "note" in figures:
            print(f"* RecBole's {name} is {figures['note']}.")


def compare(peer: str, names: list[str], options: argparse.Namespace) -> None:
    python = install(peer, options.env.resolve())
    split, label = load_split(peer)
    sizes = FitData.of(split).sizes
    request = {
        "models": {name: defaults(name, sizes) | MODELS[peer][name] for name in names},
        "repeats": options.repeats,
        "threads": options.threads if peer == "irspack" else 1,
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        save_split(split, folder)
        ours = run_side("recbench", sys.executable, folder, request | {"peer": peer})
        theirs = run_side(peer, python, folder, request)
    report(peer, label, request["threads"], ours, theirs)


def main() -> None:
    options = parse_arguments()
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, torch {version('torch')}. "
        f"Medians of {options.repeats}."
    )
    for peer in options.parts:
        if names := [name for name in MODELS[peer] if name in options.models]:
            compare(peer, names, options)


if __name__ == "__main__":
    try:
        main()
    except RecbenchError as error:
        sys.exit(f"Error: {error}")
