"""What ranking costs on one CPU thread, beside the bare product of a model's scores.

    python benchmarks/ranking.py
    python benchmarks/ranking.py --keys data=amazon_toys_5core model=ncf trainer.max_epochs=2

It fits BPRMF on Gowalla, or what --keys say, and then times these in turns. The bare product is the
model's `score` of every test user, with nothing done to the scores. The test is also run with whole
rows sorted, which must give the same ranks, and the validation with every user ranked.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from unittest import mock

import torch

from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from recbench.evaluation import shortlists
from recbench.evaluation.blocks import block_size
from recbench.evaluation.evaluate import evaluate
from recbench.evaluation.validation import Validator
from recbench.training.fitting import FitData, fit


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--keys", nargs="+", default=["data=gowalla", "model=bprmf"])
    parser.add_argument("--repeats", type=int, default=3, help="timings behind each median")
    options = parser.parse_args()
    torch.set_num_threads(1)
    (job,) = make_plan([*options.keys, "trainer.accelerator=cpu"]).jobs
    split = prepare(job.data, job.filter, job.split, job.cache_dir)
    data = FitData.of(split)
    found = fit(job.model, data, job.trainer, job.seed)
    device, tested = found.model.device, []
    validator = Validator(data.validation, device, job.trainer.valid_users, job.seed)

    def bare(score: Callable) -> None:
        users = torch.as_tensor(split.test_cases.users)
        for block in users.split(block_size(split.n_items, device)):
            score(block)

    def test(score: Callable, wide: int = shortlists.WIDE) -> None:
        with mock.patch.object(shortlists, "WIDE", wide):
            tested.append(evaluate(score, split, job.sampling, job.cutoffs, device))

    steps = {
        "the bare product": bare,
        "the test": test,
        "the test, with whole rows sorted": partial(test, wide=split.n_items + 1),
        "a validation": validator,
        "a validation, with every user ranked": lambda score: validator(lambda users: score(users)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in steps}
    with found.model.scoring() as score:
        for _ in range(options.repeats):
            for name, step in steps.items():
                started = time.process_time()
                step(score)
                seconds[name].append(time.process_time() - started)

    print("| step | CPU s | times the bare product |\n|---|---:|---:|")
    for name, times in seconds.items():
        ratios = [own / bare for own, bare in zip(times, seconds["the bare product"], strict=True)]
        print(f"| {name} | {statistics.median(times):.2f} | {statistics.median(ratios):.2f} |")
    first = tested[0]
    if not all(one.users.equals(first.users) and one.metrics == first.metrics for one in tested):
        raise SystemExit("The two ways gave different ranks.")
    scores = ", ".join(
        f"{key} {value:.6f}" for key, value in first.metrics.items() if "ndcg" in key
    )
    print(f"\nBoth ways gave the same ranks. After {found.record.epochs} epochs: {scores}.")


if __name__ == "__main__":
    main()
