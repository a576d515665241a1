"""Writing a model: prints, breakpoints, NaNs, nested configs, negatives and the contract."""

import io
import json
import sys
from pathlib import Path

import pytest

import recbench
from recbench.commands import check

MODELS = """
import numpy as np
import torch
import torch.nn.functional as F

from recbench.models import ClosedFormModel, SequenceModel
from recbench.models.bprmf import BPRMF


class Mine(BPRMF):
    def __init__(self, train, *, fault=None, layer=None, **rest):
        super().__init__(train, **rest)
        self.fault, self.layer = fault, layer
        self.scale, self.shift = torch.ones(rest["dim"]), 0.0

    def factors(self):
        p, q = super().factors()
        if self.fault == "print":
            print("a word from the model")
        if self.fault == "breakpoint":
            self.fault = None
            breakpoint()
        if self.fault == "log":
            p = torch.log(p)  # makes the NaN
        if self.fault == "gradient":
            p = (p * 0).sqrt()  # makes the gradient
        if self.fault == "numpy" and self.training:
            p = p + np.random.normal()
        if self.fault == "generator" and self.training:
            p = p * np.random.default_rng().uniform(0.5, 2)
        if self.fault == "dropout":
            p = F.dropout(p)
        if self.fault == "host":
            p = p * self.scale
        if self.fault == "moved":
            p = p * self.scale.to(self.device) * torch.from_numpy(np.ones(1)).type_as(p)
        if self.fault == "attribute":
            self.shift += 0.01 * self.training
            p = p + self.shift
        if self.fault == "frozen":
            p, q = p.detach() + 0 * p, q.detach()
        if self.fault == "backwards" and self.training:
            p = -p
        return self.layer(p) if self.layer else p, q


class Positives(BPRMF):
    def sample_negatives(self, users, positives):
        return positives


class Hard(BPRMF):
    def sample_negatives(self, users, positives):
        drawn = super().sample_negatives(users.expand(4, -1), positives)
        assert not self.interactions.has(users, drawn).any()
        assert self.interactions.has(users, positives).all()
        self.chosen = drawn.gather(0, self(users, drawn).argmax(0, keepdim=True))[0]
        return self.chosen if self.lr < 1 else drawn

    def training_step(self, batch, index):
        self.log("as_chosen", float(torch.equal(batch[1][1], self.chosen)))
        return super().training_step(batch, index)


class Peeking(SequenceModel):
    def encode(self, items):
        return self.q(items).mean(1, keepdim=True).expand(*items.shape, -1)


class Flat(ClosedFormModel):
    def solve(self):
        self.counts = self.interactions.item_counts.float()

    def score(self, users):
        return self.counts
"""
QUICK = "trainer.max_epochs=2 hydra.run.dir=out"


@pytest.fixture(autouse=True)
def models(mine):
    mine.write("own.py", MODELS)
    common = "dim: 4, lr: 0.05, batch_size: 1000"
    mine.write("model/own.yaml", f"{{_target_: own.Mine, fault: null, reg: 0.0, {common}}}")
    mine.write(
        "model/hard.yaml", f"{{_target_: own.Hard, name: HardMF, loss: bpr, reg: 0.0, {common}}}"
    )
    mine.write("model/peeking.yaml", f"{{_target_: own.Peeking, max_length: 9, {common}}}")
    mine.write("model/flat.yaml", "{_target_: own.Flat}")


def line_of(text):
    return f"own.py, line {MODELS[: MODELS.index(text)].count(chr(10)) + 1}"


def result():
    return json.loads(Path("out/result.json").read_text())


def test_a_print_reaches_the_terminal_and_the_log(mine):
    assert "a word from the model" in mine.run(f"model=own model.fault=print {QUICK}")[1]
    assert "a word from the model" in Path("out/run.log").read_text()


def test_a_breakpoint_talks_to_the_terminal_and_cannot_hang_a_sweep(mine, monkeypatch):
    monkeypatch.setattr(sys, "breakpointhook", lambda: _plain_debugger(sys._getframe(1)))
    monkeypatch.setattr(sys, "stdin", io.StringIO("p p.shape\ncontinue\n"))
    status, output = mine.run(f"model=own model.fault=breakpoint {QUICK}")
    assert (status, "(Pdb) torch.Size([40, 4])" in output) == (0, True)
    status, output = mine.run("-m model=own model.fault=breakpoint seed=1")
    assert (status, "debug in a single run" in output) == (1, True)


def _plain_debugger(frame):
    import pdb

    pdb.Pdb(nosigint=True, readrc=False).set_trace(frame)


@pytest.mark.filterwarnings("ignore:Error detected", "ignore:Anomaly Detection")
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("log", f"log gave a NaN at {line_of('makes the NaN')}"),
        ("gradient", f"gave a NaN gradient at {line_of('makes the gradient')}"),
    ],
)
def test_detect_anomaly_names_the_operation_also_after_a_cached_failure(mine, fault, message):
    line = f"model=own model.fault={fault} {QUICK}"
    assert "trainer.detect_anomaly=true" in mine.run(line)[1]
    status, output = mine.run(f"{line} trainer.detect_anomaly=true")
    assert (status, message in output, "Lower model.lr" in output) == (1, True, False), output


def test_a_nested_target_is_built_and_can_be_changed(mine):
    layer = "{_target_: torch.nn.Linear, in_features: 4, out_features: 4, bias: true}"
    mine.write("model/deep.yaml", f"{{defaults: [own, _self_], layer: {layer}}}")
    assert mine.run(f"model=deep model.layer.bias=false save=tested {QUICK}")[0] == 0
    assert b"layer.weight" in (saved := Path("out/model/weights.npz").read_bytes())
    assert b"layer.bias" not in saved
    assert len(recbench.load_model("out", config_dir="mine").recommend("u0", 2)) == 2
    assert "cannot be built" in mine.run("model=deep model.layer._target_=torch.nn.Gone")[1]


def test_negatives_of_ones_own_reach_the_step_and_either_name_finds_the_model(mine):
    assert mine.run("-m model=hard,pop trainer.max_epochs=2 hydra.sweep.dir=out")[0] == 0
    (history,) = Path("out").glob("*/history.csv")
    assert [line.split(",")[-1] for line in history.read_text().split()] == [
        "as_chosen",
        "1.0",
        "1.0",
    ]
    for name in "hard", "HardMF":
        assert recbench.make_report("out", focus=name).report.analysis.focus == "HardMF"
    assert "one for each user" in mine.run("model=hard model.lr=2")[1]
    assert "would never be called" in mine.run("model=hard model.loss=softmax")[1]


def test_a_key_is_swept_for_the_models_that_have_it(mine):
    status, output = mine.run("-m model=pop,ease model.reg=10,100 hydra.sweep.dir=out")
    assert (status, "model.reg does not apply to pop." in output) == (0, True)
    assert set(recbench.load_runs("out")["model"]) == {"pop", "ease[reg=10]", "ease[reg=100]"}


@pytest.mark.parametrize(
    ("line", "failed"),
    [
        ("model=own model.fault=numpy", None),
        ("model=own model.fault=moved", None),
        ("model=flat", "shape [users, items]"),
        ("model=peeking", "its own targets"),
        ("model=own model.fault=generator", "Two fits differ"),
        ("model=own model.fault=dropout", "Two calls of score differ"),
        ("model=own model.fault=host", f"from {line_of('self.scale, ')} would stay on the CPU"),
        ("model=own model.fault=attribute", "It loses self.shift."),
        ("model=own model.fault=frozen", "No weight has changed"),
        ("model=own model.fault=backwards model.batch_size=50", "sign of the loss"),
        ("model=hard model._target_=own.Positives", "100% of them are train items"),
    ],
)
def test_the_check_finds_each_fault_and_no_other(mine, line, failed):
    status, output = mine.run(line, check.main)
    assert status == bool(failed) and (failed or "All checks passed") in output, output
    assert "dropout" in line or "Positives" in line or output.count("FAILED") == status, output


def test_built_in_models_of_each_base_pass_the_check(mine):
    status, output = mine.run("model=lightgcn,sasrec,multivae,itemknn", check.main)
    assert status == 0, output
