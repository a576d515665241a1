import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from recbench.consistency.stats.agreement import agreement

scores = st.sampled_from([0.0, 0.1, 0.2, 0.3, -1.0, np.nan])
two_sides = st.lists(st.tuples(scores, scores), min_size=1, max_size=9)


def measure(a, b):
    found = agreement(np.array([a], dtype=float), np.array([b], dtype=float))
    return {name: values.item() for name, values in found.items()}


def finished(pairs):
    kept = [pair for pair in pairs if not np.isnan(pair).any()]
    return [a for a, _ in kept], [b for _, b in kept]


def plain_shares(values, k):
    shares, left = {}, k
    for value in sorted(set(values), reverse=True):
        tied = [model for model, own in enumerate(values) if own == value]
        taken = min(left, len(tied))
        shares |= dict.fromkeys(tied, taken / len(tied))
        left -= taken
    return shares


@given(two_sides)
def test_src_is_scipys_over_the_models_on_both_sides(pairs):
    a, b = finished(pairs)
    with warnings.catch_warnings(action="ignore"):
        expected = spearmanr(a, b).statistic if len(a) > 1 else np.nan
    found = measure(*zip(*pairs, strict=True))
    assert found["models"] == len(a)
    assert found["src"] == pytest.approx(expected, nan_ok=True)


@given(two_sides, st.sampled_from([1, 3, 5]))
def test_overlap_is_the_plain_loops(pairs, k):
    a, b = finished(pairs)
    one, other = plain_shares(a, k), plain_shares(b, k)
    expected = sum(min(one[m], other[m]) for m in one) / k if k < len(a) else np.nan
    found = measure(*zip(*pairs, strict=True))
    assert found[f"or@{k}"] == pytest.approx(expected, nan_ok=True)


@given(st.permutations(range(7)))
def test_src_without_ties_is_the_textbook_formula(order):
    squares = sum((rank - other) ** 2 for rank, other in enumerate(order))
    assert measure(range(7), order)["src"] == pytest.approx(1 - 6 * squares / (7**3 - 7))


def test_models_tied_across_the_boundary_share_the_places_left():
    found = measure([5, 3, 3, 3, 1], [5, 4, 3, 2, 1])
    assert found["or@3"] == pytest.approx((1 + 2 / 3 + 2 / 3) / 3)


def test_src_is_undefined_where_one_side_is_all_ties():
    found = measure([1, 1, 1], [3, 2, 1])
    assert np.isnan(found["src"])
    assert found["or@1"] == pytest.approx(1 / 3)
