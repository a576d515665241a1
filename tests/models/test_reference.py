"""Test results at k = 10 on fixed splits of ML-100K, as RecBole and plain NumPy give them."""

import pytest

from recbench.data.prepare import prepare
from recbench.data.settings import DataSettings, FilterSettings
from recbench.data.splitters import built_in_splitter
from recbench.evaluation.evaluate import evaluate
from recbench.evaluation.settings import SamplingSettings
from tests.models import cases

METRICS = [f"{name}@10" for name in ("recall", "precision", "hit", "mrr", "map", "ndcg")]
METRICS += ["auc", "gauc", "novelty@10", "coverage@10"]
EASE = cases.settings("ease", reg=250.0)
ITEMKNN = cases.settings("itemknn", k=100, shrink=0)


def metrics_of(model, folder):
    split = prepare(
        DataSettings(source="presplit", path=folder),
        FilterSettings(name="none", min_user=0, min_item=0),
        built_in_splitter("given"),
        None,
    )
    full = SamplingSettings(name="full", distribution="full", seed=0)
    with cases.fitted(model, split).model.scoring() as score:
        return evaluate(score, split, full, [10], cases.CPU).metrics


@pytest.mark.parametrize(
    ("model", "expected", "tolerance"),  # other tie rules move ItemKNN and Pop by 0.003
    [
        (EASE, ".2808 .1835 .7550 .4761 .1854 .2976 .9120 .8944 2.2416 .2868", 0.00006),
        (ITEMKNN, ".2407 .1604 .7158 .3975 .1456 .2476 .9133 .8873 2.3948 .3134", 0.003),
        (
            cases.settings("pop"),
            ".1238 .0842 .5069 .2313 .0603 .1233 .8247 .8166 1.5739 .0540",
            0.003,
        ),
    ],
    ids=["ease", "itemknn", "pop"],
)
def test_random_split(model, expected, tolerance, data_dir):
    metrics = metrics_of(model, data_dir / "ml-100k-ro_rs")
    wanted = dict(zip(METRICS, map(float, expected.split()), strict=True))
    assert {name: metrics[name] for name in METRICS} == pytest.approx(wanted, abs=tolerance)


def test_temporal_split(data_dir):
    assert metrics_of(EASE, data_dir / "ml-100k-to_rs")["ndcg@10"] == pytest.approx(
        0.1204, abs=6e-5
    )
