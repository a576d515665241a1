"""The sentences are computed from the runs."""

import numpy as np
import pytest

from recbench.report.document import compose
from recbench.report.methods import methods
from recbench.report.text import decimal
from recbench.report.head_to_head import claims_summary
from tests.consistency.synthetic import analyse, board, run, sweep


def said(records, **asked):
    return [f"{f.headline} {f.text}" for f in compose(analyse(records, **asked)).findings]


@pytest.mark.parametrize(
    ("gaps", "answer", "detail"),
    [
        ([0.1, 0.1], "Yes.", "holds in 2 of 2 conditions"),
        ([-0.1, -0.1], "No.", "is reversed in 2"),
        ([0.1, -0.1], "It depends.", "flipped by split (ahead under ro_rs, behind under to_rs)"),
        ([0.1, 0], "In part.", "turns on split (clear under ro_rs, unclear under to_rs)"),
        ([0, 0], "It cannot be told.", "cannot be told in 2"),
    ],
)
def test_the_report_opens_with_ones_own_model_against_lightgcn(gaps, answer, detail):
    def truth(model, labels):
        return {"ease": 0.9, "lightgcn": 0.3, "mine": 0.3 + gaps[labels["split"] == "to_rs"]}[model]

    first = said(sweep(truth, ["ease", "lightgcn", "mine"], split=["ro_rs", "to_rs"]))[0]
    assert first.startswith(f"Does mine beat lightgcn? {answer}")
    assert detail in first


def test_a_replicate_that_goes_the_other_way_is_told():
    users = np.random.default_rng(0).normal(0, 0.01, (4, 50))
    records = [run("a", users=users[0] + 0.5), run("a", users=users[1] - 0.1, seed=1)]
    records += [run("b", users=users[2]), run("b", users=users[3], seed=1)]
    first = said(records)[0]
    assert "Yes, on average." in first
    assert "a replicate goes the other way" in first


@pytest.mark.parametrize(
    ("scores", "answer", "counts"),
    [
        ([0.3, 0.3], "Yes, but untested", "200"),
        ([0.3, 0.1], "It depends, but untested", "110"),
        ([0.3, 0.2], "In part, but untested", "101"),
        ([0.1, 0.2], "No, but untested", "011"),
        ([0.2, 0.2], "They tie", "002"),
    ],
)
def test_without_users_a_claim_goes_by_the_means(scores, answer, counts):
    records = board([scores[0], 0.2], split="x") + board([scores[1], 0.2], split="y")
    first = said(records, claims=["m0>m1"])[0]
    assert f"{answer}. By mean score, m0 is ahead in {counts[0]} of 2 conditions" in first
    assert f"behind in {counts[1]}" in first
    (row,) = claims_summary(analyse(records, claims=["m0>m1"]).claims).rows
    assert [cell.text for cell in row[1:5]] == [answer, *counts]


@pytest.mark.parametrize(
    ("mine", "answer", "winner"),
    [
        (0.23, "Yes.", "replicates differ. On those that both finished, mine is ahead of ease."),
        (0.1, "No.", "is significant. The models' means cover different replicates."),
    ],
)
def test_the_winner_is_qualified_where_the_replicates_differ(mine, answer, winner):
    noise = np.random.default_rng(0).normal(0, 0.01, (4, 50))
    records = [run("ease", users=noise[s] + m, seed=s) for s, m in enumerate([0.2, 0.3, 0.3])]
    records.append(run("mine", users=noise[3] + mine))
    claim, best = said(records)
    assert claim.startswith(f"Does mine beat ease? {answer}")
    assert best.startswith("ease has the best")
    assert best.endswith(winner)
    assert not analyse(records).boards[0].level.any()


@pytest.mark.parametrize(
    ("boards", "headline"),
    [
        (["abc", "bc", "a"], "a has the best ndcg@10 wherever it has a result."),
        (["ac", "bc"], "The best model by ndcg@10 cannot be named, as results are missing."),
        (["ab", "ba", "c"], "The best model by ndcg@10 depends on the protocol."),
    ],
)
def test_a_missing_model_is_no_effect_of_the_protocol(boards, headline):
    records = [
        run(model, 0.3 - place / 10, split=f"s{number}")
        for number, order in enumerate(boards)
        for place, model in enumerate(order)
    ]
    assert said(records)[1].startswith(headline)


def test_a_reversal_that_takes_two_choices_is_placed():
    def truth(model, labels):
        return (model == "a") * [0.1, 0, -0.1][list(labels.values()).count("y")]

    records = sweep(truth, "ab", split=["x", "y"], filter=["x", "y"])
    assert "is reversed only with filter=y split=y" in said(records, claims=["a>b"])[0]


def test_focus_sorts_the_rivals_by_verdict():
    truth = {"a": 0.5, "b": 0.9, "c": 0.2, "d": 0.1, "e": 0.5}
    first = said(sweep(lambda model, _: truth[model], truth, split=["to_rs"]), focus="a")[0]
    assert (
        "It beats c and d in every condition. It cannot be told from e. Against b it loses" in first
    )


def test_winners_and_surviving_orders_are_counted():
    records = (
        board([4, 3, 2, 1], split="ro_rs") + board([4, 3, 2, 1]) + board([3, 4, 2, 1], split="x")
    )
    _, winner, orders, effect = said(records)
    assert "first place goes to m0 under 2 and m1 under 1" in winner
    assert orders.startswith("5 of 6 pairs of models keep their order")
    assert "split in 2 of 3 comparisons" in effect


def test_the_methods_paragraph_states_the_resolved_protocol():
    extra = {
        "protocol/data/min_rating": 3.0,
        "protocol/filter/min_user": 5,
        "protocol/filter/min_item": 7,
        "protocol/split/valid_ratio": 0.1,
        "protocol/split/test_ratio": 0.2,
        "protocol/sampling/distribution": "popularity",
        "protocol/sampling/negatives": 100,
        "protocol/stopping/patience": 20,
        "protocol/stopping/max_epochs": 500,
        "protocol/stopping/valid_every": 5,
        "explicit/dim": 8,
        "fit": {"tuning": "transferred", "params": {"dim": 8, "lr": 0.1}},
    }
    records = [run("mf", 0.1, seed=seed, sampling="pop100", extra=extra) for seed in (4, 5)]
    text = methods(analyse(records))
    for phrase in [
        "ratings of 3 and up",
        "under 5 items and items with under 7 users",
        "in time order, 70:10:20",
        "100 negatives drawn by popularity per held-out item",
        "after 20 epochs with no gain",
        "measured every 5 epochs",
        "tuned under another protocol or loss for mf",
        "dim=8 for mf",
        "mean of 2 replicates (seeds 4 and 5)",
    ]:
        assert phrase in text
    assert "bootstrap" not in text


def test_without_per_user_results_the_losses_are_compared_by_their_means():
    scores = {"bprmf": 0.3, "bprmf_bce": 0.2, "ncf": 0.3, "ncf_bpr": 0.1, "fism": 0.1}
    records = [run(model, score) for model, score in (scores | {"fism_bpr": 0.2}).items()]
    (finding,) = [sentence for sentence in said(records) if "BCE" in sentence]
    assert finding.startswith("BPR wins 2 of 3 comparisons with BCE, and loses 1. That is by mean")


@pytest.mark.parametrize(("test", "end"), [(0.40001, "keeps the"), (0.38, "loses 5.0% of the")])
def test_a_cheaper_search_is_weighed_against_the_grid(test, end):
    def searched(search, trials, score):
        fit = {"valid": 0.5, "search": {"trials": trials}}
        return run("mf", score, search=search, extra={"fit": fit})

    text = " ".join(said([searched("grid", 20, 0.4), searched("sequential", 5, test)]))
    assert f"saves 75% of the fits and {end} test score." in text


@pytest.mark.parametrize("counts", [{}, {"counts/drawn_share": 0.25}])
def test_the_share_of_negatives_is_explained_only_where_it_is_shown(counts):
    records = board([0.1, 0.2, 0.3]) + board([0.3, 0.2, 0.8], sampling="uni100", extra=counts)
    tables = [table for part in compose(analyse(records)).sections for table in part.tables]
    (table,) = [table for table in tables if table.name == "sampling"]
    assert ("drawn" in table.header[-1]) == ("last column" in table.caption) == bool(counts)


@pytest.mark.parametrize("reversed_by_time", [False, True])
def test_order_against_cut_says_where_both_may_be_noise(reversed_by_time):
    generator = np.random.default_rng(0)
    records = []
    for split in ("ro_rs", "ro_ls", "to_rs", "to_ls"):
        skill = np.linspace(0.2, 0.3, 8)[:: -1 if reversed_by_time and split[0] == "t" else 1]
        for seed in range(3):
            records += board(skill + generator.normal(0, 0.03, 8), split=split, seed=seed)
    (finding,) = [sentence for sentence in said(records) if "A split's order" in sentence]
    assert ("Both effects may be noise." in finding) != reversed_by_time


def test_a_value_prints_alike_as_either_kind_of_float():
    assert decimal(np.float64(0.525)) == decimal(0.525) == "0.53"
