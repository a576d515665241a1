import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from recbench.models.kernels.negatives import NegativeSampler
from recbench.training.fit_data import FitData
from tests.models import cases


def sampler(split):
    torch.manual_seed(0)
    return NegativeSampler(FitData.of(split).interactions(cases.CPU))


@given(st.sets(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1))
def test_draws_all_and_only_the_items_that_a_user_lacks(pairs):
    draws = sampler(cases.split_of(4, 5, pairs))
    drawn = {
        pair
        for _ in range(80)
        for pair in zip(draws.users.tolist(), draws.draw()[1].tolist(), strict=True)
    }
    assert drawn == {(user, item) for user, _ in pairs for item in range(5)} - pairs


def test_draws_are_uniform():
    split = cases.ragged()
    draws = sampler(split)
    negatives = torch.cat([draws.draw()[1][draws.users == 5] for _ in range(300)])
    counts = np.bincount(negatives, minlength=70)[cases.dense(split)[5] == 0]
    assert chisquare(counts).pvalue > 0.01


def test_held_out_items_are_drawn_like_any_other():
    draws = sampler(cases.split_of(1, 3, train=[(0, 0)], test=[(0, 1)]))
    counts = np.bincount([int(draws.draw()[1]) for _ in range(2000)])
    assert counts / 2000 == pytest.approx([0, 0.5, 0.5], abs=0.04)


def test_a_user_with_every_item_gives_no_pair():
    draws = sampler(cases.split_of(2, 2, [(0, 0), (0, 1), (1, 0)]))
    assert (draws.users.tolist(), draws.draw().tolist()) == ([1], [[0], [1]])


def test_a_graph_model_draws_items_and_never_users():
    split = cases.split_of(6, 2, [(user, user % 2) for user in range(6)])
    users, items = next(cases.unfitted(cases.small("lightgcn"), split).batches())
    assert items.tolist() == [(users % 2).tolist(), (1 - users % 2).tolist()]


def test_lightgcn_can_give_every_user_the_same_weight():
    # User 0 has no item and user 2 has all five, so neither can be drawn.
    train = [(1, 3), *((2, item) for item in range(5)), (3, 0), (3, 1), (3, 4)]
    torch.manual_seed(0)
    model = cases.unfitted(cases.small("lightgcn", draw="users"), cases.split_of(4, 5, train))
    batches = (batch for _ in range(1500) for batch in model.batches())
    drawn = torch.cat([torch.cat([users[None], items]).T for users, items in batches])
    triples, counts = drawn.unique(dim=0, return_counts=True)
    chances = {(1, 3, other): 1 / 8 for other in (0, 1, 2, 4)}
    chances |= {(3, own, other): 1 / 12 for own in (0, 1, 4) for other in (2, 3)}
    assert list(map(tuple, triples.tolist())) == list(chances)
    assert chisquare(counts, [6000 * chance for chance in chances.values()]).pvalue > 0.01
