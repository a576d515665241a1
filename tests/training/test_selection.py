"""Searches over real fits, and what a run says of its settings."""

import gc
import weakref
from dataclasses import replace

import optuna
import pytest

from recbench.errors import DivergedError, OutOfMemoryError
from recbench.models.ease import EASE
from recbench.progress import listening
from recbench.training import storage
from recbench.training.cache import Fitter
from recbench.training.fit_data import FitData
from recbench.training.selection import fit_or_search
from recbench.training.settings import SearchSettings
from tests.models import cases
from tests.notes import said

SPLIT = cases.two_tastes()
RACE = {"name": "race", "trials": 5}
SEARCHES = [{"name": "grid"}, {"name": "sequential"}, {"name": "tpe", "trials": 4}, RACE]


def enmf(space, **more):
    return cases.small("enmf").model_copy(update={"space": space, **more})


def selected(model, search, folder=None, split=SPLIT, **stopping):
    fitter = Fitter(FitData.of(split), cases.trainer(**stopping), 0, folder)
    settings = None if search["name"] == "none" else SearchSettings(**search)
    return fit_or_search(model, settings, fitter, "rows")[1]


def decisions(outcome):
    return [
        {k: v for k, v in row.items() if k not in ("seconds", "cached")} for row in outcome.trials
    ]


@pytest.mark.parametrize("search", SEARCHES, ids=lambda search: search["name"])
def test_a_search_keeps_its_best_ignores_test_rows_and_resumes(search, tmp_path):
    model = enmf({"lr": [1e-4, 0.01, 0.1]})
    first = selected(model, search, tmp_path)
    (best,) = [row for row in first.trials if row["best"]]
    assert best["valid"] == max(row["valid"] for row in first.trials) == first.fit.valid
    assert first.fit.params["lr"] == best["model.lr"]
    assert (first.fit.tuning, first.fit.fits) == ("searched", len(first.trials))

    other_test = replace(SPLIT, test=cases.part([(0, 1), (1, 0)]))
    assert decisions(selected(model, search, split=other_test)) == decisions(first)
    again = selected(model, search, tmp_path)
    assert (again.fit.fits, decisions(again)) == (0, decisions(first))


@pytest.mark.parametrize("valid_every", [1, 7])
def test_pruned_trials_resume_and_never_pass_for_whole_fits(tmp_path, valid_every):
    model, search = enmf({"lr": [1e-5, 0.1]}), {"name": "tpe", "trials": 10}
    stopping = {"max_epochs": 12, "patience": 5, "valid_every": valid_every}
    first, again = (selected(model, search, tmp_path, **stopping) for _ in range(2))
    pruned = [row for row in first.trials if row["status"] == "pruned"]
    assert pruned
    assert all(0 <= row["valid"] <= 1 for row in pruned)
    assert (again.fit.fits, decisions(again)) == (0, decisions(first))
    whole = selected(
        cases.small("enmf", lr=pruned[0]["model.lr"]), {"name": "none"}, tmp_path, **stopping
    )
    assert whole.fit.fits == 1
    assert decisions(selected(model, search, tmp_path, **stopping)) == decisions(first)


def test_pruning_most_trials_is_reported_and_can_be_turned_off(monkeypatch):
    def prune_after_the_first(trial):
        return trial.number > 0 and not isinstance(trial.study.pruner, optuna.pruners.NopPruner)

    monkeypatch.setattr(optuna.Trial, "should_prune", prune_after_the_first)
    for prune, count in ((True, 3), (False, 0)):
        search = {"name": "tpe", "trials": 4, "prune": prune}
        outcome = selected(enmf({"lr": [1e-5, 0.1]}), search, max_epochs=6)
        assert [row["status"] for row in outcome.trials].count("pruned") == count
        assert any("3 of enmf's 4 trials were pruned" in note for note in said(outcome)) == prune


def test_a_search_survives_a_diverged_trial_but_not_all():
    outcome = selected(enmf({"lr": [1e30, 0.01]}), {"name": "grid"})
    assert [row["status"] for row in outcome.trials] == ["diverged", "ok"]
    with pytest.raises(DivergedError, match="All 1 trials"):
        selected(enmf({"lr": [1e30]}), {"name": "grid"})


def test_a_value_from_the_command_line_is_held_fixed():
    model = enmf({"lr": [0.1, 0.2], "dropout": [0.1, 0.2]}, explicit=("lr",))
    outcome = selected(model, {"name": "grid"})
    assert len(outcome.trials) == 2
    assert outcome.fit.params["lr"] == model.params["lr"]


@pytest.mark.parametrize(("rates", "edges"), [([1e-6, 1e-5, 0.1], ["lr"]), ([1e-6, 0.1, 1e30], [])])
def test_a_best_value_on_the_edge_is_reported(rates, edges):
    outcome = selected(enmf({"lr": rates}), {"name": "grid"}, max_epochs=8)
    assert outcome.fit.search.edges == edges
    assert any("Widen model.space.lr" in note for note in said(outcome)) == bool(edges)


def test_a_winning_default_of_zero_is_no_edge():
    model = cases.settings("itemknn", shrink=0).model_copy(update={"space": {"shrink": [5, 50]}})
    outcome = selected(model, {"name": "tpe", "trials": 1})
    assert (outcome.fit.params["shrink"], outcome.fit.search.edges) == (0, [])


def test_a_fit_whose_best_epoch_is_its_last_is_flagged():
    outcome = selected(cases.small("bprmf"), {"name": "none"}, max_epochs=1)
    assert not outcome.fit.converged
    assert "Raise trainer.max_epochs" in said(outcome)[0]


def test_losing_trials_keep_their_scores_but_not_their_weights(tmp_path):
    model = enmf({"lr": [1e-4, 0.1, 1e-3, 2e-4]})
    first = selected(model, {"name": "grid"}, tmp_path)
    assert [len(list(tmp_path.glob(f"fits/*.{kind}"))) for kind in ("pt", "trial")] == [1, 3]
    # In a narrower search, one of the losers wins. It alone is fitted again, to the same score.
    narrow = selected(enmf({"lr": [1e-4, 1e-3]}), {"name": "grid"}, tmp_path)
    scores = {row["model.lr"]: row["valid"] for row in first.trials}
    assert (narrow.fit.fits, narrow.fit.valid) == (1, max(scores[1e-4], scores[1e-3]))


def test_a_loser_is_never_written_to_the_disk(tmp_path, monkeypatch):
    saved, save = [], storage.save
    monkeypatch.setattr(storage, "save", lambda state, at: saved.append(state) or save(state, at))
    outcome = selected(enmf({"lr": [0.1, 1e-4, 2e-4]}), {"name": "grid"}, tmp_path)
    assert outcome.fit.params["lr"] == 0.1
    assert sum("weights" in state for state in saved) == 1


def test_a_race_stops_laggards_alike_whatever_is_cached(tmp_path):
    model = enmf({"lr": [0.05, 0.1, 0.2], "negative_weight": [0.01, 0.3, 10.0]})
    first, again = (selected(model, RACE, tmp_path, max_epochs=25) for _ in range(2))
    pruned = [row for row in first.trials if row["status"] == "pruned"]
    assert pruned
    assert all(row["valid"] < first.fit.valid for row in pruned)
    assert (again.fit.fits, decisions(again)) == (0, decisions(first))
    patient = selected(model, RACE | {"prune": False}, tmp_path, max_epochs=25)
    assert {row["status"] for row in patient.trials} == {"ok"}
    assert decisions(selected(model, RACE, tmp_path, max_epochs=25)) == decisions(first)


def test_a_race_begins_with_a_tuned_file_of_elsewhere_and_keeps_to_a_narrowed_range():
    model = cases.settings("itemknn", k=100, shrink=0).model_copy(
        update={
            "space": {"k": [2, 4, 8], "shrink": [0, 5]},
            "first_trials": [{"k": 1, "shrink": 5}],
            "hint": {"k": 3, "shrink": 1},
        }
    )
    tried = [(row["model.k"], row["model.shrink"]) for row in selected(model, RACE).trials]
    assert tried[:3] == [(3, 1), (8, 0), (2, 5)]


def test_a_value_past_the_range_that_a_model_refuses_costs_one_trial(monkeypatch):
    def solve(self):
        if self.reg < 1:
            raise ValueError("too little")
        self.reg = 1.0  # all trials tie, so the first stays the best
        plain(self)

    plain = EASE.solve
    monkeypatch.setattr(EASE, "solve", solve)
    model = cases.settings("ease", reg=1.0).model_copy(
        update={"space": {"reg": [1.0, 1e6]}, "first_trials": []}
    )
    assert "failed" in [row["status"] for row in selected(model, RACE).trials]
    with pytest.raises(ValueError, match="too little"):
        selected(model.model_copy(update={"space": {"reg": [1.0, 0.5]}}), RACE)


def test_a_trial_that_outgrows_its_share_of_a_card_ends_the_job(monkeypatch):
    def solve(self):
        if self.reg < 1:
            raise OutOfMemoryError("the share is full")
        self.reg = 1.0
        plain(self)

    plain = EASE.solve
    monkeypatch.setattr(EASE, "solve", solve)
    model = cases.settings("ease", reg=1.0).model_copy(
        update={"space": {"reg": [1.0, 1e6]}, "first_trials": []}
    )
    assert "failed" in [row["status"] for row in selected(model, RACE).trials]
    monkeypatch.setattr("recbench.training.runtime.has_usable_gpu", lambda: True)
    monkeypatch.setattr("recbench.training.runtime.has_whole_gpu", lambda: False)
    with pytest.raises(OutOfMemoryError):  # the sweep then runs it again alone
        selected(model, RACE, accelerator="cpu")


def test_a_search_needs_no_more_memory_than_one_fit(monkeypatch, tmp_path):
    alive, plain = weakref.WeakSet(), EASE.solve

    def solve(self):
        gc.collect()
        if alive:
            raise OutOfMemoryError("two models do not fit")
        alive.add(self)
        plain(self)

    model = cases.settings("ease").model_copy(update={"space": {"reg": [1e6, 1.0, 1e5]}})
    roomy = selected(model, {"name": "grid"})
    monkeypatch.setattr(EASE, "solve", solve)
    assert decisions(selected(model, {"name": "grid"}, tmp_path)) == decisions(roomy)


def test_a_search_shows_its_trial_and_the_time_left():
    steps = []
    with listening(steps.append):
        selected(enmf({"lr": [0.01, 0.1]}), RACE)
    assert {step.text.partition(",")[0] for step in steps} == {
        f"trial {n} of 5" for n in range(1, 6)
    }
    assert all(0 < step.share < 1 and step.seconds_left >= 0 for step in steps)


def test_a_number_between_the_listed_ones_may_be_refused_and_the_run_says_so():
    model = cases.small("sasrec").model_copy(update={"space": {"heads": [1, 2, 4]}})
    found = selected(model, {"name": "race", "trials": 8}, max_epochs=1)
    assert {row["model.heads"]: row["status"] for row in found.trials}[3] == "failed"
    assert any("multiple of model.heads" in note for note in said(found))
