import os
import sys
import types
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from recbench.errors import DivergedError
from recbench.training import cache
from recbench.training.cache import Fitter
from recbench.training.fitting import FitData
from recbench.training.loading import model_class
from recbench.training.sources import own_source_digest, source_digest
from tests.models import cases

SPLIT = cases.two_tastes()
MODEL = cases.small("bprmf")


def fitter(folder, split=SPLIT, seed=0, **stopping):
    cache._latest.clear()  # as in a new process
    return Fitter(FitData.of(split), cases.trainer(**stopping), seed, folder)


def run(folder, model=MODEL):
    return fitter(folder)(model, lambda _: None)


def test_a_fit_is_read_back_whole(tmp_path):
    first, second = run(tmp_path), run(tmp_path)
    assert (first.cached, second.cached) == (False, True)
    assert first.record == second.record
    assert torch.equal(cases.scores(first.model), cases.scores(second.model))


def test_the_key_follows_what_a_fit_depends_on_and_nothing_else():
    fewer = cases.part([(0, 0)])
    keys = [
        fitter(None).key(MODEL),
        fitter(None).key(cases.small("bprmf", lr=0.5)),
        fitter(None).key(cases.small("bprmf", loss="bce")),
        fitter(None, seed=1).key(MODEL),
        fitter(None, max_epochs=4).key(MODEL),
        fitter(None, patience=4).key(MODEL),
        fitter(None, valid_every=2).key(MODEL),
        fitter(None, valid_users=4).key(MODEL),
        fitter(None, replace(SPLIT, train=fewer)).key(MODEL),
        fitter(None, replace(SPLIT, valid=fewer)).key(MODEL),
        fitter(None, replace(SPLIT, item_ids=SPLIT.item_ids[::-1])).key(MODEL),
    ]
    assert len(set(keys)) == len(keys)
    renamed = MODEL.model_copy(update={"name": "mine"})
    assert fitter(None, replace(SPLIT, test=fewer), checkpoint_seconds=1).key(renamed) == keys[0]


@pytest.mark.parametrize("damage", ["emptied", "cut", "one weight"])
def test_a_damaged_entry_is_fitted_again(damage, tmp_path):
    first = run(tmp_path)
    (entry,) = tmp_path.glob("fits/*.pt")
    content, weight = entry.read_bytes(), first.model.p.weight[3].detach().numpy().tobytes()
    damaged = {
        "emptied": b"",
        "cut": content[:-200],
        "one weight": content.replace(weight, weight[::-1]),
    }
    entry.write_bytes(damaged[damage])
    again = run(tmp_path)
    assert not again.cached
    assert torch.equal(cases.scores(again.model), cases.scores(first.model))
    assert run(tmp_path).cached


def test_a_cache_that_cannot_be_written_costs_no_fit(tmp_path):
    (tmp_path / "file").touch()
    fits = fitter(tmp_path / "file")
    assert fits(MODEL, lambda _: None).record.epochs == 3
    assert "could not be cached" in "".join(fits.warnings)


def test_divergence_is_remembered(tmp_path):
    for expected_fits in (1, 0):
        fits = fitter(tmp_path)
        with pytest.raises(DivergedError):
            fits(cases.small("enmf", lr=1e30), lambda _: None)
        assert fits.fits == expected_fits


PLUG_IN = """
from recbench.models import ClosedFormModel

class Mine(ClosedFormModel):
    def solve(self):
        from scaling import SCALE
        self.counts = (SCALE * self.interactions.item_counts){kept_as}

    def score(self, users):
        import torch
        return torch.as_tensor(self.counts).float().expand(len(users), -1)
"""


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in ("mine", "scaling"):
            sys.modules.pop(name, None)

    def write(scale=1, kept_as=""):
        forget()
        (tmp_path / "scaling.py").write_text(f"SCALE = {scale}")
        (tmp_path / "mine.py").write_text(PLUG_IN.format(kept_as=kept_as))
        return cases.settings("pop").model_copy(update={"target": "mine.Mine"})

    yield write
    forget()


def test_editing_a_model_or_what_it_imports_refits(plug_in, tmp_path):
    edits = [{}, {}, {"scale": 2}, {"kept_as": ".sqrt()"}, {}]
    assert [run(tmp_path, plug_in(**edit)).cached for edit in edits] == [0, 1, 0, 0, 1]


def test_a_model_that_would_not_survive_saving_is_never_served_broken(plug_in, tmp_path):
    for _ in range(2):
        fits = fitter(tmp_path)
        assert not fits(plug_in(kept_as=".numpy()"), lambda _: None).cached
        assert "was not cached" in "".join(fits.warnings)


def test_code_edited_after_its_import_is_not_cached(plug_in, tmp_path):
    model = plug_in()
    loaded = model_class(model)._defined_at
    os.utime(tmp_path / "mine.py", (loaded + 1e-5, loaded + 1e-5))
    assert not run(tmp_path, model).cached
    assert not list(tmp_path.glob("fits/*.pt"))


def test_a_class_redefined_in_a_notebook_is_fitted_again(monkeypatch, tmp_path):
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    model = cases.settings("pop").model_copy(update={"target": "notebook.Mine"})
    scores = []
    for scale in (1, -1):
        cell = PLUG_IN.format(kept_as="").replace("from scaling import SCALE", f"SCALE = {scale}")
        exec(cell, vars(notebook))
        scores.append(cases.scores(run(tmp_path, model).model))
    assert torch.equal(scores[0], -scores[1])


def test_a_model_depends_on_its_bases_and_layers_but_not_on_other_models(monkeypatch):
    read, original = set(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.add(path.stem) or original(path))
    source_digest.__wrapped__(model_class(cases.settings("lightgcn")))
    assert {"lightgcn", "graph", "pairwise", "sparse", "epochs", "validation"} <= read
    assert not {"ngcf", "bprmf"} & read


@pytest.mark.parametrize(
    ("name", "own"),
    [("lightgcn", {"lightgcn", "graph", "pairwise"}), ("ease", {"ease"}), ("mine", {"scaling"})],
)
def test_a_models_own_source_leaves_out_what_all_models_share(name, own, plug_in, monkeypatch):
    cls = model_class(plug_in() if name == "mine" else cases.settings(name))
    before, original = own_source_digest.__wrapped__(cls), Path.read_bytes

    def follows(stem):
        def edited(path):
            return original(path) + b"\nEDITED = True\n" * (path.stem == stem)

        monkeypatch.setattr(Path, "read_bytes", edited)
        return own_source_digest.__wrapped__(cls) != before

    shared = {"base", "interactions", "sparse", "__init__", "epochs", "validation"}
    assert set(filter(follows, {*own, *shared, "rowwise", "ngcf"})) == own
