"""Small splits and scorers for the evaluation tests."""

from contextlib import contextmanager
from unittest import mock

import numpy as np
import torch
from hypothesis import strategies as st

from recbench.data.part import Part
from recbench.data.split import Split
from recbench.evaluation import blocks, ordering
from recbench.evaluation.evaluate import evaluate
from recbench.evaluation.lists import Lists
from recbench.evaluation.measurement import Measurement
from recbench.evaluation.settings import SamplingSettings
from recbench.evaluation.validation import Validator
from recbench.metric import built_in_metrics
from recbench.training.fit_data import FitData

CPU = torch.device("cpu")
TRAIN, VALID, TEST = 1, 2, 3
FULL = SamplingSettings(name="full", distribution="full", seed=0)


def scheme(negatives, distribution="uniform", seed=0, **rest):
    return SamplingSettings(
        name="sampled", distribution=distribution, negatives=negatives, seed=seed, **rest
    )


def split_of(grid, times=None):
    """From a [users, items] grid of 0, TRAIN, VALID and TEST. Ids are u0, u1 ... and i0, i1 ..."""
    grid = np.asarray(grid)

    def part(code):
        users, items = np.nonzero(grid == code)
        stamps = None if times is None else np.asarray(times, dtype=np.int64)[users, items]
        return Part(users.astype(np.int32), items.astype(np.int32), stamps)

    user_ids = np.array([f"u{user}" for user in range(grid.shape[0])], dtype=object)
    item_ids = np.array([f"i{item}" for item in range(grid.shape[1])], dtype=object)
    return Split(user_ids, item_ids, part(TRAIN), part(VALID), part(TEST))


def random_grid(n_users, n_items, seed=0, shares=(0.7, 0.2, 0.05, 0.05)):
    return np.random.default_rng(seed).choice(4, size=(n_users, n_items), p=shares)


def noise(shape, seed=1):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def scorer(scores, device=CPU):
    table = torch.tensor(np.asarray(scores), dtype=torch.float32, device=device)
    return lambda users: table[users]


def run(grid, scores, cutoffs=(10,), sampling=FULL, times=None, device=CPU):
    return evaluate(scorer(scores, device), split_of(grid, times), sampling, cutoffs, device)


def measurement(key, *batches):
    """An accuracy metric, of these Hits."""
    name, _, k = key.partition("@")
    found = Measurement(built_in_metrics()[name])
    for hits in batches:
        found.update(Lists(int(k), hits, None, np.arange(len(hits.held_out))))
    return float(found.compute())


def validator(grid, sample=None, seed=0, device=CPU, metric="ndcg@10"):
    return Validator(FitData.of(split_of(grid)).validation, device, sample, seed, metric)


@contextmanager
def blocks_of(size):
    with mock.patch.object(blocks, "block_size", return_value=size):
        yield


@contextmanager
def gpu_code():
    """Take the branches that a GPU takes, on the CPU."""
    with mock.patch.object(ordering, "_on_host", return_value=False):
        yield


EXTREMES = np.array([0.0, -0.0, 1e-45, -1e-45, 1.0, -1.0, 3e38, -3e38], dtype=np.float32)


@st.composite
def worlds(draw):
    """A grid, times and scores, from all ties to none. Wide catalogues reach the shortlist."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 6)), draw(st.integers(3, 12) | st.sampled_from([128, 200, 300]))
    grid = rng.choice(4, size=shape, p=rng.dirichlet([3, 1, 0.5, 0.7]))
    grid[rng.integers(shape[0]), rng.permutation(shape[1])[:3]] = TRAIN, VALID, TEST
    levels = draw(st.sampled_from([1, 2, 5, 60, 10**6, None]))
    if levels is None:
        scores = rng.choice(EXTREMES, size=shape)
    else:
        scores = (rng.integers(levels, size=shape) - levels // 2).astype(np.float32)
    return grid, rng.integers(6, size=shape) + 1_700_000_000_000_000_000, scores


cutoff_lists = st.lists(
    st.integers(1, 14) | st.sampled_from([70, 500]), min_size=1, max_size=3, unique=True
)
