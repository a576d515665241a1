"""The sentences are computed from the runs."""

from dataclasses import replace

import numpy as np
import pytest

from recbench.report.document import compose
from recbench.report.methods import methods
from recbench.report.sections.head_to_head import claims_summary
from recbench.report.text import decimal
from tests.consistency.synthetic import analyse, board, run, sweep


def said(records, **asked):
    report = compose(analyse(records, **asked))
    findings = report.findings + [f for section in report.sections for f in section.findings]
    return [" ".join(filter(None, [f.headline, f.text, f.detail, f.basis])) for f in findings]


@pytest.mark.parametrize(
    ("gaps", "answer", "detail"),
    [
        ([0.1, 0.1], "Yes.", "ahead of lightgcn under both splits"),
        ([-0.1, -0.1], "No.", "significantly worse in each"),
        ([0.1, -0.1], "It depends.", "mine is ahead with ro_rs and behind with to_rs"),
        ([0.1, 0], "Yes, where it can be told.", "better in 1, and 1 cannot be told"),
        ([-0.1, 0], "No, where it can be told.", "worse in 1, and 1 cannot be told"),
        ([0, 0], "It cannot be told.", "Finding a gap as small as the 2% margin would take about"),
    ],
)
def test_the_report_opens_with_ones_own_model_against_lightgcn(gaps, answer, detail):
    def truth(model, labels):
        return {"ease": 0.9, "lightgcn": 0.3, "mine": 0.3 + gaps[labels["split"] == "to_rs"]}[model]

    models, splits = ["ease", "lightgcn", "mine"], ["ro_rs", "to_rs"]
    first = said(sweep(truth, models, seeds=range(3), users=100, split=splits))[0]
    assert first.startswith(f"Does mine beat lightgcn? {answer}")
    assert detail in first
    assert first.endswith("The tests account for the variation over both users and seeds.")


@pytest.mark.parametrize(
    ("gap", "answer", "detail"),
    [
        (0, "They are equivalent.", "was shown to be within 20% of b's score"),
        (0.02, "Yes.", "The significant gap is small: under 20% of the score."),
    ],
)
def test_a_gap_within_the_margin_is_told(gap, answer, detail):
    records = sweep(lambda m, _: 0.3 + gap * (m == "a"), "ab", seeds=range(5), split=["to_rs"])
    first = said(records, claims=["a>b"], margin=0.2)[0]
    assert first.startswith(f"Does a beat b? {answer}")
    assert detail in first


def test_a_verdict_on_single_fits_or_scores_alone_says_so():
    def truth(model, _):
        return 0.1 * (model == "a")

    once = said(sweep(truth, "ab", split=["to_rs"]), claims=["a>b"])[0]
    assert once.startswith("Does a beat b? Yes (for these fits only).")
    assert "not of the models" in once
    records = [replace(r, users=None) for r in sweep(truth, "ab", seeds=range(4), split=["to_rs"])]
    scores = said(records, claims=["a>b"])[0]
    assert scores.startswith("Does a beat b? Yes (by the scores alone).")
    assert "miss the variation of a test set" in scores


def test_a_replicate_that_goes_the_other_way_is_told():
    users = np.random.default_rng(0).normal(0, 0.01, (2, 8, 50))
    records = [run("a", users=users[0, s] + (0.5 if s else -0.1), seed=s) for s in range(8)]
    first = said(records + [run("b", users=users[1, s], seed=s) for s in range(8)])[0]
    assert "Yes, on average." in first
    assert "a replicate that goes the other way" in first


@pytest.mark.parametrize(
    ("scores", "answer", "observed", "counts"),
    [
        ([0.3, 0.3], "It was not tested", "ahead of m1 under both splits,", "200"),
        ([0.3, 0.1], "It was not tested", "ahead of m1 under 1 of 2 splits,", "110"),
        ([0.3, 0.2], "It was not tested", "ahead of m1 under 1 of 2 splits, and tied in 1", "101"),
        ([0.1, 0.1], "It was not tested", "behind m1 under both splits,", "020"),
        ([0.2, 0.2], "They tie", "ahead of m1 under none of 2 splits, and tied in 2", "002"),
    ],
)
def test_with_nothing_to_test_a_claim_goes_by_the_means(scores, answer, observed, counts):
    records = board([scores[0], 0.2], split="x") + board([scores[1], 0.2], split="y")
    first = said(records, claims=["m0>m1"])[0]
    assert f"{answer}. m0 is {observed}" in first
    assert "None of the gaps was tested." in first
    (row,) = claims_summary(analyse(records, claims=["m0>m1"]).claims).rows
    assert [cell.text for cell in row[1:5]] == [answer, *counts]


@pytest.mark.parametrize(
    ("mine", "answer", "winner"),
    [
        (0.23, "Yes", "On the replicates that both finished, mine is ahead of ease."),
        (0.1, "No", "than every other model. The models' means cover different replicates."),
    ],
)
def test_the_winner_is_qualified_where_the_replicates_differ(mine, answer, winner):
    noise = np.random.default_rng(0).normal(0, 0.01, (4, 50))
    records = [run("ease", users=noise[s] + m, seed=s) for s, m in enumerate([0.2, 0.3, 0.3])]
    records.append(run("mine", users=noise[3] + mine))
    claim, best = said(records)
    assert claim.startswith(f"Does mine beat ease? {answer} (for these fits only).")
    assert best.startswith("ease has the best")
    assert winner in best
    assert not analyse(records).boards[0].level.any()


@pytest.mark.parametrize(
    ("boards", "headline"),
    [
        (["abc", "bc", "a"], "a has the best ndcg@10 wherever it has a result, but its lead was"),
        (["ac", "bc"], "The best model by ndcg@10 cannot be named, as results are missing."),
        (["ab", "ba", "c"], "The observed winners differ, but this may be noise."),
    ],
)
def test_a_missing_model_is_no_effect_of_the_protocol(boards, headline):
    records = [
        run(model, 0.3 - place / 10, split=f"s{number}")
        for number, order in enumerate(boards)
        for place, model in enumerate(order)
    ]
    assert said(records)[1].startswith(headline)


def test_a_winner_is_not_doubted_for_the_protocols_that_it_did_not_run():
    def truth(model, _):
        return {"ease": 0.5, "itemknn": 0.3, "pop": 0.1}[model]

    records = sweep(truth, ["ease", "pop"], seeds=range(3), split=["x", "y"])
    records += sweep(truth, ["itemknn"], seeds=range(3), split=["z"])
    assert said(records)[0].startswith("ease has the best ndcg@10 wherever it has a result. ")


@pytest.mark.parametrize(
    ("gap", "seeds", "axis", "headline", "remedy"),
    [
        (0.05, 3, "split", "The best model depends on the protocol.", ""),
        (0.05, 3, "data", "The best model depends on the data set.", ""),
        (0.05, 1, "split", "The observed winners differ, but each model was fitted only", "seed=0"),
        (0.003, 3, "split", "The observed winners differ, but this may be noise.", "would take"),
    ],
)
def test_only_a_test_makes_the_best_model_depend_on_the_protocol(
    gap, seeds, axis, headline, remedy
):
    def truth(model, labels):
        return 0.3 + gap * ((model == "ease") == (labels[axis] == "x"))

    first = said(sweep(truth, ["ease", "pop"], seeds=range(seeds), **{axis: ["x", "y"]}))[0]
    assert first.startswith(headline)
    assert remedy in first


def test_each_finding_is_true_of_the_data_set_that_it_names():
    def truth(model, labels):
        sampled_away = (labels["data"], labels["sampling"]) == ("films", "uni100")
        return {"ease": 0.1 if sampled_away else 0.4, "pop": 0.2}[model]

    axes = {"data": ["films", "songs"], "sampling": ["full", "uni100"]}
    records = sweep(truth, ["ease", "pop"], seeds=range(3), **axes)
    claim, best, films, songs, *_ = said(records, claims=["ease>pop"])
    assert "On films, ease is ahead of pop under 1 of 2 sampling schemes" in claim
    assert "On songs, ease is ahead of pop under both sampling schemes" in claim
    assert "on films: ease is ahead with full and behind with uni100 (with data=films)" in claim
    assert best.startswith("The best model depends on the protocol on films.")
    assert "On songs, ease comes first under both sampling schemes." in best
    assert films.startswith("On films, the choice of sampling scheme changes the order")
    assert "ease is ahead of pop under full and behind it under uni100" in films
    assert songs.startswith("On songs, the choice of sampling scheme leaves the observed order")


def test_one_seed_on_two_data_sets_supports_no_effect_of_the_data():
    text = " ".join(said(board([4, 3, 2, 1], data="x") + board([4, 3, 1, 2], data="y")))
    assert "m0 has the best ndcg@10 on both data sets, but its lead was not tested." in text
    assert "The choice of data set moves the observed order, but this was not tested." in text


def test_a_reversal_that_takes_two_choices_is_placed():
    def truth(model, labels):
        return (model == "a") * [0.1, 0, -0.1][list(labels.values()).count("y")]

    records = sweep(truth, "ab", split=["x", "y"], filter=["x", "y"])
    assert "significantly worse only with filter=y split=y" in said(records, claims=["a>b"])[0]


def test_focus_sorts_the_rivals_by_verdict():
    truth = {"a": 0.5, "b": 0.9, "c": 0.2, "d": 0.1, "e": 0.5}
    records = sweep(lambda model, _: truth[model], truth, seeds=range(3), users=40, split=["to_rs"])
    first = said(records, focus="a")[0]
    assert "Against b: no. Against e: it cannot be told. Against c and d: yes." in first


def test_winners_and_surviving_orders_are_counted():
    records = (
        board([4, 3, 2, 1], split="ro_rs") + board([4, 3, 2, 1]) + board([3, 4, 2, 1], split="x")
    )
    _, winner, effect, orders, *_ = said(records)
    assert "First place goes to m0 under 2 of 3 splits and m1 under 1." in winner
    assert orders.startswith("5 of 6 pairs of models keep their order")
    assert effect == "The choice of split moves the observed order, but this was not tested."


def test_the_methods_paragraph_gives_each_data_set_its_own_stopping_rule():
    def stopped(data, patience, every):
        rule = {"label": "early", "patience": patience, "max_epochs": 500, "valid_every": every}
        return run("mf", 0.1, data=data, extra={"protocol/stopping": rule})

    text = methods(analyse([stopped("songs", 50, 5), stopped("films", 20, 1)]))
    films, songs = text.partition("Training stopped")[2].partition(". ")[0].split("; or ")
    assert ("after 20 epochs" in films, "every" in films) == (True, False)
    assert ("after 50 epochs" in songs, "every 5 epochs" in songs) == (True, True)
    assert (films.split()[-1], songs.split()[-1]) == ("films", "songs")


def test_the_methods_paragraph_says_under_which_split_a_model_was_tuned():
    records = [
        run("mf", 0.1, split=split, extra={"fit": {"tuning": tuning, "params": {"lr": 0.1}}})
        for split, tuning in [
            ("to_rs", "tuned"),
            ("ro_rs", "transferred"),
            ("to_ls", "transferred"),
        ]
    ]
    text = methods(analyse(records))
    assert "this data and protocol for mf with split=to_rs;" in text
    assert "another protocol or loss for mf with split=ro_rs,to_ls." in text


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
    assert "tested at" not in text


def test_without_per_user_results_the_losses_are_compared_by_their_means():
    scores = {"bprmf": 0.3, "bprmf_bce": 0.2, "ncf": 0.3, "ncf_bpr": 0.1, "fism": 0.1}
    records = [run(model, score) for model, score in (scores | {"fism_bpr": 0.2}).items()]
    (finding,) = [sentence for sentence in said(records) if "BCE" in sentence]
    assert finding.startswith("BPR is ahead of BCE in 2 of 3 comparisons, and behind in 1. That is")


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
def test_a_splits_order_and_its_cut_each_get_their_own_verdict(reversed_by_time):
    generator = np.random.default_rng(0)
    records = []
    for split in ("ro_rs", "ro_ls", "to_rs", "to_ls"):
        skill = np.linspace(0.2, 0.3, 8)[:: -1 if reversed_by_time and split[0] == "t" else 1]
        for seed in range(3):
            records += board(skill + generator.normal(0, 0.02, 8), split=split, seed=seed)
    (finding,) = [sentence for sentence in said(records) if "by time instead" in sentence]
    assert ("of at random changes the order of the models" in finding) == reversed_by_time
    assert "of a share moves the observed order, but this may be noise" in finding


def test_a_value_prints_alike_as_either_kind_of_float():
    assert decimal(np.float64(0.525)) == decimal(0.525) == "0.53"
