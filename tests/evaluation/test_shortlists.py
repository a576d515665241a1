"""The CPU's way to rank a large catalogue, against a stable sort."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from recbench.evaluation import shortlists
from recbench.evaluation.shortlists import WIDE, place_and_best
from tests.evaluation.cases import EXTREMES

ROWS = 5


def line(kind, width, rng):
    noise = rng.standard_normal(width).astype(np.float32)
    return {
        "distinct": noise,
        "some ties": noise.round(2),
        "all tied": 0 * noise,  # with both signs of zero
        "mostly zero": noise * (rng.random(width) < 0.002),
        "sampled": np.where(rng.random(width) < 0.01, noise, -np.inf),
        "a misleading sample": np.sort(noise),
        "a flattering sample": -np.sort(noise),
        "extremes": rng.choice(EXTREMES, width),
    }[kind]


KINDS = "distinct, some ties, all tied, mostly zero, sampled, a misleading sample, "
KINDS += "a flattering sample, extremes"


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(KINDS.split(", ")), min_size=ROWS, max_size=ROWS),
    st.lists(st.sampled_from([0, 1, 2, 8, 70]), min_size=ROWS, max_size=ROWS),
    st.sampled_from([1, 10, 64]),
    st.integers(0, 99),
)
def test_ranks_ties_and_lists_are_those_of_a_stable_sort(kinds, counts, k, seed):
    rng, width = np.random.default_rng(seed), WIDE + seed
    scores = np.array([line(kind, width, rng) for kind in kinds], np.float32)
    order, rows = np.argsort(-scores, kind="stable"), np.arange(ROWS).repeat(counts)
    ranks = np.ceil(width ** rng.random(len(rows))).astype(int)  # from the first to the last
    items = order[rows, ranks - 1]
    placed, top = place_and_best(k, *map(torch.from_numpy, (scores, rows, items)))
    own = scores[rows, items][:, None]
    expected = ranks, (scores[rows] > own).sum(1), (scores[rows] == own).sum(1)
    np.testing.assert_array_equal(torch.stack(placed), expected)
    np.testing.assert_array_equal(top, order[:, :k])


@pytest.mark.parametrize(("ranks", "scans"), [([3, 20, 50, 90], 0), ([3, 20, 5000, 8000], 2)])
def test_only_the_items_far_down_cost_a_scan(ranks, scans, monkeypatch):
    scanned, scan = [], shortlists.scan
    monkeypatch.setattr(shortlists, "scan", lambda *given: scanned.append(given) or scan(*given))
    scores = torch.randn(1, WIDE, generator=torch.Generator().manual_seed(0))
    items = scores[0].argsort(descending=True)[torch.tensor(ranks) - 1]
    placed, _ = place_and_best(10, scores, 0 * items, items)
    assert (placed.ranks.tolist(), len(scanned)) == (ranks, scans)
