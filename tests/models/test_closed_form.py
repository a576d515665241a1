"""The closed-form models against their definitions, written plainly in float64."""

import numpy as np
import pytest
import torch

from recbench.errors import DivergedError, RecbenchError
from tests.models import cases

SPLIT = cases.ragged(n_users=150)
X = cases.dense(SPLIT).numpy()
N = X.shape[1]


def fitted(name, **params):
    return cases.fitted(cases.settings(name, **params), SPLIT).model


def assert_scores(model, expected):
    np.testing.assert_allclose(cases.scores(model).numpy(), expected, rtol=1e-4, atol=2e-5)


@pytest.fixture(params=[0, 10**9], ids=["sparse", "dense"])
def both_ways(request, monkeypatch, both_branches):
    """Of fitting and of scoring neighbours, the sparse way in many small parts."""
    for cost in ("neighbours._ENTRY_COST", "item_weights._SCORE_ENTRY_COST"):
        monkeypatch.setattr(f"recbench.models.bases.{cost}", request.param)
    for module in ("neighbours", "item_weights"):
        monkeypatch.setattr(f"recbench.models.bases.{module}.tile_rows", lambda *_: 3000)


def pruned(weights, k):
    kept = np.zeros_like(weights)
    for i in range(N):
        nearest = sorted((j for j in range(N) if j != i), key=lambda j: -round(weights[j, i], 12))
        kept[nearest[:k], i] = weights[nearest[:k], i]
    return kept


def test_pop_counts_train_interactions_at_any_batch_size():
    for block in (1, 2, 6):
        np.testing.assert_array_equal(
            cases.scores(fitted("pop"), block), np.tile(X.sum(0), (150, 1))
        )


@pytest.mark.parametrize(("k", "shrink"), [(5, 0), (5, 7.5), (1000, 0)])
def test_itemknn(k, shrink, both_ways):
    weights = np.zeros((N, N))
    for j, i in np.ndindex(N, N):
        if common := X[:, i] @ X[:, j]:
            weights[j, i] = common / (np.linalg.norm(X[:, i]) * np.linalg.norm(X[:, j]) + shrink)
    assert_scores(fitted("itemknn", k=k, shrink=shrink), X @ pruned(weights, k))


def test_equal_neighbours_are_taken_in_index_order(both_ways):
    split = cases.split_of(1, 5, [(0, item) for item in range(5)])
    model = cases.fitted(cases.settings("itemknn", k=2), split).model
    assert model.neighbours.view(5, 2).tolist() == [[1, 2], [0, 2], [0, 1], [0, 1], [0, 1]]


@pytest.mark.parametrize(("k", "alpha", "beta"), [(5, 1.0, 0.5), (1000, 0.7, 0.2)])
def test_rp3beta(k, alpha, beta, both_ways):
    def steps(edges):
        return (edges / np.maximum(1, edges.sum(1, keepdims=True))) ** alpha

    weights = steps(X.T) @ steps(X) / np.maximum(1, X.sum(0)) ** beta
    assert_scores(fitted("rp3beta", k=k, alpha=alpha, beta=beta), X @ pruned(weights, k))


@pytest.mark.parametrize("name", ["itemknn", "rp3beta"])
def test_the_sparse_way_and_the_dense_way_agree_to_the_bit(name, monkeypatch):
    scores = []
    for cost in (0, 10**9):
        monkeypatch.setattr("recbench.models.bases.neighbours._ENTRY_COST", cost)
        monkeypatch.setattr("recbench.models.bases.item_weights._SCORE_ENTRY_COST", cost)
        scores.append(cases.scores(fitted(name, k=7)))
    assert torch.equal(*scores)


def test_items_with_no_common_user_have_no_neighbours(both_ways):
    split = cases.split_of(3, 4, [(0, 0), (1, 1)], [(0, 1)])
    assert not cases.scores(cases.fitted(cases.settings("itemknn"), split).model).any()


def test_ease_is_a_ridge_regression_of_each_item_on_the_others():
    expected = np.zeros_like(X)
    for i in range(N):
        rest = np.delete(X, i, axis=1)
        expected[:, i] = rest @ np.linalg.solve(rest.T @ rest + 3 * np.eye(N - 1), rest.T @ X[:, i])
    assert_scores(fitted("ease", reg=3.0), expected)


def test_ease_refuses_a_singular_matrix():
    with pytest.raises(DivergedError, match=r"Raise model\.reg"):
        fitted("ease", reg=0.0)


def test_ease_on_too_many_items_is_refused_with_the_size(monkeypatch):
    monkeypatch.setattr("recbench.models.kernels.memory.free_bytes", lambda _: 2**37)
    split = cases.split_of(1, 200_000, [(0, 0)])
    with pytest.raises(RecbenchError, match=r"needs about 298\.0 GiB .* leaves .* 131,000 items"):
        cases.fitted(cases.settings("ease"), split)
    with pytest.raises(RecbenchError, match=r"200,000 x 200,000 items, needs 298\.0 GiB"):
        cases.unfitted(cases.settings("ease"), split).solve()  # as a plug-in's subclass would


def test_a_table_too_large_to_train_is_refused_with_the_size():
    with pytest.raises(RecbenchError, match=r"Too little memory.*GiB.*Lower model\.dim"):
        cases.fitted(cases.settings("bprmf", dim=10**11), SPLIT)


def test_ials_reaches_a_stationary_point_of_its_objective():
    model = fitted("ials", dim=5, reg=0.02, negative_weight=0.3, sweeps=300)
    x = torch.tensor(X)
    p, q = (factors.double().requires_grad_() for factors in (model.p, model.q))
    predicted = p @ q.T
    loss = (x * (predicted - 1).square()).sum() + 0.3 * predicted.square().sum()
    for vectors, rows in ((p, x), (q, x.T)):
        loss = loss + 0.02 * (rows.sum(1) + 0.3 * rows.shape[1]) @ vectors.square().sum(1)
    loss.backward()
    assert loss < 0.8 * x.sum()  # zero is stationary too
    assert max(p.grad.abs().max(), q.grad.abs().max()) < 0.02
    assert_scores(model, predicted.detach().numpy())


def test_random_is_uniform_and_differs_between_users_and_items():
    scores = cases.scores(fitted("random")).numpy()
    counts, _ = np.histogram(scores, bins=10, range=(0, 1))
    assert np.abs(counts / scores.size - 0.1).max() < 0.012
    for rows in (scores, scores.T):
        between = np.corrcoef(rows)[np.triu_indices(len(rows), 1)]
        assert between.std() == pytest.approx(rows.shape[1] ** -0.5, rel=0.1)
