from contextlib import nullcontext

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from recbench.errors import DivergedError, RecbenchError
from recbench.evaluation.evaluate import evaluate
from tests.evaluation import cases, oracle
from tests.evaluation.cases import CPU, FULL, TEST, TRAIN, VALID, noise, random_grid, run, scheme
from tests.notes import said

SCHEMES = [
    FULL,
    scheme(5),
    scheme(5, "popularity", correction="rank"),
    scheme(9, per="user", correction="mle"),
    scheme(9, "popularity", per="user"),
]

_BY_GROUP = ("group", "items_")  # test_groups.py checks these columns


@pytest.mark.parametrize("code", [nullcontext, cases.gpu_code])
@given(cases.worlds(), cases.cutoff_lists, st.integers(1, 6))
def test_every_metric_list_and_rank_agrees_with_plain_loops(code, world, cutoffs, size):
    grid, times, scores = world
    with code(), cases.blocks_of(size):
        result = run(grid, scores, cutoffs, times=times)

    users = oracle.evaluated(grid)
    lists = {
        user: oracle.ordered(scores[user], oracle.having(grid[user], 0, TEST)) for user in users
    }
    negatives = {user: oracle.having(grid[user], 0) for user in users}
    rows, means = oracle.judge_lists(grid, times, lists, cutoffs)
    assert result.metrics == pytest.approx(means | oracle.mean_aucs(grid, scores, negatives))
    for user, values, row in zip(users, rows, result.users.to_pylist(), strict=True):
        held_out = [item for item in lists[user] if grid[user, item] == TEST]
        assert row.pop("user") == f"u{user}"
        assert row.pop("top") == [f"i{item}" for item in lists[user][: max(cutoffs)]]
        assert row.pop("held_out") == [f"i{item}" for item in held_out]
        assert row.pop("ranks") == [lists[user].index(item) + 1 for item in held_out]
        auc = oracle.auc(scores[user], held_out, negatives[user])
        assert row.pop("auc", None) == pytest.approx(auc)
        whole = {name: value for name, value in row.items() if not name.startswith(_BY_GROUP)}
        assert whole == pytest.approx(values)


@pytest.mark.parametrize("sampling", SCHEMES)
def test_the_block_size_changes_no_bit(sampling):
    grid, scores = random_grid(23, 150), noise((23, 150)).round(1)
    whole = run(grid, scores, [3, 10], sampling)
    for size in 1, 2, 6:
        with cases.blocks_of(size):
            assert run(grid, scores, [3, 10], sampling) == whole


def test_a_mean_is_over_users_not_blocks():
    with cases.blocks_of(2):
        result = run([[TRAIN, TEST, 0]] * 3, [[0, 1, 0], [0, 1, 0], [0, 0, 1]], [1])
    assert result.metrics["hit@1"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("sampling", [FULL, scheme(100), scheme(100, per="user")])
def test_ties_do_not_favour_the_held_out_item(sampling):
    grid = np.hstack([np.eye(5) * TEST, np.full((5, 1), TRAIN)])
    metrics = run(grid, np.zeros((5, 6)), [2], sampling).metrics
    assert metrics["hit@2"] == pytest.approx(0.4)
    assert metrics["ndcg@2"] == pytest.approx(0.3262, abs=5e-5)
    assert metrics["auc"] == 0.5


def test_the_sign_of_a_score_does_not_matter():
    metrics = run([[TEST, 0, 0, TRAIN]], [[-1, -2, -3, 0]], [1]).metrics
    assert metrics["recall@1"] == metrics["mrr@1"] == 1


@pytest.mark.parametrize("shift", [-1000, 1000])
def test_adding_a_constant_changes_nothing(shift):
    grid, scores = random_grid(9, 140), (noise((9, 140)) * 20).round()
    assert run(grid, scores + shift) == run(grid, scores)


def test_seen_items_are_masked_and_not_zeroed():
    grid, scores = [[TRAIN, VALID, TEST, 0]], [[-1, -2, -3, -4]]
    assert cases.validator(grid)(cases.scorer(scores)) == 1
    assert run(grid, scores).users["top"].to_pylist() == [["i2", "i3"]]


def test_the_ideal_dcg_comes_from_the_held_out_items():
    metrics = run([[TEST] * 3 + [0, 0, TRAIN]], [[9, 1, 1, 8, 7, 0]], [1, 3]).metrics
    assert metrics["ndcg@3"] == pytest.approx(0.4693, abs=5e-5)
    assert metrics["ndcg@1"] == 1


def test_map_and_recall_have_their_own_denominators():
    metrics = run([[TEST] * 4 + [0, 0, TRAIN]], [[8, 7, 1, 1, 9, 5, 0]], [3]).metrics
    assert metrics["map@3"] == pytest.approx(0.3889, abs=5e-5)
    assert metrics["recall@3"] == 0.5


def test_a_short_list_is_not_padded():
    result = run([[TRAIN, TRAIN, TEST]], [[3, 2, 1]], [5])
    assert result.users["top"].to_pylist() == [["i2"]]
    assert result.metrics["precision@5"] == pytest.approx(0.2)
    assert "auc" not in result.metrics
    assert "no user has a negative" in said(result)[0]


@pytest.mark.parametrize("sampling", SCHEMES)
def test_a_huge_cutoff_allocates_nothing_for_it(sampling):
    k = 10**30
    metrics = run(random_grid(5, 60), noise((5, 60)), [k], sampling).metrics
    assert metrics[f"recall@{k}"] == pytest.approx(1)


def test_a_new_user_is_not_evaluated_and_a_new_item_is_relevant():
    result = run([[TRAIN, 0, TEST], [TEST, 0, 0]], [[0, 1, 2]] * 2, [1])
    assert result.users["user"].to_pylist() == ["u0"]
    assert result.metrics["hit@1"] == 1


def test_times_give_all_thirteen_metrics_and_no_times_eleven():
    grid, scores = random_grid(4, 50), noise((4, 50))
    timed, plain = run(grid, scores, times=np.ones((4, 50))).metrics, run(grid, scores).metrics
    assert len(timed) == 13
    assert set(timed) - set(plain) == {"invalid@10", "unreleased@10"}


def test_nobody_to_evaluate_is_refused():
    with pytest.raises(RecbenchError, match="nothing to evaluate"):
        run([[TRAIN, 0], [0, TEST]], np.zeros((2, 2)))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("item", range(4))
def test_a_score_that_is_not_finite_is_an_error(value, item):
    grid, scores = [[TRAIN, VALID, TEST, 0]], np.zeros((1, 4))
    scores[0, item] = value
    with pytest.raises(DivergedError, match="NaN or infinite"):
        run(grid, scores)
    with pytest.raises(DivergedError, match="NaN or infinite"):
        cases.validator(grid)(cases.scorer(scores))


@pytest.mark.parametrize("scores", [torch.zeros(3), torch.zeros(1, 4), np.zeros((1, 3))])
def test_scores_of_the_wrong_shape_or_type_are_refused(scores):
    with pytest.raises(RecbenchError, match=r"tensor of shape \[users, items\], here \[1, 3\]"):
        evaluate(lambda users: scores, cases.split_of([[TRAIN, TEST, 0]]), FULL, [1], CPU)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_a_models_own_tensor_is_only_read(dtype):
    state = torch.nn.Parameter(torch.tensor([3.0, 1.0, 2.0], dtype=dtype))
    split = cases.split_of([[TRAIN, TEST, 0]])
    result = evaluate(lambda users: state.expand(len(users), -1), split, FULL, [2], CPU)
    assert result.metrics["mrr@2"] == 0.5
    assert state.tolist() == [3, 1, 2]
