"""Time to load a synthetic CSV log, side by side with another checkout of recbench.

    python benchmarks/loading.py --against OTHER_CHECKOUT [--rows 20000000] [--rounds 3]

The two take turns, each time in a fresh process with no cache. Loading is reading, checking,
filtering and splitting, and both must arrive at the same split.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from scale_data import write_log

# It uses only what release 45ded09 has too.
PROGRAM = """
import json, resource, sys, time
from recbench.config.plan import make_plan
from recbench.data.prepare import prepare

(job,) = make_plan(["data=file", f"data.path={sys.argv[1]}", "data.min_rating=3"]).jobs
wall, cpu = time.perf_counter(), time.process_time()
split = prepare(job.data, job.filter, job.split, None)
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps([cpu, wall, peak / 2**30, split.fingerprint]))
"""


def measure(checkout: Path, log: Path) -> tuple[float, float, float, str]:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
    command = [sys.executable, "-c", PROGRAM, log.name]
    return tuple(json.loads(subprocess.check_output(command, env=environment, cwd=log.parent)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, required=True, metavar="CHECKOUT")
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if not (arguments.against / "src" / "recbench").is_dir():
        parser.error(f"{arguments.against} is no checkout of recbench.")
    checkouts = {"this": Path(__file__).parents[1], "other": arguments.against}
    with tempfile.TemporaryDirectory() as folder:
        write_log(log := Path(folder) / "synthetic.csv", arguments.rows)
        rounds = [
            {name: measure(checkout, log) for name, checkout in checkouts.items()}
            for _ in range(arguments.rounds)
        ]
    if len({result[-1] for one in rounds for result in one.values()}) > 1:
        sys.exit("The checkouts made different splits.")
    print("| checkout | CPU, s: median | each round | wall, s: median | peak, GiB |")
    print("|---" + "|---:" * 4 + "|")
    for name in checkouts:
        cpu, wall, peak, _ = zip(*(one[name] for one in rounds), strict=True)
        each = ", ".join(f"{seconds:.1f}" for seconds in cpu)
        print(f"| {name} | {median(cpu):.1f} | {each} | {median(wall):.1f} | {max(peak):.2f} |")


if __name__ == "__main__":
    main()
