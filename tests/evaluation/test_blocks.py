import itertools
import tracemalloc
from contextlib import nullcontext
from unittest import mock

import numpy as np
import pytest
import torch

from recbench.data.part import Part
from recbench.data.split import Split
from recbench.evaluation.blocks import block_size
from recbench.evaluation.evaluate import evaluate
from recbench.evaluation.ordering import best, place, ranks_within
from tests.evaluation import cases
from tests.evaluation.cases import CPU, FULL, noise, random_grid, run, scheme, scorer, validator

GRID, SCORES = random_grid(50, 300), noise((50, 300)).round(1)
SCHEMES = [FULL, scheme(20, correction="mle"), scheme(20, "popularity", per="user")]


def test_a_cpu_block_is_a_few_hundred_users_until_memory_forbids():
    assert block_size(1_000, CPU) > 1000
    assert block_size(10_000, CPU) == 512
    assert block_size(1_000_000, CPU) == 8
    assert block_size(10**9, CPU) == 1


def test_a_cuda_block_follows_the_free_memory():
    def size(free, share=1.0):
        with mock.patch.multiple(
            torch.cuda,
            mem_get_info=lambda device: (free, 2**37),
            get_per_process_memory_fraction=lambda device: share,
            memory_reserved=lambda device: 0,
            memory_allocated=lambda device: 0,
        ):
            return block_size(1024, torch.device("cuda"))

    assert size(0) == 1
    assert size(2**30) == size(2**30 + 10**6) == size(2**32) // 4 == 2**13
    assert size(2**36, share=2**-7) == 2**13


@pytest.mark.parametrize("k", [1, 3, 10])
@pytest.mark.parametrize("code", [nullcontext, cases.gpu_code])
def test_the_top_of_a_wide_catalogue_is_that_of_a_stable_sort(code, k):
    rng = np.random.default_rng(k)
    for width, values in itertools.product((2560, 2601, 7000), (1, 3, 200, 10**6)):
        scores = rng.integers(values, size=(12, width)).astype(np.float32) - 1
        scores[0, -k:] += 2  # the best lie in the remainder
        scores[1, 100 : 100 + k] = values  # all in one run
        scores[2, rng.permutation(width)[2:]] = -np.inf
        with code():
            found = best(k, torch.from_numpy(scores))
        np.testing.assert_array_equal(found, np.argsort(-scores, kind="stable")[:, :k])


@pytest.mark.parametrize("each", [1, 30])  # pairs a row: few are counted, and many are sorted
@pytest.mark.parametrize("code", [nullcontext, cases.gpu_code])
@pytest.mark.parametrize("values", [1, 50, 10**6])
def test_ranks_are_those_of_a_stable_sort(values, code, each):
    rng = np.random.default_rng(0)
    scores = rng.integers(values, size=(200, 900)).astype(np.float32)
    rows = np.arange(200).repeat(each)
    ranks = np.ceil(900 ** rng.random(len(rows))).astype(int)  # a third are in the top ten
    items = np.argsort(-scores, kind="stable")[rows, ranks - 1]
    given = [torch.from_numpy(part) for part in (scores, rows, items)]
    with code():
        placed, near = place(*given), ranks_within(10, *given)
    np.testing.assert_array_equal(near, np.where(ranks <= 10, ranks, 0))
    own = scores[rows, items][:, None]
    expected = ranks, (scores[rows] > own).sum(1), (scores[rows] == own).sum(1)
    np.testing.assert_array_equal(torch.stack(placed), expected)


@pytest.mark.parametrize("sampling", SCHEMES)
def test_a_tensor_that_the_model_keeps_is_left_as_it_was(sampling):
    kept = []

    def score(users):
        scores = scorer(SCORES)(users)
        kept.append((scores, scores.clone()))
        return scores

    evaluate(score, cases.split_of(GRID), sampling, [10], CPU)
    validator(GRID)(score)
    assert len(kept) == 2
    assert all(torch.equal(*pair) for pair in kept)


def test_a_user_with_thousands_of_held_out_items_pads_nobody():
    n_users, n_items, many = 3000, 4000, 3000
    users = np.arange(n_users, dtype=np.int32)
    train, valid = Part(users, 0 * users), Part(users[:0], users[:0])
    test = Part(np.r_[np.zeros(many - 1, np.int32), users], np.r_[1:many, 0 * users + many])
    ids = np.arange(n_items).astype(str).astype(object)
    split, scores = Split(ids[:n_users], ids, train, valid, test), -torch.arange(float(n_items))
    tracemalloc.start()  # which sees NumPy's arrays
    with cases.blocks_of(50):
        result = evaluate(lambda block: scores.expand(len(block), -1), split, FULL, [10], CPU)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n_users * many / 2
    assert result.users["ranks"].to_pylist()[:2] == [list(range(1, many + 1)), [many]]


@pytest.mark.parametrize("sampling", SCHEMES)
def test_no_tensor_is_made_on_the_default_device(sampling):
    expected = run(GRID, SCORES, sampling=sampling), validator(GRID)(scorer(SCORES))
    with torch.device("meta"), cases.gpu_code():
        assert (run(GRID, SCORES, sampling=sampling), validator(GRID)(scorer(SCORES))) == expected


@pytest.mark.parametrize("sampling", SCHEMES)
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_gives_the_cpus_results(sampling):
    device = torch.device("cuda")
    assert run(GRID, SCORES, sampling=sampling, device=device) == run(
        GRID, SCORES, sampling=sampling
    )
    assert validator(GRID, device=device)(scorer(SCORES, device)) == validator(GRID)(scorer(SCORES))
