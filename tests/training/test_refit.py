"""Refit, and training with no validation."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from recbench.training.cache import Fitter
from recbench.training.fit_data import FitData
from recbench.training.fitting import fit
from recbench.training.selection import fit_or_search
from recbench.training.settings import SearchSettings
from tests.models import cases

SPLIT = cases.two_tastes()
PAIRS = [*zip(SPLIT.train.users, SPLIT.train.items, strict=True)]
POOLED = cases.split_of(48, 24, [*PAIRS, *zip(SPLIT.valid.users, SPLIT.valid.items, strict=True)])


def refitted(model, search="none", split=SPLIT, folder=None):
    fitter = Fitter(FitData.of(split), cases.trainer(max_epochs=30, patience=3), 0, folder)
    settings = None if search == "none" else SearchSettings(name=search)
    return fit_or_search(model, settings, fitter, "", refit=True)


def test_ease_is_solved_on_train_and_validation_with_the_searched_setting():
    model = cases.settings("ease").model_copy(update={"space": {"reg": [1e4, 3.0]}})
    found, summary = refitted(model, "grid")
    x = cases.dense(POOLED).numpy()
    p = np.linalg.inv(x.T @ x + summary.fit.params["reg"] * np.eye(24))
    assert np.allclose(cases.scores(found), x @ (np.eye(24) - p / p.diagonal()), atol=1e-4)
    assert summary.fit.fits == 3


def test_a_trained_model_starts_afresh_and_runs_to_the_best_epoch(tmp_path):
    model = cases.small("bprmf", lr=0.003)
    found, summary = refitted(model, folder=tmp_path)
    best = summary.fit.best_epoch
    assert 1 < best == summary.fit.refit.epochs < summary.fit.epochs
    plain = fit(model, FitData.of(POOLED, validates=False), cases.trainer(max_epochs=best), 0)
    assert torch.equal(cases.scores(found), cases.scores(plain.model))

    other_test = replace(SPLIT, test=cases.part([(0, 1), (1, 0)]))
    assert torch.equal(cases.scores(refitted(model, split=other_test)[0]), cases.scores(found))
    assert refitted(model, folder=tmp_path)[1].fit.fits == 0


@pytest.mark.parametrize("name", ["lightgcn", "multivae", "sasrec"])
def test_without_validation_every_epoch_runs_and_the_last_is_kept(name):
    data, seen = FitData.of(SPLIT, validates=False), []
    rule = cases.trainer(max_epochs=5, patience=1)
    found = fit(cases.small(name), data, rule, 0, lambda record: seen.append(record.epochs))
    assert (seen, found.record.best_epoch, found.record.valid) == ([1, 2, 3, 4, 5], 5, None)
    shorter = fit(cases.small(name), data, cases.trainer(max_epochs=4), 0)
    assert not torch.equal(cases.scores(found.model), cases.scores(shorter.model))


def test_a_callback_that_watches_validation_does_not_stop_a_refit():
    stop = {"_target_": "pytorch_lightning.callbacks.EarlyStopping", "monitor": "valid"}
    rule = cases.trainer(max_epochs=2, callbacks=[stop])
    assert fit(cases.small("bprmf"), FitData.of(SPLIT).pooled(), rule, 0).record.epochs == 2
