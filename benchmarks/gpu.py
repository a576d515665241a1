"""Test and time recbench on a GPU, in under 8 minutes and with no network.

    python benchmarks/gpu.py
    python benchmarks/gpu.py --parts models --models lightgcn ngcf --minutes 30
    python benchmarks/gpu.py --cpu

The parts, in order:
new_tests  The tests that have never passed on a card.
recbole    An epoch plus a validation on ML-1M, beside RecBole's if this Python can import it.
packing    The fits an hour of a tuned sweep, with 1, 4 and 8 workers on the card.
scores     Replayed fits against plain ones, over five seeds.
old_tests  The other tests that need a GPU.
models     Each model's epoch, validation and test, on ML-1M and Gowalla.

Each part has a process and a share of the time, and prints its results as they come. One that
fails or is cut short does not stop the next. RECBENCH_DATA_DIR must hold ml-1m, ml-100k and
gowalla. `--cpu` runs the same code on the synthetic demo data, only to show that it runs.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

# Each part's share of the time. What one leaves goes to the later ones.
SHARES = {"new_tests": 9, "recbole": 12, "packing": 12, "scores": 6, "old_tests": 3, "models": 4}
TRAINED = (
    "bprmf lightgcn sasrec multivae ncf ngcf gru4rec bert4rec cdae enmf svdpp xsimgcl fism nais"
)
CLOSED_FORMS = "pop itemknn rp3beta ease ials gfcf"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = [*TRAINED.split(), *CLOSED_FORMS.split()]
    parser.add_argument("--cpu", action="store_true", help="a trial at a tiny size, with no GPU")
    parser.add_argument("--minutes", type=float, default=7.8, help="for all parts together")
    parser.add_argument("--parts", nargs="+", choices=list(SHARES), default=list(SHARES))
    parser.add_argument("--models", nargs="+", choices=names, default=names)
    parser.add_argument("--epochs", type=int, default=3, help="timings behind each median")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4, 8], help="on one GPU")
    parser.add_argument("--run", nargs=2, help=argparse.SUPPRESS)  # a part and its seconds
    if parser.parse_args().cpu:
        parser.set_defaults(models=["bprmf", "ease"], epochs=1, workers=[2])
    return parser.parse_args()


def run_part(name: str, seconds: float) -> str | None:
    """What went wrong, if anything. A fault of CUDA spoils its whole process."""
    command = [sys.executable, "-u", __file__, *sys.argv[1:], "--run", name, str(seconds)]
    part = subprocess.Popen(command)
    try:
        return "failed" if part.wait(seconds) else None
    except subprocess.TimeoutExpired:
        for process in [*psutil.Process(part.pid).children(recursive=True), part]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        part.wait()
        return "ran out of time"


def main() -> None:
    options = parse_arguments()
    if options.run:
        import gpu_parts  # which imports torch

        name, options.seconds = options.run[0], float(options.run[1])
        sys.exit(0 if getattr(gpu_parts, name)(options) else 1)
    end = time.monotonic() + 60 * options.minutes
    if not options.cpu:
        question = "import torch; print(torch.cuda.get_device_name(), 'torch', torch.__version__)"
        card = subprocess.run([sys.executable, "-c", question], capture_output=True, text=True)
        if card.returncode or "RECBENCH_DATA_DIR" not in os.environ:
            sys.exit("This benchmark needs a CUDA GPU and RECBENCH_DATA_DIR. Or pass --cpu.")
        print(f"{card.stdout.strip()}, {os.cpu_count()} cores", flush=True)
    faults = []
    for at, name in enumerate(options.parts):
        started, later = time.monotonic(), sum(SHARES[one] for one in options.parts[at:])
        fault = run_part(name, (end - started) * SHARES[name] / later)
        took = f"{time.monotonic() - started:.0f} s"
        print(f"\nThe part {name} {fault or 'ended'} after {took}.", flush=True)
        faults += [f"{name} {fault}"] if fault else []
    if faults:
        sys.exit(f"Not all parts ended well: {', '.join(faults)}.")


if __name__ == "__main__":
    main()
