import numpy as np
import pytest
import torch
from sklearn.metrics import ndcg_score, roc_auc_score
from torch_geometric import metrics as pyg

from recbench.evaluation.ranks import Hits
from tests.evaluation.cases import TEST, TRAIN, VALID, measurement, noise, random_grid, run

GRID = random_grid(40, 160)
GRID[:, :2] = TRAIN, TEST
SCORES = noise(GRID.shape) + (GRID == TEST)
SEEN = np.isin(GRID, [TRAIN, VALID])


@pytest.mark.parametrize("k", [1, 5, 20])
def test_top_k_metrics_agree_with_torch_geometric(k):
    peers = {
        "precision": pyg.LinkPredPrecision(k),
        "recall": pyg.LinkPredRecall(k),
        "f1": pyg.LinkPredF1(k),
        "hit": pyg.LinkPredHitRatio(k),
        "mrr": pyg.LinkPredMRR(k),
        "map": pyg.LinkPredMAP(k),
        "ndcg": pyg.LinkPredNDCG(k),
        "coverage": pyg.LinkPredCoverage(k, GRID.shape[1]),
    }
    top = torch.tensor(np.where(SEEN, -np.inf, SCORES)).topk(k).indices
    ours = run(GRID, SCORES, [k]).metrics
    for name, peer in peers.items():
        peer.update(top, torch.tensor(GRID == TEST).nonzero().T)
        assert ours[f"{name}@{k}"] == pytest.approx(float(peer.compute()), abs=1e-6), name


def test_ndcg_agrees_with_scikit_learn():
    theirs = ndcg_score(GRID == TEST, np.where(SEEN, -99, SCORES), k=10)
    assert run(GRID, SCORES).metrics["ndcg@10"] == pytest.approx(theirs)


def test_auc_with_ties_agrees_with_scikit_learn():
    scores = SCORES.round()
    theirs = [
        roc_auc_score(row[~seen] == TEST, values[~seen])
        for row, values, seen in zip(GRID, scores, SEEN, strict=True)
    ]
    ours = run(GRID, scores).metrics
    assert ours["auc"] == pytest.approx(np.mean(theirs))
    assert ours["gauc"] == pytest.approx(np.average(theirs, weights=(GRID == TEST).sum(1)))


def test_invalid_and_unreleased_on_a_worked_example():
    # u0 is last seen at 5 in train and at 8 overall. i2 first appears at 5, i3 at 8, i4 at 4,
    # and i1, which train lacks, at 8.
    grid = [[TRAIN, TEST, 0, 0, 0], [0, 0, TRAIN, TRAIN, TRAIN]]
    times = [[5, 8, 0, 0, 0], [0, 0, 5, 8, 4]]
    metrics = run(grid, np.zeros((2, 5)), times=times).metrics
    assert (metrics["invalid@10"], metrics["unreleased@10"]) == (3, 2)


def test_a_metric_accumulates_over_updates():
    first = Hits.at(np.array([0, 1]), np.array([1, 1]), np.array([1, 1]))
    second = Hits.at(np.array([0]), np.array([2]), np.array([1]))
    assert measurement("hit@1", first, second) == pytest.approx(2 / 3)
