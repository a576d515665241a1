"""Searches over real fits, and what a run says of its settings."""

from dataclasses import replace

import optuna
import pytest

from recbench.errors import DivergedError
from recbench.models.settings import Tuned
from recbench.training.cache import Fitter
from recbench.training.fitting import FitData
from recbench.training.selection import fit_or_search
from recbench.training.settings import SearchSettings
from tests.models import cases

SPLIT = cases.two_tastes()
LABELS = {"data": "shop", "filter": "core5", "split": "ro_rs"}
SEARCHES = [{"name": "grid"}, {"name": "sequential"}, {"name": "tpe", "trials": 4}]


def enmf(space, **more):
    return cases.small("enmf").model_copy(update={"space": space, **more})


def selected(model, search, folder=None, split=SPLIT, labels=LABELS, **stopping):
    fitter = Fitter(FitData.of(split), cases.trainer(**stopping), 0, folder)
    return fit_or_search(model, SearchSettings(**search), labels, fitter, "rows")[1]


def decisions(outcome):
    return [
        {k: v for k, v in row.items() if k not in ("seconds", "cached")} for row in outcome.trials
    ]


@pytest.mark.parametrize("search", SEARCHES, ids=lambda search: search["name"])
def test_a_search_keeps_its_best_ignores_test_rows_and_resumes(search, tmp_path):
    model = enmf({"lr": [1e-4, 0.01, 0.1]})
    first = selected(model, search, tmp_path)
    (best,) = [row for row in first.trials if row["best"]]
    assert best["valid"] == max(row["valid"] for row in first.trials) == first.fit["valid"]
    assert first.fit["params"]["lr"] == best["model.lr"]
    assert (first.fit["tuning"], first.fit["fits"]) == ("searched", len(first.trials))

    other_test = replace(SPLIT, test=cases.part([(0, 1), (1, 0)]))
    assert decisions(selected(model, search, split=other_test)) == decisions(first)
    again = selected(model, search, tmp_path)
    assert (again.fit["fits"], decisions(again)) == (0, decisions(first))


@pytest.mark.parametrize("valid_every", [1, 7])
def test_pruned_trials_resume_and_never_pass_for_whole_fits(tmp_path, valid_every):
    model, search = enmf({"lr": [1e-5, 0.1]}), {"name": "tpe", "trials": 10}
    stopping = {"max_epochs": 12, "patience": 5, "valid_every": valid_every}
    first, again = (selected(model, search, tmp_path, **stopping) for _ in range(2))
    pruned = [row for row in first.trials if row["status"] == "pruned"]
    assert pruned
    assert all(0 <= row["valid"] <= 1 for row in pruned)
    assert (again.fit["fits"], decisions(again)) == (0, decisions(first))
    whole = selected(
        cases.small("enmf", lr=pruned[0]["model.lr"]), {"name": "none"}, tmp_path, **stopping
    )
    assert whole.fit["fits"] == 1
    assert decisions(selected(model, search, tmp_path, **stopping)) == decisions(first)


def test_pruning_most_trials_is_reported_and_can_be_turned_off(monkeypatch):
    def prune_after_the_first(trial):
        return trial.number > 0 and not isinstance(trial.study.pruner, optuna.pruners.NopPruner)

    monkeypatch.setattr(optuna.Trial, "should_prune", prune_after_the_first)
    for prune, count in ((True, 3), (False, 0)):
        search = {"name": "tpe", "trials": 4, "prune": prune}
        outcome = selected(enmf({"lr": [1e-5, 0.1]}), search, max_epochs=6)
        assert [row["status"] for row in outcome.trials].count("pruned") == count
        assert any("3 of enmf's 4 trials were pruned" in note for note in outcome.notes) == prune


def test_a_search_survives_a_diverged_trial_but_not_all():
    outcome = selected(enmf({"lr": [1e30, 0.01]}), {"name": "grid"})
    assert [row["status"] for row in outcome.trials] == ["diverged", "ok"]
    with pytest.raises(DivergedError, match="All 1 trials"):
        selected(enmf({"lr": [1e30]}), {"name": "grid"})


def test_a_value_from_the_command_line_is_held_fixed():
    model = enmf({"lr": [0.1, 0.2], "dropout": [0.1, 0.2]}, explicit=("lr",))
    outcome = selected(model, {"name": "grid"})
    assert len(outcome.trials) == 2
    assert outcome.fit["params"]["lr"] == model.params["lr"]


@pytest.mark.parametrize(("rates", "edges"), [([1e-6, 1e-5, 0.1], ["lr"]), ([1e-6, 0.1, 1e30], [])])
def test_a_best_value_on_the_edge_is_reported(rates, edges):
    outcome = selected(enmf({"lr": rates}), {"name": "grid"}, max_epochs=8)
    assert outcome.fit["search"]["edges"] == edges
    assert any("Widen model.space.lr" in note for note in outcome.notes) == bool(edges)


def test_a_winning_default_of_zero_is_no_edge():
    model = cases.settings("itemknn", shrink=0).model_copy(update={"space": {"shrink": [5, 50]}})
    outcome = selected(model, {"name": "tpe", "trials": 1})
    assert (outcome.fit["params"]["shrink"], outcome.fit["search"]["edges"]) == (0, [])


def test_a_model_with_nothing_to_tune_just_runs():
    outcome = selected(cases.settings("pop"), {"name": "tpe", "trials": 5})
    assert (outcome.trials, outcome.fit["fits"], outcome.fit["tuning"]) == (
        [],
        1,
        "default",
    )


def test_a_fit_whose_best_epoch_is_its_last_is_flagged():
    outcome = selected(cases.small("bprmf"), {"name": "none"}, max_epochs=1)
    assert not outcome.fit["converged"]
    assert "Raise trainer.max_epochs" in outcome.notes[0]


@pytest.mark.parametrize(
    ("split", "loss", "explicit", "expected"),
    [
        ("ro_rs", "bpr", (), "tuned"),
        ("to_ls", "bpr", (), "transferred"),
        ("ro_rs", "bce", ("loss",), "transferred"),
        ("ro_rs", "bpr", ("lr",), "default"),
    ],
)
def test_tuned_settings_say_where_they_come_from(split, loss, explicit, expected):
    tuned = Tuned(
        model={"lr": 0.01, "dim": 8},
        searched=["lr"],
        protocol=LABELS,
        loss="bpr",
        search="tpe",
        trials=9,
        seed=0,
        valid=0.2,
    )
    model = cases.small("bprmf", loss=loss).model_copy(
        update={"tuned": tuned, "explicit": explicit}
    )
    outcome = selected(model, {"name": "none"}, labels=LABELS | {"split": split})
    assert outcome.fit["tuning"] == expected


def test_losing_trials_keep_their_scores_but_not_their_weights(tmp_path):
    model = enmf({"lr": [1e-4, 0.1, 1e-3, 2e-4]})
    first = selected(model, {"name": "grid"}, tmp_path)
    assert [len(list(tmp_path.glob(f"fits/*.{kind}"))) for kind in ("pt", "trial")] == [1, 3]
    # In a narrower search, one of the losers wins. It alone is fitted again, to the same score.
    narrow = selected(enmf({"lr": [1e-4, 1e-3]}), {"name": "grid"}, tmp_path)
    scores = {row["model.lr"]: row["valid"] for row in first.trials}
    assert (narrow.fit["fits"], narrow.fit["valid"]) == (1, max(scores[1e-4], scores[1e-3]))
