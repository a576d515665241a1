"""Simulated tastes, two splits of them, and lists of every quality."""

import numpy as np
import pyarrow as pa
import pytest

from recbench.errors import RecbenchError
from recbench.evaluation.outside_lists import match_lists
from tests.evaluation.cases import TEST, TRAIN, VALID, split_of

USERS, ITEMS = 600, 300


def world(seed, size):
    """Each user's taste for each item, and two random 8:1:1 splits of what they took."""
    generator = np.random.default_rng(seed)
    users, items = (generator.normal(size=(n, 4)) for n in (USERS, ITEMS))
    taste = users @ items.T + generator.normal(size=ITEMS)
    taken = np.argsort(-taste - generator.gumbel(size=taste.shape))
    grids = np.zeros((2, USERS, ITEMS), dtype=int)
    for user, count in enumerate(generator.integers(size, 2 * size, USERS)):
        held = max(1, count // 10)
        parts = np.repeat([TRAIN, VALID, TEST], [count - 2 * held, held, held])
        for grid in grids:
            grid[user, taken[user, :count]] = generator.permutation(parts)
    return generator, taste, grids


def models(generator, taste, grid):
    train = (grid == TRAIN).astype(float)
    noise = generator.normal(size=taste.shape)
    inverse = np.linalg.inv(train.T @ train + 50 * np.eye(ITEMS))
    return {
        "ease": train @ (np.eye(ITEMS) - inverse / inverse.diagonal()),
        "oracle": taste,
        "weak": taste + 20 * noise,
        "pop": train.sum(axis=0) + 0 * noise,
        "unpopular": noise - train.sum(axis=0),
        "random": noise,
    }


def judge(split, scores, k):
    top = np.argsort(-scores, kind="stable")[:, :k]
    kept = np.isfinite(np.take_along_axis(scores, top, axis=1))
    table = pa.table({"user": split.user_ids[kept.nonzero()[0]], "item": split.item_ids[top[kept]]})
    users, seen = split.test_cases.users, split.test_cases.left_out()
    return match_lists(table, split, users, seen)


def unseen(scores, grid):
    return np.where((grid == TRAIN) | (grid == VALID), -np.inf, scores)


@pytest.mark.parametrize("size", [5, 20])
@pytest.mark.parametrize("seed", range(2))
def test_no_lists_of_this_split_are_refused_however_weak_or_unfiltered(seed, size):
    generator, taste, (grid, _) = world(seed, size)
    split, coin = split_of(grid), generator.random(grid.shape)
    one_seen = coin * (grid == TRAIN) == (coin * (grid == TRAIN)).max(axis=1, keepdims=True)
    struck_out = 0
    for scores in models(generator, taste, grid).values():
        for offered in (
            scores,
            unseen(scores, grid),
            unseen(scores, grid * (grid != VALID)),
            unseen(scores, grid * (coin < 0.5)),
            np.where(one_seen, 1e9, unseen(scores, grid)),
        ):
            for k in (1, 10, 50):
                struck_out += judge(split, offered, k).counts["list_rows_seen"] > 100
    assert struck_out > 40  # of 90, so the check had seen items to weigh


@pytest.mark.parametrize(
    ("size", "model", "k"),
    [(20, "ease", 10), (20, "pop", 10), (5, "ease", 10), (5, "pop", 20), (20, "random", ITEMS)],
)
def test_lists_of_another_split_are_refused(size, model, k):
    generator, taste, (theirs, ours) = world(0, size)
    scores = unseen(models(generator, taste, theirs)[model], theirs)
    assert judge(split_of(theirs), scores, k).counts["list_rows_seen"] == 0
    with pytest.raises(RecbenchError, match=r"made for another split.*split\.seed"):
        judge(split_of(ours), scores, k)
