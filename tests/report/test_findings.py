"""The sentences are computed from the runs."""

from dataclasses import replace

import numpy as np
import pytest

from recbench.report.document import compose
from recbench.report.methods import methods
from recbench.report.text import decimal
from tests.consistency.synthetic import analyse, board, run, sweep


def said(records, **asked):
    report = compose(analyse(records, **asked))
    findings = report.findings + [f for section in report.sections for f in section.findings]
    return [" ".join(filter(None, [f.headline, *f.points, f.text, f.detail])) for f in findings]


@pytest.mark.parametrize(
    ("gaps", "answer", "detail"),
    [
        ([0.1, 0.1], "Yes.", "Under the random 8:1:1 split, mine scores 0.4"),
        ([-0.1, -0.1], "No.", "The gap of -3"),
        ([0.1, -0.1], "It depends.", "Under the temporal 8:1:1 split, mine scores 0.2"),
        ([0.1, 0], "Yes, where it can be told.", "may be noise"),
        ([-0.1, 0], "No, where it can be told.", "is significant"),
        ([0, 0], "It cannot be told.", "Finding a gap as small as the 2% margin would take about"),
    ],
)
def test_the_report_opens_with_ones_own_model_against_lightgcn(gaps, answer, detail):
    def truth(model, labels):
        return {"ease": 0.9, "lightgcn": 0.3, "mine": 0.3 + gaps[labels["split"] == "to_rs"]}[model]

    models, splits = ["ease", "lightgcn", "mine"], ["ro_rs", "to_rs"]
    first = said(sweep(truth, models, seeds=range(3), users=100, split=splits))[0]
    assert first.startswith(f"Does mine beat LightGCN? {answer}")
    assert detail in first


@pytest.mark.parametrize(
    ("gap", "answer", "detail"),
    [
        (0, "They are equivalent.", "lies within the 20% margin"),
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

    once = said(sweep(truth, "ab", trained=True, split=["to_rs"]), claims=["a>b"])[0]
    assert once.startswith("Does a beat b? It is ahead, but that was not tested.")
    assert "seed=0,1,2" in once
    records = [replace(r, users=None) for r in sweep(truth, "ab", seeds=range(4), split=["to_rs"])]
    assert said(records, claims=["a>b"])[0].startswith("Does a beat b? Yes (by the scores alone).")
    assert "miss the variation of a test set" in compose(analyse(records)).basis


def test_a_replicate_that_goes_the_other_way_is_told():
    users = np.random.default_rng(0).normal(0, 0.01, (2, 8, 50))
    records = [run("a", users=users[0, s] + (0.5 if s else -0.1), seed=s) for s in range(8)]
    first = said(records + [run("b", users=users[1, s], seed=s) for s in range(8)])[0]
    assert "Yes, on average." in first
    assert "a replicate that goes the other way" in first


@pytest.mark.parametrize(
    ("scores", "answer"),
    [
        ([0.3, 0.3], "It is ahead, but that was not tested."),
        ([0.3, 0.1], "It was not tested."),
        ([0.1, 0.1], "It is behind, but that was not tested."),
        ([0.2, 0.2], "They tie."),
    ],
)
def test_with_nothing_to_test_a_claim_goes_by_the_means(scores, answer):
    records = board([scores[0], 0.2], split="x") + board([scores[1], 0.2], split="y")
    first = said(records, claims=["m0>m1"])[0]
    assert f"{answer} Under the x split, m0 scores {scores[0]:.4f} and m1 0.2000." in first


@pytest.mark.parametrize(
    ("mine", "answer", "winner"),
    [
        (0.23, "Yes", "On the replicates that both finished, mine is ahead of EASE."),
        (0.1, "No", "beats every other model"),
    ],
)
def test_the_winner_is_qualified_where_the_replicates_differ(mine, answer, winner):
    noise = np.random.default_rng(0).normal(0, 0.01, (4, 50))
    records = [run("ease", users=noise[s] + m, seed=s) for s, m in enumerate([0.2, 0.3, 0.3])]
    records.append(run("mine", users=noise[3] + mine))
    claim, best = said(records)
    assert claim.startswith(f"Does mine beat EASE? {answer}.")
    assert best.startswith("EASE has the best")
    assert winner in best


@pytest.mark.parametrize(
    ("boards", "headline"),
    [
        (["abc", "bc", "a"], "a has the best NDCG@10 wherever it has a result, but its lead was"),
        (["ac", "bc"], "The best model by NDCG@10 cannot be named, as results are missing."),
        (["ab", "ba", "c"], "The observed winner changes with the split, but this was not tested."),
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
    assert said(records)[0].startswith("EASE has the best NDCG@10 wherever it has a result. ")


@pytest.mark.parametrize(
    ("gap", "seeds", "axis", "headline"),
    [
        (0.05, 3, "split", "The best model depends on the split."),
        (0.05, 3, "data", "The best model depends on the data set."),
        (0.05, 1, "split", "The observed winner changes with the split, but this was not tested."),
        (0.003, 3, "split", "The observed winner changes with the split, but this may be noise."),
    ],
)
def test_only_a_test_makes_the_best_model_depend_on_the_protocol(gap, seeds, axis, headline):
    def truth(model, labels):
        return 0.3 + gap * ((model == "ease") == (labels[axis] == "x"))

    records = sweep(truth, ["ease", "pop"], seeds=range(seeds), trained=True, **{axis: ["x", "y"]})
    assert said(records)[0].startswith(headline)


def test_each_finding_is_true_of_the_data_set_that_it_names():
    def truth(model, labels):
        sampled_away = (labels["data"], labels["sampling"]) == ("films", "uni100")
        return {"ease": 0.1 if sampled_away else 0.4, "pop": 0.2}[model]

    axes = {"data": ["films", "songs"], "sampling": ["full", "uni100", "uni200"]}
    records = sweep(truth, ["ease", "pop"], seeds=range(3), **axes)
    claim, best, *rest = said(records, claims=["ease>pop"])
    (order,) = (text for text in rest if text.startswith("The choice of sampling"))
    assert "On films, EASE is ahead of Pop under 2 of 3 sampling schemes" in claim
    assert "On songs, EASE is ahead of Pop under all 3 sampling schemes" in claim
    assert "and behind with 100 uniform negatives (on films)" in claim
    assert best.startswith("On films, the best model depends on the sampling scheme.")
    assert "On songs, first place goes to EASE under all 3 sampling schemes" in best
    assert "On films, it changes the order of the models. On songs, it leaves the" in order
    assert "On films, EASE beats Pop with full ranking, and loses to it with 100 uniform" in order


def test_one_seed_on_two_data_sets_supports_no_effect_of_the_data():
    text = " ".join(said(board([4, 3, 2, 1], data="x") + board([4, 3, 1, 2], data="y")))
    assert "m0 has the best NDCG@10 on both data sets, but its lead was not tested." in text
    assert "The choice of data set moves the observed order, but this was not tested." in text


def test_a_reversal_that_takes_two_choices_is_placed():
    def truth(model, labels):
        return (model == "a") * [0.1, 0, -0.1][list(labels.values()).count("y")]

    records = sweep(truth, "ab", split=["x", "y", "z"], filter=["x", "y"])
    first = said(records, claims=["a>b"])[0]
    assert "significantly worse only with filter=y under the y split" in first


def test_focus_names_the_split_and_sorts_the_rivals_by_verdict():
    def truth(model, labels):
        return {"a": 0.5, "b": 0.9 if labels["split"] == "to_ls" else 0.3, "c": 0.2}[model]

    records = sweep(truth, "abc", seeds=range(3), users=40, split=["ro_rs", "to_ls"])
    assert said(records, focus="a")[0] == (
        "Does a beat b and c? Yes under the random 8:1:1 split; no under the temporal "
        "leave-one-out split. Under the random 8:1:1 split, a beats b and c. Under the temporal "
        "leave-one-out split, a beats c; it loses to b."
    )


def test_a_yes_does_not_cover_a_split_under_which_the_model_failed():
    records = sweep(lambda m, _: 0.5 - 0.2 * (m != "a"), "abc", seeds=range(3), split=["x", "y"])
    records = records[:9] + records[12:] + [run("a", split="y")]
    assert said(records, focus="a")[0].startswith("Does a beat b and c? Yes under the x split. ")
    assert said(records, claims=["a>b"])[0].startswith("Does a beat b? Yes, where both finished.")


def test_a_general_verdict_names_its_protocol_and_the_answer_under_the_other():
    def truth(model, labels):
        return 0.3 + 0.1 * ((model == "ease") == (labels["split"] == "ro_rs"))

    records = sweep(truth, ["ease", "pop"], users=50, data=list("vwxyz"), split=["ro_rs", "to_ls"])
    first = said(records, focus="ease")[0]
    assert first.startswith("Does EASE beat Pop in general, under the random 8:1:1 split? Yes.")
    assert "Under the temporal leave-one-out split, the answer against Pop is: no." in first


def test_beside_a_general_verdict_nothing_is_just_called_untested():
    records = [r for n in range(6) for r in board([0.3 + n / 100, 0.2], data=f"d{n}")]
    text = " ".join(said(records, focus="m0"))
    assert text.startswith("Does m0 beat m1 in general? Yes.")
    assert text.count("not tested") == text.count("not tested on any single data set") == 1


def test_a_choice_is_told_in_words():
    def truth(model, labels):
        return 0.3 + 0.1 * ((model == "ease") == (labels["refit"] == "false"))

    text = " ".join(said(sweep(truth, ["ease", "ials"], seeds=range(3), refit=["false", "true"])))
    assert "EASE beats iALS without a refit, and loses to it with a refit." in text


def test_a_users_model_with_a_papers_name_stays_apart_from_the_built_in_one():
    first = said(board({"EASE": 0.3, "ease": 0.2}), claims=["EASE>ease"])[0]
    assert first.startswith("Does EASE beat ease?")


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
