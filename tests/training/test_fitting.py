from dataclasses import replace

import pytest
import torch

from recbench.errors import DivergedError, RecbenchError
from recbench.evaluation.validation import Validator
from recbench.models import PairwiseModel
from recbench.models.bprmf import BPRMF
from recbench.training.fit_data import FitData
from recbench.training.fitting import fit
from recbench.training.loading import check_model
from recbench.training.runtime import memory_faults_explained, pick_device
from tests.models import cases

SPLIT = cases.two_tastes()


def test_stops_after_its_patience_and_keeps_the_best_weights():
    model = cases.small("bprmf", lr=0.3, reg=0.0)
    found = cases.fitted(model, SPLIT, max_epochs=100, patience=4)
    record, curve = found.record, [row["valid"] for row in found.record.history]
    assert record.best_epoch == curve.index(max(curve)) + 1 == record.epochs - 4
    assert record.valid == max(curve) > curve[-1]
    with found.model.scoring() as score:
        assert Validator(FitData.of(SPLIT).validation, cases.CPU, None, 0)(score) == record.valid


def test_rarer_validation_samples_the_same_curve_and_stops_by_it():
    model = cases.small("bprmf", lr=0.3, reg=0.0)
    dense = cases.fitted(model, SPLIT, max_epochs=40).record.history
    record = cases.fitted(model, SPLIT, max_epochs=40, patience=4, valid_every=3).record
    sampled = [row | {"valid": None} if row["epoch"] % 3 else row for row in dense]
    assert record.history == sampled[: record.epochs]
    best = max(record.history[2::3], key=lambda row: row["valid"])
    assert (record.valid, record.best_epoch) == (best["valid"], best["epoch"])
    assert record.epochs == record.best_epoch + 6  # the first validation past the patience


def test_the_last_epoch_is_always_validated():
    record = cases.fitted(cases.small("bprmf"), SPLIT, max_epochs=3, valid_every=10).record
    assert [row["valid"] for row in record.history] == [None, None, record.valid]
    assert record.best_epoch == 3


def test_each_epoch_draws_afresh():
    frozen = cases.small("enmf", lr=1e-30, batch_size=5)
    assert len({row["loss"] for row in cases.fitted(frozen, SPLIT).record.history}) == 3


class Annealed(BPRMF):
    def training_step(self, *batch):
        return super().training_step(*batch) * (1 + self.current_epoch) / (1 + self.global_step)


@pytest.mark.parametrize(
    "model",
    [
        *map(cases.small, ["lightgcn", "multivae", "nais"]),
        cases.small("bprmf").model_copy(update={"target": f"{__name__}.Annealed"}),
    ],
    ids=lambda model: model.target.rpartition(".")[2],
)
def test_a_resumed_fit_equals_an_undisturbed_one(model, tmp_path):
    arguments = model, FitData.of(SPLIT), cases.trainer(5, checkpoint_seconds=0), 0

    def stop_after_two(record):
        if record.epochs == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(*arguments, stop_after_two, tmp_path / "checkpoint")
    seen = []
    resumed = fit(*arguments, lambda record: seen.append(record.epochs), tmp_path / "checkpoint")
    whole = fit(*arguments)
    assert seen == [3, 4, 5]
    assert resumed.record.history == whole.record.history
    assert torch.equal(cases.scores(resumed.model), cases.scores(whole.model))


def test_divergence_is_refused():
    with pytest.raises(DivergedError, match=r"model\.lr"):
        cases.fitted(cases.small("enmf", lr=1e30), SPLIT)


def test_only_a_trained_model_needs_validation():
    split = replace(SPLIT, valid=cases.part([]))
    assert cases.fitted(cases.small("ease"), split).record.valid is None
    with pytest.raises(RecbenchError, match="no user has a validation item"):
        cases.fitted(cases.small("bprmf"), split)


def test_the_gpu_is_taken_where_there_is_one_and_never_silently_missed(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda index: "NVIDIA H100")
    monkeypatch.setattr(torch.version, "cuda", None)  # so that no kernel is tried
    assert [pick_device(name).type for name in ("auto", "gpu", "cpu")] == ["cuda", "cuda", "cpu"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert pick_device("auto").type == "cpu"
    with pytest.raises(RecbenchError, match="no CUDA GPU"):
        pick_device("gpu")


def test_a_failed_allocation_is_a_refusal():
    with pytest.raises(RecbenchError, match="Too little memory"), memory_faults_explained():
        torch.empty(2**55)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": "no_such_module.Model"}, "cannot be imported.*--config-dir"),
        ({"target": "Model"}, "module.name"),
        ({"target": "json.Model"}, "json defines no Model"),
        ({"target": "json.JSONDecoder"}, "must subclass"),
        ({"target": "recbench.models.FactorModel"}, "must define factors"),
        ({"params": {"dimm": 3}}, "takes no dimm.*dim, lr"),
    ],
)
def test_a_faulty_plug_in_is_refused(changes, message):
    with pytest.raises(RecbenchError, match=message):
        check_model(cases.settings("bprmf").model_copy(update=changes))


def test_a_missing_hyperparameter_is_named():
    with pytest.raises(RecbenchError, match=r"'reg'.*YAML"):
        cases.fitted(cases.settings("ease").model_copy(update={"params": {}}), SPLIT)


def test_the_example_plug_in_learns_and_its_two_ways_to_score_agree(monkeypatch):
    monkeypatch.syspath_prepend(cases.CONFIGS.parents[1] / "examples" / "plugin")
    settings = cases.small("bprmf", lr=0.03).model_copy(update={"target": "cml.CML"})
    found = cases.fitted(settings, SPLIT, max_epochs=15)
    assert found.record.valid > 0.7
    with torch.no_grad():
        from_forward = PairwiseModel.score(found.model, torch.arange(48))
    torch.testing.assert_close(from_forward, cases.scores(found.model), rtol=1e-3, atol=1e-4)


def test_under_slurm_another_projects_checkpoint_is_not_loaded(monkeypatch, tmp_path):
    expected = cases.fitted(cases.small("bprmf"), SPLIT).record.history
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLURM_NTASKS", "2")
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("not ours")
    assert cases.fitted(cases.small("bprmf"), SPLIT).record.history == expected
