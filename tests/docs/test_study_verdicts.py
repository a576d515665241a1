"""multirun/verdicts.py, on synthetic runs whose truth is known."""

import runpy

import pytest
from scipy import stats

from recbench.consistency.load.from_runs import rows_from_runs
from recbench.consistency.load.rows import gather
from tests.consistency.synthetic import stored, sweep
from tests.docs.pages import ROOT

TRUTH = {
    "ro_rs": {"a": 0.5, "b": 0.4, "c": 0.3, "twin": 0.3},
    "to_rs": {"a": 0.2, "b": 0.3, "c": 0.4, "twin": 0.5},
    "to_ls": {"a": 0.4, "b": 0.3, "c": 0.2, "twin": 0.1},
    "ro_ls": {"a": 0.8, "b": 0.6, "c": 0.4, "twin": 0.2},
}


@pytest.fixture(scope="module")
def ask():
    answer_all = runpy.run_path(str(ROOT / "multirun/verdicts.py"))["answer_all"]
    records = sweep(
        lambda model, labels: TRUTH[labels["split"]][model],
        list(TRUTH["ro_rs"]),
        seeds=range(5),
        users=2000,
        split=list(TRUTH),
    )
    runs = gather(rows_from_runs([stored(one, f"run {n}") for n, one in enumerate(records)]))
    return lambda *asked: answer_all(runs, dict(enumerate(asked))).to_dict("records")


def test_claims_and_changes_cover_the_true_gap(ask):
    answers = ask(
        {"claim": ["a", "b"], "where": "split=ro_rs"},
        {"claim": ["a", "b"], "where": "split=to_rs"},
        {"claim": ["c", "twin"], "where": "split=ro_rs"},
        {"change": ["split", "ro_rs", "to_rs"], "where": "model=a"},
    )
    assert [one["verdict"] for one in answers] == ["holds", "reversed", "equivalent", "holds"]
    for one, gap in zip(answers, [0.1, -0.1, 0, 0.3], strict=True):
        assert one["low"] < gap < one["high"] < one["low"] + 0.01
        assert one["seeds"] == 5


def test_an_order_changes_only_where_the_models_change_places(ask):
    turned, scaled = ask(
        {"order": ["split", "to_rs", "to_ls"]}, {"order": ["split", "to_ls", "ro_ls"]}
    )
    assert [turned[key] for key in ("verdict", "first_a", "first_b")] == [
        "beyond noise",
        "twin",
        "a",
    ]
    assert [scaled[key] for key in ("verdict", "first_a", "first_b")] == ["same ranking", "a", "a"]
    true = stats.spearmanr(*(list(TRUTH[split].values()) for split in ("to_rs", "to_ls")))
    assert (turned["value"], scaled["value"]) == pytest.approx((true.statistic, 1))


def test_the_answers_to_one_question_share_their_level(ask):
    answers = ask({"change": ["split", "ro_rs", "to_ls"]}, {"change": ["split", "to_rs", "ro_ls"]})
    assert [one["model"] for one in answers] == ["a", "b", "c", "twin"] * 2
    (equal,) = (one for one in answers if one["question"] == 1 and one["model"] == "c")
    assert equal["holm_p"] == pytest.approx(equal["p"])  # the last of Holm's steps
    first = min(answers[:4], key=lambda one: one["p"])
    assert 0 < first["holm_p"] == pytest.approx(4 * first["p"], abs=0)


def test_a_question_takes_the_default_of_an_axis_that_it_leaves_open(ask):
    (answer,) = ask({"claim": ["a", "b"]})
    assert answer["low"] < TRUTH["to_rs"]["a"] - TRUTH["to_rs"]["b"] < answer["high"]
