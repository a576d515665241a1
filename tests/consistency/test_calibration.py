"""Quick, seeded versions of benchmarks/calibration.py."""

import importlib
from dataclasses import replace
from pathlib import Path

import pytest
from scipy.stats import binom

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    calibration, settling = map(importlib.import_module, ("calibration", "settling"))
CASES = {f"{case.test}: {case.name}": case for case in calibration.CASES}


def rate(case, replicates, trials):
    if case.users > 1000:  # fewer users with as much luck in their mean
        shrink = (200 / case.users) ** 0.5
        luck = {name: shrink * getattr(case, name) for name in ("user_by_model", "user_noise")}
        case = replace(case, users=200, **luck)
    return calibration.alarm_rate(case, replicates, trials)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.null])
def test_false_alarms_and_misses_are_rare(name):
    trials = 200 if CASES[name].test == "claim" else 100
    assert rate(CASES[name], 3, trials) * trials <= binom.ppf(0.99, trials, 0.07)


@pytest.mark.parametrize(
    "name", ["order: one side five times as noisy", "order: one side all tied"]
)
def test_more_replicates_do_not_turn_noise_into_a_change(name):
    assert rate(CASES[name], 10, 200) <= 0.08


@pytest.mark.parametrize(
    ("name", "trials", "least"),
    [
        ("order: the winner falls", 500, 0.55),
        ("claim: a gap of 5%, 6,040 users", 100, 0.65),
        ("gaps: the winner falls", 50, 0.7),
        ("general: a gain of 10%, eight data sets", 50, 0.8),
        ("headline: the order is reversed", 50, 0.75),
    ],
)
def test_real_changes_are_found(name, trials, least):
    assert rate(CASES[name], 3, trials) >= least


def test_settling_keeps_its_rate_in_spite_of_its_looks(monkeypatch):
    case = next(case for case in settling.CASES if not case.users)
    shared = settling.false_rate(case, 400)[0]
    assert shared <= 0.08
    # With the whole level spent at every look, the same trials go wrong far more often.
    monkeypatch.setattr(settling.Settling, "share", lambda _, seeds: 1.0)
    assert settling.false_rate(case, 400)[0] > 2 * shared
