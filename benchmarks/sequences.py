"""Time an epoch of SASRec beside RecBole and RecTools, in one run on one CPU thread.

    python benchmarks/sequences.py

All three get each ML-100K user's newest items, so that they learn from the same targets, with the
same sizes, cross-entropy over the catalogue, and as many targets in a step. The first run installs
the pinned peers from PyPI.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from peers import HERE, defaults, run_side
from peers_install import install

from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from recbench.models.formulas import Sizes


def newest_rows(length: int) -> pd.DataFrame:
    """Users and items are numbered from 0, and no two rows have one time."""
    (job,) = make_plan(["data=ml100k", "split=to_ls"]).jobs
    train = prepare(job.data, job.filter, job.split, None).train
    rows = pd.DataFrame({"user": train.users, "item": train.items, "time": train.timestamps})
    rows = rows.sort_values(["user", "time"]).groupby("user").tail(length + 1)
    return rows.assign(item=pd.factorize(rows["item"])[0], time=np.arange(len(rows)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--length", type=int, default=50, help="of a sequence, at most")
    parser.add_argument("--repeats", type=int, default=3, help="timings behind each median")
    parser.add_argument("--env", type=Path, default=HERE / ".peers", help="where the peers live")
    options = parser.parse_args()
    pythons = {peer: install(peer, options.env.resolve()) for peer in ("rectools", "recbole")}
    rows = newest_rows(options.length)
    sizes = Sizes(rows["user"].nunique(), rows["item"].nunique(), len(rows))
    params = defaults("sasrec", sizes) | {"max_length": options.length}
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        rows.to_csv(Path(scratch, "rows.csv"), index=False)
        for tool, python in {"recbench": sys.executable, **pythons}.items():
            request = {"models": {tool: params}, "repeats": options.repeats, "threads": 1}
            found |= run_side("sasrec", python, Path(scratch), request)
    print("| tool | targets | an epoch, s (CPU) | times recbench's (CPU) | |")
    print("|---|---:|---:|---:|---|")
    for tool, figures in found.items():
        seconds = "{:.2f} ({:.2f})".format(*figures["seconds"])
        ratio = "{:.1f} ({:.1f})".format(
            *np.divide(figures["seconds"], found["recbench"]["seconds"])
        )
        print(
            f"| {tool} | {figures['targets']:,} | {seconds} | {ratio} | {figures.get('note', '')} |"
        )


if __name__ == "__main__":
    main()
