from itertools import permutations
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from recbench.errors import RecbenchError
from recbench.evaluation.sampling import CandidateSampler
from recbench.evaluation.settings import SamplingSettings
from tests.evaluation import cases, oracle
from tests.evaluation.cases import FULL, TEST, TRAIN, VALID, noise, random_grid, run, scheme

DISTRIBUTIONS = ["uniform", "popularity"]
CONF = Path(__file__).parents[2] / "conf" / "sampling"


def draws(grid, sampling):
    split = cases.split_of(grid)
    return CandidateSampler(split, split.test_cases, sampling).draw(slice(0, len(split.test_cases)))


def crowd(counts, held_out=1, size=3000):
    """Many users with the same negatives, whose interaction counts come from other users."""
    row = [TRAIN, 0, VALID, 0, 0, *[TEST] * held_out, 0]
    negatives = oracle.having(row, 0)
    others = np.zeros((max(counts), len(row)), dtype=int)
    for item, count in zip(negatives, counts, strict=True):
        others[:count, item] = [(VALID, TEST)[user % 2] for user in range(count)]
    return np.vstack([[row] * size, others]), negatives


def assert_sets_follow(drawn, chances):
    """Compare how often each set of negatives, as a bit mask, was drawn with its chance."""
    found = np.bincount(drawn @ 2 ** np.arange(drawn.shape[1]), minlength=len(chances))
    possible = chances > 0
    assert not found[~possible].any()
    assert chisquare(found[possible], chances[possible] * len(drawn)).pvalue > 0.001


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize(("negatives", "held_out"), [(1, 1), (2, 2)])
def test_per_item_draws_with_replacement(distribution, negatives, held_out):
    counts = np.array([2, 3, 5, 10])
    grid, items = crowd(counts, held_out)
    shares = counts / counts.sum() if distribution == "popularity" else np.full(4, 0.25)
    chances = np.eye(16)[0]
    for _ in range(negatives * held_out):
        before, chances = chances, np.zeros(16)
        for item, share in enumerate(shares):
            np.add.at(chances, np.arange(16) | 2**item, before * share)
    assert_sets_follow(draws(grid, scheme(negatives, distribution))[:, items], chances)


def test_far_more_draws_than_items_keep_their_distribution():
    grid, items = crowd([1, 2, 4, 193])
    share = draws(grid, scheme(100, "popularity"))[:, items].mean(0)
    assert share == pytest.approx(1 - (1 - np.array([1, 2, 4, 193]) / 200) ** 100, abs=0.03)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_per_user_draws_without_replacement(distribution):
    counts = np.array([2, 3, 5, 10])
    grid, items = crowd(counts)
    shares = counts / counts.sum() if distribution == "popularity" else np.full(4, 0.25)
    chances = np.zeros(16)
    for first, second in permutations(range(4), 2):
        chances[2**first | 2**second] += shares[first] * shares[second] / (1 - shares[first])
    assert_sets_follow(draws(grid, scheme(2, distribution, per="user"))[:, items], chances)


@pytest.mark.parametrize("correction", ["none", "rank"])
@given(
    cases.worlds(),
    st.integers(1, 20),
    st.sampled_from(DISTRIBUTIONS),
    st.sampled_from(["item", "user"]),
    st.integers(1, 14),
)
def test_sampled_metrics_agree_with_plain_loops(correction, world, count, distribution, per, k):
    grid, _, scores = world
    sampling = scheme(count, distribution, per=per, correction=correction)
    users = oracle.evaluated(grid)
    drawn = {
        u: oracle.having(row, True) for u, row in zip(users, draws(grid, sampling), strict=True)
    }
    rows, shares, all_ranks = [], [], []
    for user in users:
        held_out, negatives = oracle.having(grid[user], TEST), oracle.having(grid[user], 0)
        assert set(drawn[user]) <= set(negatives)
        if per == "user":
            assert len(drawn[user]) == min(count, len(negatives))
        listed = oracle.ordered(scores[user], held_out + drawn[user])
        ranks = []
        for a, item in enumerate(oracle.ordered(scores[user], held_out)):
            b = listed.index(item) - a
            if correction == "rank" and drawn[user]:
                b = b * len(negatives) // len(drawn[user])
            ranks.append(1 + a + b)
        all_ranks.append(ranks)
        rows.append(oracle.accuracy(ranks, len(held_out), k))
        shares += [len(drawn[user]) / len(negatives)] if negatives else []

    result = run(grid, scores, [k], sampling)
    means = {name: fmean(row[name] for row in rows) for name in rows[0]}
    assert result.metrics == pytest.approx(means | oracle.mean_aucs(grid, scores, drawn))
    assert result.users["ranks"].to_pylist() == all_ranks
    assert result.counts == pytest.approx({"drawn_share": fmean(shares or [1])})


@pytest.mark.parametrize("per", ["item", "user"])
@pytest.mark.parametrize(
    ("distribution", "correction"),
    [("uniform", "none"), ("uniform", "rank"), ("uniform", "mle"), ("popularity", "none")],
)
def test_drawing_every_negative_is_full_ranking(per, distribution, correction):
    grid, scores = random_grid(12, 500), noise((12, 500)).round(1)
    sampled = run(
        grid, scores, [10, 230], scheme(10**30, distribution, per=per, correction=correction)
    )
    full = run(grid, scores, [10, 230]).metrics
    assert sampled.metrics == pytest.approx({name: full[name] for name in sampled.metrics}, 1e-12)
    assert len(sampled.metrics) == 7 * 2 + 2
    assert sampled.counts["drawn_share"] == 1


@pytest.mark.parametrize("per", ["item", "user"])
@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_sampling_ends_for_a_user_with_every_item(per, distribution):
    grid = [[TRAIN, VALID, TEST], [TRAIN, TEST, 0]]
    result = run(grid, [[0, 1, 2]] * 2, sampling=scheme(100, distribution, per=per))
    assert result.users["top"].to_pylist() == [["i2"], ["i2", "i1"]]
    assert result.users["auc"].to_pylist() == [None, 0]


def test_candidates_follow_the_seed_and_not_the_model():
    grid = random_grid(8, 90)

    def candidates(model, seed):
        result = run(grid, noise(grid.shape, model), [90], scheme(4, seed=seed))
        return [set(top) for top in result.users["top"].to_pylist()]

    assert candidates(model=1, seed=0) == candidates(model=2, seed=0) != candidates(model=1, seed=1)


def test_full_ranking_accepts_and_resets_the_sampling_keys():
    keys = {"negatives": 7, "per": "user", "correction": "mle"}
    assert SamplingSettings(**FULL.model_dump() | keys) == FULL


def test_impossible_schemes_are_refused():
    with pytest.raises(RecbenchError, match="mle needs uniform draws"):
        scheme(100, "popularity", correction="mle")
    with pytest.raises(RecbenchError, match=r"sampling\.negatives"):
        scheme(None)


def test_each_config_is_what_its_name_says():
    expected = {"full": ("full", None)}
    for negatives in 100, 200, 500, 1000:
        expected |= {f"{kind[:3]}{negatives}": (kind, negatives) for kind in DISTRIBUTIONS}
    assert {path.stem for path in CONF.glob("*.yaml")} == set(expected)
    for name, (distribution, negatives) in expected.items():
        node = yaml.safe_load((CONF / f"{name}.yaml").read_text())
        assert node["seed"] == "${seed}"
        settings = SamplingSettings(
            name=name, distribution=distribution, negatives=negatives, seed=0
        )
        assert node | {"seed": 0} == settings.model_dump()
