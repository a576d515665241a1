"""What histories cost on ML-1M: successive targets beside the last one, and one new user.

    python benchmarks/histories.py

The cost of a target is the CPU time of SASRec's fit, with its validations, and of its test, for a
fixed number of epochs. Each runs in a process of its own, which gives its peak memory. An answer's
time is the median of 50 calls of a saved model, each for another history of 100 items.
"""

import argparse
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from suite import RESULTS, planned

import recbench
from recbench.experiment import run_experiment
from recbench.runs.csv_text import write_csv


def cost(target: str, epochs: int) -> dict[str, object]:
    keys = ["split=gt_rs", f"split.target={target}", f"trainer.max_epochs={epochs}", "cache=false"]
    job, split = planned("ml1m", "sasrec", 0, keys)
    started = time.process_time()
    run_experiment(job, split)
    return {
        "what": f"sasrec, max_epochs={epochs}, target={target}",
        "cases": len(split.test_cases),
        "seconds": round(time.process_time() - started, 1),
        "peak_gib": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 2),
    }


def answer(model: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"save": "tested", "trainer.max_epochs": 1}
        run = recbench.run("ml1m", model, split="to_ls", settings=settings, out=folder)
        saved, items = recbench.load_model(folder), np.unique(np.concatenate(run.users["held_out"]))
        rng, seconds = np.random.default_rng(0), []
        for _ in range(50):
            history = {"new": rng.choice(items, 100, replace=False)}
            started = time.process_time()
            saved.recommend(history=history)
            seconds.append(time.process_time() - started)
    median = round(statistics.median(seconds), 4)
    return {"what": f"{model}, one history", "cases": 1, "seconds": median}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--epochs", type=int, default=1, help="more make the ratio smaller")
    epochs = parser.parse_args().epochs
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(cost, ("last", "successive"), (epochs, epochs)))
    table = pd.DataFrame([*rows, *map(answer, ("ease", "ials", "sasrec"))])
    write_csv(table, RESULTS / "histories.csv")
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
