from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recbench.errors import RecbenchError
from tests.evaluation import cases, oracle
from tests.evaluation.cases import TEST, TRAIN, VALID, noise, random_grid, scorer, validator


@pytest.mark.parametrize("code", [nullcontext, cases.gpu_code])
@given(cases.worlds(), st.integers(1, 6))
def test_ndcg_agrees_with_plain_loops(code, world, size):
    grid, _, scores = world
    users = oracle.evaluated(grid, VALID)
    validate = validator(grid)
    with code(), cases.blocks_of(size):
        assert validate(scorer(scores)) == pytest.approx(
            oracle.validation_ndcg(grid, scores, users)
        )
    assert len(validate) == len(users)


def test_each_call_stands_alone_whatever_the_block_size():
    grid, scores = random_grid(30, 400), noise((30, 400)).round(1)
    validate = validator(grid)
    first = validate(scorer(scores))
    assert validate(scorer(-scores)) != first
    for size in 1, 7:
        with cases.blocks_of(size):
            assert validate(scorer(scores)) == first


def test_a_sample_of_users_is_fixed_by_its_seed():
    grid, scores = random_grid(40, 200), noise((40, 200))

    def users_of(validate):
        asked = []
        value = validate(lambda users: asked.extend(users.tolist()) or scorer(scores)(users))
        assert value == pytest.approx(oracle.validation_ndcg(grid, scores, asked))
        return asked

    validate = validator(grid, sample=12, seed=3)
    users = users_of(validate)
    assert len(set(users)) == len(validate) == 12
    assert users == users_of(validate) == users_of(validator(grid, sample=12, seed=3))
    assert users != users_of(validator(grid, sample=12, seed=4))
    assert users_of(validator(grid, sample=1000)) == list(range(40))


def test_no_validation_users_can_be_counted_but_not_scored():
    validate = validator([[TRAIN, TEST], [VALID, 0]])
    assert len(validate) == 0
    with pytest.raises(RecbenchError, match="validation"):
        validate(scorer(np.zeros((2, 2))))


@pytest.mark.parametrize("code", [nullcontext, cases.gpu_code])
@pytest.mark.parametrize("rank", [255, 256, 257, 300, 301])
def test_a_long_cutoff_sees_the_true_rank(code, rank):
    grid = np.zeros((1, 1000), dtype=int)
    grid[0, 0], grid[0, rank] = TRAIN, VALID
    validate = validator(grid, metric="mrr@300")
    with code():
        assert validate(scorer([-np.arange(1000)])) == pytest.approx((rank <= 300) / rank)
