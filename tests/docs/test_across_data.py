"""docs/across_data.py, against SciPy, worked examples and simulated data sets."""

import runpy
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.docs.pages import ROOT

across = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/across_data.py")))


def table(**questions):
    rows = [(name, *cell) for name, values in questions.items() for cell in enumerate(values)]
    return pd.DataFrame(rows, columns=["question", "data", "value"])


def test_a_contrast_is_paired_and_takes_the_data_sets_that_have_both_sides():
    a, b = [0.9, 0.5, 0.7, 0.2, 0.8, -1.0], [0.8, 0.45, 0.5, 0.1, 0.75]
    found = across.estimate(table(a=a, b=b), {"of": ["a"], "less": ["b"]})
    assert found == pytest.approx((0.1, *stats.ttest_rel(a[:5], b).confidence_interval(), 5))
    verdicts = [
        across.verdict(found, claim) for claim in ({"above": 0}, {"below": 0}, {"above": 0.1})
    ]
    assert verdicts == ["confirmed", "contradicted", "open"]
    assert across.verdict(found._replace(data_sets=4), {"above": 0}) == "open"


def test_the_measures_by_hand():
    rows = table(q=[0.1, -0.1]).assign(rival_score=[0.1, 0.2], models=6, **{"or@3": [1, 0.5]})
    rows = rows.assign(low=[0.05, -0.3], high=[0.2, 0])

    def measured(name):
        return across.estimate(rows, {"of": ["q"], "measure": name})

    assert measured("gain").value == pytest.approx(0)  # twice and half the score
    assert measured("top").value == pytest.approx(((1 - 0.1) + (0 + 0.1)) / 2)
    assert measured("spread") == pytest.approx((0.2, 0.05, 0.5, 2))


def test_with_no_true_difference_few_contrasts_get_a_verdict():
    """Each side is the SRC of seven models' true scores with noisy ones, on six data sets."""
    rng, truth, wrong = np.random.default_rng(0), np.arange(7), 0
    for _ in range(400):
        ranks = stats.rankdata(truth + rng.normal(0, 1.5, (2, 6, 7)), axis=-1)
        a, b = 1 - 6 * ((ranks - truth - 1) ** 2).sum(-1) / (7**3 - 7)
        wrong += across.verdict(across.mean_of(pd.Series(a - b)), {"above": 0}) != "open"
    assert 5 < wrong < 32
