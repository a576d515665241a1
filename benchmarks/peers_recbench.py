"""recbench's side: the fit and the evaluation that a job runs, without the fit cache."""

import dataclasses
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peers_timing import Figures, clock, median, serve, timed

from recbench.data.part import Part
from recbench.data.split import Split
from recbench.evaluation.evaluate import evaluate
from recbench.evaluation.settings import SamplingSettings
from recbench.models.settings import ModelSettings
from recbench.training.fit_data import FitData
from recbench.training.fitting import Fit, fit
from recbench.training.settings import TrainerSettings

FULL = SamplingSettings(name="full", distribution="full", seed=0)


def epochs(model: ModelSettings, split: Split, trainer: TrainerSettings) -> Figures:
    """From one epoch's end to the next, so Lightning's share counts and the first is a warm-up."""
    ends = []
    fit(model, FitData.of(split), trainer, 0, lambda _: ends.append(clock()))
    return {"seconds": median(np.diff(ends, axis=0))}


def fit_and_test(
    model: ModelSettings, split: Split, trainer: TrainerSettings, repeats: int
) -> Figures:
    nothing = np.empty(0, np.int32)  # irspack does not validate either
    data = dataclasses.replace(FitData.of(split), valid=Part(nothing, nothing))

    def test(fitted: Fit) -> float:
        with fitted.model.scoring() as score:
            return evaluate(score, split, FULL, [10], torch.device("cpu")).metrics["ndcg@10"]

    totals, tests = [], []
    for _ in range(repeats):
        fitted, fitting = timed(fit, model, data, trainer, 0)
        ndcg, testing = timed(test, fitted)
        totals.append(fitting + testing)
        tests.append(testing)
    return {"seconds": median(totals), "test_seconds": median(tests), "ndcg": ndcg}


def measure(
    folder: Path, name: str, params: dict[str, Any], repeats: int, threads: int, peer: str
) -> Figures:
    torch.set_num_threads(threads)
    split = pickle.loads((folder / "split.pickle").read_bytes())
    model = ModelSettings(name=name, target=params.pop("_target_"), params=params)
    trainer = TrainerSettings(max_epochs=1 + repeats, patience=1 + repeats, accelerator="cpu")
    if peer == "recbole":
        return epochs(model, split, trainer)
    return fit_and_test(model, split, trainer, repeats)


if __name__ == "__main__":
    serve(measure)
