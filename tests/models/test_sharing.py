"""The trials of a search share their costly step, and score as single fits do."""

import pytest
import torch

from recbench.models.bases import neighbours, spectral
from recbench.models.interactions import Interactions
from recbench.models.sharing import sharing
from tests.models import cases

DENSE, SPARSE = (Interactions, "_count_strips"), (neighbours.NeighbourModel, "_sparse_counts")


@pytest.mark.parametrize(
    ("name", "trials", "step"),
    [
        ("ease", [{"reg": 1.0}, {"reg": 9.0}], DENSE),
        ("itemknn", [{"k": 3, "shrink": 2}, {"k": 9, "shrink": 0}], DENSE),
        ("itemknn", [{"k": 3, "shrink": 2}, {"k": 9, "shrink": 0}], SPARSE),
        ("rp3beta", [{"k": 3, "beta": 0.1}, {"k": 9, "beta": 0.7}], SPARSE),
        ("gfcf", [{"dim": 3}, {"dim": 8, "weight": 2.0}], (spectral, "leading_eigenvectors")),
    ],
)
def test_one_step_serves_all_trials(name, trials, step, monkeypatch):
    monkeypatch.setattr(neighbours, "_ENTRY_COST", 0 if step is SPARSE else 10**9)
    split, plain, calls = cases.ragged(), getattr(*step), []

    def scores():
        return [
            cases.scores(cases.fitted(cases.settings(name, **one), split).model) for one in trials
        ]

    def counted(*arguments):
        calls.append(step)
        return plain(*arguments)

    def counted_once_begun(*arguments):
        yield from counted(*arguments)

    alone = scores()
    monkeypatch.setattr(*step, counted if name == "gfcf" else counted_once_begun)
    with sharing():
        together = scores()
    assert len(calls) == 1
    assert all(map(torch.equal, alone, together))
    assert not torch.equal(*together)


def test_another_walk_is_counted_anew():
    split, models = cases.ragged(), [cases.settings("rp3beta", alpha=a) for a in (0.2, 0.9)]
    alone = [cases.scores(cases.fitted(model, split).model) for model in models]
    with sharing():
        together = [cases.scores(cases.fitted(model, split).model) for model in models]
    assert all(map(torch.equal, alone, together))
