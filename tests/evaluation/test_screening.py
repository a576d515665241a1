import functools
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from recbench.errors import DivergedError
from recbench.evaluation import screening
from recbench.models.bprmf import BPRMF
from recbench.training.fit_data import FitData
from tests.evaluation import cases, oracle
from tests.evaluation.cases import CPU, TRAIN, VALID, noise, scorer, validator
from tests.models import cases as models

SCREENED = ["bprmf", "lightgcn", "ngcf", "xsimgcl", "ncf", "enmf", "fism", "svdpp"]


def at_any_cost(users=4):
    return mock.patch.multiple(screening, ITEMS_PER_RIVAL=3, USERS=users, LARGEST_SHARE=np.inf)


class Model:
    """Scores chosen items, off by `error`, and notes whom it scores on the whole catalogue."""

    def __init__(self, scores, error=0.0):
        self.table, self.error, self.ranked = torch.tensor(scores), torch.tensor(error), []

    def score(self, users, among=None):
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
        assert validator(grid)(Model(scores).score) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["ndcg@10", "recall@20", "mrr@1"])
@pytest.mark.parametrize("sample", [None, 40])
def test_the_value_is_that_of_ranking_everyone(metric, sample):
    grid = cases.random_grid(90, 300, shares=(0.89, 0.1, 0.005, 0.005))
    scores = (noise(grid.shape) + 1.5 * (grid > 0)).round(1).astype(np.float32)
    model = Model(scores)
    with at_any_cost():
        validate = validator(grid, sample, metric=metric)
        assert validate(model.score) == validate(scorer(scores)) > 0
    assert len(model.ranked) < len(validate)


def test_a_user_is_dropped_once_k_unseen_items_lead():
    grid = one_held_out_item()
    scores = (grid == VALID) + 3 * (grid == TRAIN).astype(np.float32)
    for user in range(60):
        scores[user, 5 : 5 + user] = 2  # so the held-out item's rank is user + 1
    model = Model(scores)
    assert validator(grid)(model.score) == pytest.approx((1 / np.log2(np.arange(2, 12))).sum() / 60)
    assert model.ranked == list(range(10))


def test_a_lead_that_rounding_could_make_drops_nobody():
    grid = one_held_out_item()
    scores = (100 + 1e-4 * (grid == VALID)).astype(np.float32)
    assert validator(grid)(Model(scores, error=-1e-3 * (grid == VALID)).score) == 1


@pytest.mark.parametrize("cells", [np.s_[:, 3999], np.s_[59]], ids=["an item", "a user"])
def test_a_nan_is_noticed_when_nobody_has_a_hit(cells):
    grid = one_held_out_item()
    scores = -(grid == VALID).astype(np.float32)
    assert validator(grid)(Model(scores).score) == 0
    scores[cells] = np.nan
    with pytest.raises(DivergedError):
        validator(grid)(Model(scores).score)


def test_dense_data_is_not_screened():
    grid = cases.random_grid(30, 4000)
    model = Model(-(grid == VALID).astype(np.float32))
    assert validator(grid)(model.score) == 0
    assert model.ranked == list(range(30))


@pytest.mark.parametrize("name", SCREENED)
def test_a_model_scores_chosen_items_as_it_does_the_catalogue(name):
    model = models.fitted(models.small(name, lr=0.05), models.ragged()).model
    users, expected = torch.tensor([3, 0, 13]), models.scores(model)
    with model.scoring() as score:
        for items in torch.tensor([69, 2, 2, 40]), torch.tensor([7]):
            torch.testing.assert_close(score(users, among=items), expected[users][:, items])
        torch.testing.assert_close(score(users), expected[users])


def test_a_block_of_users_with_many_held_out_items_is_not_screened():
    grid = one_held_out_item(1000)
    grid[:3, 1000:3000] = VALID
    model = Model(-(grid == VALID).astype(np.float32))
    with mock.patch.object(screening, "USERS", 4):
        assert validator(grid)(model.score) == 0
    assert model.ranked == list(range(1000))


def test_the_popular_items_are_the_rivals():
    grid = one_held_out_item()
    grid[30:, 3900:3910] = TRAIN
    model = Model(((grid == VALID) + 2 * (grid == TRAIN).any(0)).astype(np.float32))
    assert validator(grid)(model.score) == 0.5
    assert model.ranked == [0, *range(30, 60)]


@pytest.mark.parametrize("name", SCREENED)
def test_a_fit_is_screened_and_ends_as_it_would_without(name, monkeypatch):
    split = cases.split_of(cases.random_grid(60, 300, shares=(0.89, 0.1, 0.005, 0.005)))
    plain = models.fitted(models.small(name), split, max_epochs=2).record
    spy = mock.create_autospec(screening.Screen.hopeful, side_effect=screening.Screen.hopeful)
    monkeypatch.setattr(screening.Screen, "hopeful", spy)
    with at_any_cost():
        screened = models.fitted(models.small(name), split, max_epochs=2).record
    assert spy.called
    assert screened.valid == plain.valid > 0


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_subclass_is_validated_by_its_own_score(wrapped):
    grid = one_held_out_item()

    def boosted(self, users):
        return BPRMF.score(self, users) + torch.tensor(grid == VALID)[users]

    class Boosted(BPRMF):
        score = functools.wraps(BPRMF.score)(boosted) if wrapped else boosted

    train = FitData.of(cases.split_of(grid)).interactions(CPU)
    with Boosted(train, dim=4, lr=0.1, batch_size=8, reg=0).scoring() as score:
        assert validator(grid)(score) == 1
