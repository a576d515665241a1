from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import hypergeom

from recbench.evaluation import corrections
from recbench.evaluation.ranks import Ranking
from tests.evaluation import oracle
from tests.evaluation.cases import measurement, noise, random_grid, run, scheme
from tests.notes import said


def sampled_ranking(ahead, drawn):
    """One held-out item per user, with this many drawn negatives above it."""
    ones = np.ones_like(ahead)
    top = np.empty((len(ahead), 0), dtype=np.int32)
    return Ranking(np.arange(len(ahead)), ones, ahead + 1, ahead, 0 * ones, ones, drawn * ones, top)


@pytest.mark.parametrize("mean", [30, 100])
def test_mle_recovers_a_planted_distribution_of_ranks(mean):
    rng, size, available = np.random.default_rng(0), 30_000, 2000
    # Most items are near the top, and the rest anywhere.
    near = rng.geometric(1 / mean, size).clip(max=available) - 1
    truth = np.where(rng.random(size) < 0.7, near, rng.integers(available + 1, size=size))
    ranking = sampled_ranking(rng.hypergeometric(truth, available - truth, 100), 100)
    hits = corrections.expected_hits(ranking, np.full(size, available), 1000)
    for k in 10, 30, 100, 300, 1000:
        assert measurement(f"recall@{k}", hits) == pytest.approx(np.mean(truth < k), rel=0.12)
    ndcg = np.mean((truth < 10) / np.log2(truth + 2))
    assert measurement("ndcg@10", hits) == pytest.approx(ndcg, rel=0.15)
    assert measurement("ndcg@10", ranking.hits()) > 3 * ndcg


def test_mle_agrees_with_plain_em_where_the_grid_is_exact():
    grid, scores, k = random_grid(15, 70), noise((15, 70)), 5
    sampling = scheme(8, per="user")
    plain = run(grid, scores, [k], sampling)
    ranks, users = plain.users["ranks"].to_pylist(), oracle.evaluated(grid)
    available = (grid[users] == 0).sum(1)
    truths = np.arange(available.max() + 1)
    items = [(row, a, rank - 1 - a) for row, own in enumerate(ranks) for a, rank in enumerate(own)]
    likelihood = np.nan_to_num([hypergeom.pmf(b, available[row], truths, 8) for row, _, b in items])
    prior = np.ones(len(truths))
    for _ in range(corrections.EM_STEPS + 1):
        posterior = likelihood * prior / (likelihood @ prior)[:, None]
        prior = posterior.mean(0)

    # A user's metric is the sum of what each item adds, given the hits before it.
    expected = dict.fromkeys(oracle.accuracy([], 1, k), 0.0)
    for (row, a, _), chances in zip(items, posterior, strict=True):
        before = list(range(1, a + 1))
        without = oracle.accuracy(before, len(ranks[row]), k)
        for truth in range(k):
            with_item = oracle.accuracy([*before, 1 + a + truth], len(ranks[row]), k)
            for name in expected:
                expected[name] += chances[truth] * (with_item[name] - without[name]) / len(users)
    expected |= {name: plain.metrics[name] for name in ("auc", "gauc")}
    result = run(grid, scores, [k], scheme(8, per="user", correction="mle"))
    assert result.metrics == pytest.approx(expected, abs=1e-7)


def test_mle_at_one_cutoff_ignores_the_others():
    grid, scores, sampling = random_grid(10, 600), noise((10, 600)), scheme(2, correction="mle")
    alone, together = run(grid, scores, [120], sampling), run(grid, scores, [120, 400], sampling)
    assert alone.metrics == {name: together.metrics[name] for name in alone.metrics}


def test_the_rank_correction_scales_only_the_negatives():
    # Three items of one user, with 0, 1 and 1 of the 3 drawn negatives above them, out of 10.
    ranking = replace(
        sampled_ranking(np.array([0, 1, 1]), 3), rows=np.zeros(3, int), ranks=np.array([1, 3, 4])
    )
    assert corrections.scaled_ranks(ranking, np.array([10])).tolist() == [1, 5, 6]


def test_the_rank_correction_warns_with_popularity_sampling():
    grid, scores = random_grid(5, 40), noise((5, 40))
    (note,) = said(run(grid, scores, sampling=scheme(3, "popularity", correction="rank")))
    assert note.startswith("Warning:") and "biased" in note
    assert said(run(grid, scores, sampling=scheme(3, correction="rank"))) == []
    assert said(run(grid, scores, sampling=scheme(3, "popularity"))) == []
