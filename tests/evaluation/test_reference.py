"""Values on fixed splits of MovieLens 100K, which RecBole 1.2.1 gives for EASE too."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.cases import TEST, TRAIN, VALID, run, scheme

NAMES = ["recall", "precision", "hit", "mrr", "map", "ndcg", "auc", "gauc", "novelty", "coverage"]
EASE = [0.2808, 0.1835, 0.7550, 0.4761, 0.1854, 0.2976, 0.9120, 0.8944, 2.2416, 0.2868]
POP = [0.1238, 0.0842, 0.5069, 0.2313, 0.0603, 0.1233, 0.8247, 0.8166, 1.5739, 0.0540]


@cache
def grid_and_ease(folder):
    if not folder.is_dir():
        pytest.skip(f"needs {folder.name} in RECBENCH_DATA_DIR")
    parts = {TRAIN: "train", VALID: "valid", TEST: "test"}
    rows = pd.concat(
        pd.read_csv(folder / f"{name}.tsv", sep="\t").assign(part=code)
        for code, name in parts.items()
    )
    user, item = rows.columns[:2]
    grid = rows.pivot(index=user, columns=item, values="part").fillna(0).to_numpy(int)
    train = (grid == TRAIN).astype(float)
    inverse = np.linalg.inv(train.T @ train + 250 * np.eye(train.shape[1]))
    return grid, train @ (np.eye(len(inverse)) - inverse / np.diag(inverse))


def values(result):
    return [result.metrics[name if "auc" in name else f"{name}@10"] for name in NAMES]


def test_ease(data_dir):
    assert values(run(*grid_and_ease(data_dir / "ml-100k-ro_rs"))) == pytest.approx(EASE, abs=5e-5)


def test_ease_on_the_temporal_split(data_dir):
    metrics = run(*grid_and_ease(data_dir / "ml-100k-to_rs")).metrics
    assert metrics["ndcg@10"] == pytest.approx(0.1204, abs=5e-5)


def test_pop_within_what_the_order_of_ties_moves(data_dir):
    grid, _ = grid_and_ease(data_dir / "ml-100k-ro_rs")
    counts = np.broadcast_to((grid == TRAIN).sum(0), grid.shape)
    assert values(run(grid, counts)) == pytest.approx(POP, abs=0.003)


@pytest.mark.parametrize(
    ("keys", "ndcg"),
    [({}, 0.467), ({"distribution": "popularity"}, 0.353), ({"per": "user"}, 0.672)],
)
def test_sampled_ease(data_dir, keys, ndcg):
    grid, scores = grid_and_ease(data_dir / "ml-100k-ro_rs")
    runs = [run(grid, scores, sampling=scheme(100, seed=seed, **keys)) for seed in range(3)]
    assert np.mean([each.metrics["ndcg@10"] for each in runs]) == pytest.approx(ndcg, abs=0.005)
