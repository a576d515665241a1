from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from recbench.errors import DivergedError
from recbench.evaluation import screening
from recbench.evaluation.validation import Validator
from recbench.models.bprmf import BPRMF
from recbench.training.fitting import FitData
from tests.evaluation import cases, oracle
from tests.evaluation.cases import CPU, TRAIN, VALID, noise, scorer, validator
from tests.models import cases as models

SCREENED = ["bprmf", "lightgcn", "ngcf", "xsimgcl", "ncf", "enmf", "fism", "svdpp"]


def at_any_cost(users=4):
    return mock.patch.multiple(screening, ITEMS_PER_RIVAL=3, USERS=users, LARGEST_SHARE=np.inf)


class Partial:
    """Scores chosen items, off by `error`, and notes whom it scores on the whole catalogue."""

    def __init__(self, scores, error=0.0):
        self.table, self.error, self.ranked = torch.tensor(scores), torch.tensor(error), []

    def __call__(self, users, among=None):
        if among is None:
            self.ranked += users.tolist()
            return self.table[users]
        return (self.table + self.error)[users][:, among]


def one_held_out_item(n_users=60, n_items=4000):
    """Everyone has seen items 0 to 4, and user u holds out item 3000 + u."""
    grid = np.zeros((n_users, n_items), dtype=int)
    grid[:, :5], grid[np.arange(n_users), 3000 + np.arange(n_users)] = TRAIN, VALID
    return grid


@given(cases.worlds(), st.integers(1, 6))
def test_ndcg_agrees_with_plain_loops(world, size):
    grid, _, scores = world
    expected = oracle.validation_ndcg(grid, scores, oracle.evaluated(grid, VALID))
    with at_any_cost(size):
        assert validator(grid)(Partial(scores)) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["ndcg@10", "recall@20", "mrr@1"])
@pytest.mark.parametrize("sample", [None, 40])
def test_the_value_is_that_of_ranking_everyone(metric, sample):
    grid = cases.random_grid(90, 300, shares=(0.89, 0.1, 0.005, 0.005))
    scores = (noise(grid.shape) + 1.5 * (grid > 0)).round(1).astype(np.float32)
    split, score = cases.split_of(grid), Partial(scores)
    with at_any_cost():
        validate = Validator(split.train, split.valid, *grid.shape, CPU, sample, 0, metric)
        assert validate(score) == validate(scorer(scores)) > 0
    assert len(score.ranked) < len(validate)


def test_a_user_is_dropped_once_k_unseen_items_lead():
    grid = one_held_out_item()
    scores = (grid == VALID) + 3 * (grid == TRAIN).astype(np.float32)
    for user in range(60):
        scores[user, 5 : 5 + user] = 2  # so the held-out item's rank is user + 1
    score = Partial(scores)
    assert validator(grid)(score) == pytest.approx((1 / np.log2(np.arange(2, 12))).sum() / 60)
    assert score.ranked == list(range(10))


def test_a_lead_that_rounding_could_make_drops_nobody():
    grid = one_held_out_item()
    scores = (100 + 1e-4 * (grid == VALID)).astype(np.float32)
    assert validator(grid)(Partial(scores, error=-1e-3 * (grid == VALID))) == 1


@pytest.mark.parametrize("cells", [np.s_[:, 3999], np.s_[59]], ids=["an item", "a user"])
def test_a_nan_is_noticed_when_nobody_has_a_hit(cells):
    grid = one_held_out_item()
    scores = -(grid == VALID).astype(np.float32)
    assert validator(grid)(Partial(scores)) == 0
    scores[cells] = np.nan
    with pytest.raises(DivergedError):
        validator(grid)(Partial(scores))


def test_dense_data_is_not_screened():
    grid = cases.random_grid(30, 4000)
    score = Partial(-(grid == VALID).astype(np.float32))
    assert validator(grid)(score) == 0
    assert score.ranked == list(range(30))


@pytest.mark.parametrize("name", SCREENED)
def test_a_model_scores_chosen_items_as_it_does_the_catalogue(name):
    model = models.fitted(models.small(name, lr=0.05), models.ragged()).model
    users, expected = torch.tensor([3, 0, 13]), models.scores(model)
    with model.scoring() as score:
        for items in torch.tensor([69, 2, 2, 40]), torch.tensor([7]):
            torch.testing.assert_close(score(users, among=items), expected[users][:, items])
        torch.testing.assert_close(score(users), expected[users])


def test_a_subclass_is_validated_by_its_own_score():
    grid = one_held_out_item()

    class Boosted(BPRMF):
        def score(self, users):
            return super().score(users) + torch.tensor(grid == VALID)[users]

    train = FitData.of(cases.split_of(grid)).interactions(CPU)
    with Boosted(train, dim=4, lr=0.1, batch_size=8, reg=0).scoring() as score:
        assert validator(grid)(score) == 1
