"""irspack's side: a whole fit, then a full-ranking test."""

import os
from pathlib import Path
from typing import Any

import irspack
import numpy as np
import scipy.sparse as sp
from peers_timing import Figures, median, serve, timed

BLOCK = 2048  # users scored at once. At its default of 128, testing EASE takes over twice as long


def fit(name: str, params: dict[str, Any], train: sp.csr_matrix, threads: int) -> Any:
    if name == "ease":
        return irspack.DenseSLIMRecommender(train, reg=params["reg"]).learn()
    if name == "itemknn":
        # irspack counts an item among its own neighbours, and keeps those of the history's item
        # where recbench keeps those of the scored item. These two changes make the models equal.
        model = irspack.CosineKNNRecommender(
            train, params["shrink"], normalize=True, top_k=params["k"] + 1, n_threads=threads
        ).learn()
        model._W = model._W.T.tocsc()
        return model
    return irspack.IALSRecommender(
        train,
        n_components=params["dim"],
        alpha0=params["negative_weight"],
        reg=params["reg"],
        train_epochs=params["sweeps"],
        n_threads=threads,
    ).learn()


def measure(folder: Path, name: str, params: dict[str, Any], repeats: int, threads: int) -> Figures:
    os.environ["IRSPACK_NUM_THREADS_DEFAULT"] = str(threads)
    split = np.load(folder / "split.npz")
    train, valid, test = (
        sp.csr_matrix((np.ones(split[part].shape[1]), split[part]), shape=tuple(split["shape"]))
        for part in ("train", "valid", "test")
    )

    def evaluate(model: Any) -> float:
        judge = irspack.Evaluator(
            test, cutoff=10, masked_interactions=train + valid, n_threads=threads, mb_size=BLOCK
        )
        return judge.get_score(model)["ndcg"]

    totals, tests = [], []
    for _ in range(repeats):
        model, fitting = timed(fit, name, params, train, threads)
        ndcg, testing = timed(evaluate, model)
        totals.append(fitting + testing)
        tests.append(testing)
    return {"seconds": median(totals), "test_seconds": median(tests), "ndcg": ndcg}


if __name__ == "__main__":
    serve(measure)
