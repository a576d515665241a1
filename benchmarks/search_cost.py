"""What a default sweep's search costs and gains, beside a release that shipped tuned files.

    git worktree add ../released 45ded09
    python benchmarks/search_cost.py --against ../released

Each model runs on ML-100K and Last.FM, under the protocol of its tuned file there: `untuned` and
`tuned` in that checkout, and as a `race` in this one. The cost is the CPU time of the fits and the
test, on one thread. The start of a command, which is the same on both sides, is left out.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TABLE = HERE / "results/search_cost.csv"
CLOSED = ("itemknn", "rp3beta", "ease", "ials", "gfcf")
TRAINED = ("bprmf", "svdpp", "ncf", "fism", "nais", "ngcf", "lightgcn", "cdae", "multivae", "enmf")
KINDS = {"untuned": "tuned=false", "tuned": "tuned=true", "race": "search=race"}
_UNFILTERED = ("bprmf", "lightgcn", "ngcf")  # on Last.FM


def serve() -> None:
    """Run each line of keys with the recbench that is on the path."""
    from recbench.config.plan import make_plan
    from recbench.data.prepare import prepare
    from recbench.experiment import run_experiment

    for line in sys.stdin:
        (job,) = make_plan([*line.split(), "cache=false", "logger=none"]).jobs
        split = prepare(job.data, job.filter, job.split, None)
        started = time.process_time()
        result = run_experiment(job, split).result
        seconds = time.process_time() - started
        found = {"seconds": seconds, "valid": result["fit"]["valid"]}
        print(json.dumps(found | {"test": result["metrics"]["ndcg@10"]}), flush=True)


def measure(checkout: Path, kind: str, cells: list[tuple[str, str, int]]) -> None:
    import pandas as pd
    from suite import keep

    with subprocess.Popen(
        [sys.executable, "-c", "import search_cost; search_cost.serve()"],
        env=os.environ
        | {"PYTHONPATH": f"{checkout / 'src'}{os.pathsep}{HERE}", "OMP_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        for data, model, seed in cells:
            unfiltered = "filter=none" if data == "lastfm" and model in _UNFILTERED else ""
            keys = f"data={data} model={model} seed={seed} {unfiltered} {KINDS[kind]}"
            print(keys, file=server.stdin, flush=True)
            row = {"data": data, "model": model, "seed": seed, "kind": kind}
            row |= json.loads(server.stdout.readline())
            keep(TABLE, pd.DataFrame([row]).round(5), ("data", "model", "seed", "kind"))


def summary() -> None:
    import numpy as np
    import pandas as pd

    wide = pd.read_csv(TABLE).pivot(index=["model", "data", "seed"], columns="kind")

    def ratio(column: str, whole: str) -> pd.Series:
        sums = (
            wide[column].reindex(columns=["race", whole]).dropna().groupby(["model", "data"]).sum()
        )
        return sums["race"] / sums[whole]

    cost, share = ratio("seconds", "untuned"), ratio("test", "tuned")
    print(pd.DataFrame({"times the cost": cost, "share of the tuned score": share}).round(3))
    print(f"The cost, as a geometric mean: {np.exp(np.log(cost).mean()):.1f} times.")
    print(f"The share: {share.mean():.1%} on average, and at least {share.min():.1%}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--against", type=Path, required=True, help="a checkout of 45ded09")
    parser.add_argument("--models", nargs="*", default=[*CLOSED, *TRAINED])
    parser.add_argument("--data", nargs="+", default=["ml100k", "lastfm"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    given = parser.parse_args()
    for kind in given.kinds:
        models = [model for model in given.models if kind != "tuned" or model in TRAINED]
        checkout = HERE.parent if kind == "race" else given.against.resolve()
        measure(checkout, kind, list(itertools.product(given.data, models, given.seeds)))
    summary()


if __name__ == "__main__":
    main()
