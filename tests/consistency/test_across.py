"""Claims over data sets, against SciPy and a published table."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from recbench.commands.consistency import main
from tests.consistency.synthetic import analyse, board, run

SCORES = np.exp(np.random.default_rng(0).normal([-1.4, -1.5, -1.41], 0.03, (7, 3)))


def table(scores, metric="ndcg@10"):
    return [
        record
        for number, own in enumerate(scores)
        for record in board(
            {m: {metric: s} for m, s in zip("abc", own, strict=True)}, data=f"d{number}"
        )
    ]


def test_a_gain_is_scipys_t_test_of_the_log_ratios():
    found = analyse(table(SCORES), focus="a").tables()["across"].set_index("rival")
    logs = np.log(SCORES[:, 0] / SCORES[:, 1])
    test, row = stats.ttest_1samp(logs, 0), found.loc["b"]
    next_one = stats.t.interval(0.95, 6, logs.mean(), logs.std(ddof=1) * (8 / 7) ** 0.5)
    assert row[["gain", "low", "high", "next_low", "next_high"]].tolist() == pytest.approx(
        np.expm1([logs.mean(), *test.confidence_interval(), *next_one])
    )
    assert row[["p", "holm_p"]].tolist() == pytest.approx([test.pvalue, 2 * test.pvalue])
    assert found["verdict"].to_dict() == {"b": "holds", "c": "cannot be told"}


def test_a_general_verdict_is_the_same_whoever_asks():
    focused = analyse(table(SCORES), focus="a").tables()["across"].set_index("rival").loc["b"]
    alone, opposite = (
        analyse(table(SCORES), claims=[claim]).tables()["across"].iloc[0]
        for claim in ("a>b", "b>a")
    )
    assert focused["holm_p"] == alone["holm_p"] == opposite["holm_p"]
    assert opposite["verdict"] == "reversed"


def test_where_lower_is_better_a_fall_is_a_gain():
    row = analyse(table(SCORES, "invalid@10"), claims=["b>a"]).tables()["across"].iloc[0]
    assert row["gain"] == pytest.approx(1 - stats.gmean(SCORES[:, 1] / SCORES[:, 0]))
    assert (row["verdict"], row["wins"]) == ("holds", 7)
    assert row["next_low"] < row["low"] < row["gain"] < row["high"] < row["next_high"]


def test_four_data_sets_give_no_general_verdict():
    found = analyse(table(SCORES[:4]), claims=["a>b"]).tables()["across"]
    assert found["verdict"].item() == "too few data sets"


def test_data_sets_cannot_agree_more_closely_than_their_own_errors():
    luck = np.tile([0.5, -0.5], 50)
    records = [
        run(model, users=users, data=f"d{number}")
        for number in range(6)
        for model, users in (("a", 0.21 + luck + number / 1e6), ("b", np.full(100, 0.2)))
    ]
    assert analyse(records, claims=["a>b"]).tables()["across"]["verdict"].item() == "cannot be told"


def test_mean_ranks_are_over_one_protocol_for_each_data_set():
    sampled = board({"a": 0.1, "b": 0.9, "c": 0.5}, data="d0", sampling="uni100")
    found = analyse(table(SCORES) + sampled).tables()["ranks"].set_index("model")["mean_rank"]
    assert found[list("abc")].tolist() == pytest.approx(stats.rankdata(-SCORES, axis=1).mean(0))


def test_a_model_that_missed_a_data_set_has_no_mean_rank_and_moves_no_other():
    found = analyse([*table(SCORES), run("d", 0.9, data="d0")]).tables()["ranks"].set_index("model")
    assert np.isnan(found.loc["d", "mean_rank"]) and found.loc["d", "data_sets"] == 1
    assert found["mean_rank"].sum() == pytest.approx(6)


@pytest.mark.skipif("RECBENCH_DATA_DIR" not in os.environ, reason="RECBENCH_DATA_DIR is not set")
def test_shevchenkos_table_gives_the_published_mean_ranks_and_a_verdict(tmp_path):
    folder = Path(os.environ["RECBENCH_DATA_DIR"]) / "shevchenko"
    assert main([str(folder / "metrics_ndcg_10.csv"), "--out", str(tmp_path)]) == 0
    ranks = pd.read_csv(tmp_path / "ranks.csv")["mean_rank"].round(2)
    assert ranks.tolist() == [2.83, 4.07, 4.53, 5.17, 5.2, 5.63, 5.67, 6.1, 6.93, 9.07, 10.8]
    first = pd.read_csv(tmp_path / "across.csv").iloc[0]
    assert first[["model", "rival", "verdict"]].tolist() == [
        "recbole_EASE",
        "recbole_MultiVAE",
        "holds",
    ]
