"""What a user of Lightning brings along: the Trainer's keys, callbacks and `self.log`."""

import sys

import pytest
import torch
import yaml
from pytorch_lightning import Callback
from torch_geometric import metrics as link_metrics

from recbench.config.plan import make_plan
from recbench.errors import RecbenchError
from recbench.execution.checks import check_models
from recbench.models.bprmf import BPRMF
from recbench.training import sources
from recbench.training.cache import Fitter
from recbench.training.fit_data import FitData
from recbench.training.fitting import fit
from recbench.training.settings import TrainerSettings
from recbench.training.trainer import Outputs
from tests.models import cases

SPLIT = cases.two_tastes()  # 480 train pairs, so 8 batches of 64
MODEL = cases.small("bprmf", lr=0.05)
STOCK = "pytorch_lightning.callbacks"


def plug_in(cls):
    return MODEL.model_copy(update={"target": f"{__name__}.{cls.__name__}"})


def history(model=MODEL, **keys):
    return cases.fitted(model, SPLIT, **keys).record.history


def column(rows, name):
    return [row.get(name) for row in rows]


def job(*arguments):
    (found,) = make_plan(["model=bprmf", *arguments]).jobs
    return found


def key(found):
    return Fitter(FitData.of(SPLIT), found.trainer, 0, None).key(found.model)


class Logging(BPRMF):
    def training_step(self, batch, index):
        loss = super().training_step(batch, index)
        self.log("index", float(index))
        self.log("largest", float(index), on_step=False, on_epoch=True, reduce_fx="max")
        self.log("loss", 2 * loss)
        return loss

    def on_train_batch_end(self, outputs, batch, index):
        self.log("after", 10.0 * index)

    def on_validation_epoch_end(self):
        self.log("validated", float(self.current_epoch))

    def on_train_epoch_end(self):
        self.log("steps", float(self.global_step))


def test_logged_values_are_columns_of_the_history():
    rows = history(plug_in(Logging), valid_every=2, max_epochs=4, log_every_n_steps=3)
    assert (column(rows, "index"), column(rows, "after")) == ([3.5] * 4, [35] * 4)
    assert (column(rows, "largest"), column(rows, "steps")) == ([7] * 4, [8, 16, 24, 32])
    assert column(rows, "validated") == [None, 1, None, 3]
    plain = history(valid_every=2, max_epochs=4)
    assert [{name: row[name] for name in plain[0]} for row in rows] == plain
    assert column(rows, "logged_loss") == pytest.approx([2 * row["loss"] for row in plain])


class StopAtStep(Callback):
    def on_train_batch_end(self, trainer, *_):
        trainer.should_stop = trainer.global_step == 10


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ({"accumulate_grad_batches": 3}, [3, 6, 9]),
        ({"limit_train_batches": 0.5}, [4, 8, 12]),
        ({"max_steps": 11, "valid_every": 5}, [8, 11]),
        ({"callbacks": [{"_target_": f"{__name__}.StopAtStep"}], "valid_every": 5}, [8, 10]),
        ({"fast_dev_run": True}, [1]),
    ],
    ids=str,
)
def test_keys_set_the_number_of_steps_and_the_last_epoch_is_validated(keys, steps):
    record = cases.fitted(plug_in(Logging), SPLIT, **keys).record
    assert column(record.history, "steps") == steps
    assert record.history[-1]["valid"] is not None
    assert record.history[0]["loss"] == pytest.approx(0.69, abs=0.06)  # log 2, at random weights


def test_min_epochs_outlasts_the_patience():
    frozen = cases.small("bprmf", lr=1e-30)
    assert [len(history(frozen, max_epochs=9, patience=1, min_epochs=n)) for n in (0, 5)] == [2, 5]


class Gradients(Callback):
    def on_train_batch_end(self, trainer, model, *_):
        model.log("norm", torch.nn.utils.get_total_norm([p.grad for p in model.parameters()]))


@pytest.mark.parametrize("precision", ["32", "bf16-mixed"])
def test_gradients_are_clipped(precision):
    callbacks = [{"_target_": f"{__name__}.Gradients"}]
    rows = history(gradient_clip_val=1e-3, precision=precision, callbacks=callbacks)
    assert column(rows, "norm") == pytest.approx([1e-3] * 3, rel=1e-3)


@pytest.mark.parametrize("name", [n for n in cases.GRADIENT if "_b" not in n])
def test_every_model_trains_in_mixed_precision_and_is_validated_in_full(name, both_branches):
    model = cases.small(name)
    mixed = cases.fitted(model, SPLIT, max_epochs=2, precision="bf16-mixed")
    expected = column(history(model, max_epochs=2), "loss")
    assert column(mixed.record.history, "loss") == pytest.approx(expected, rel=0.02)
    assert mixed.record.valid == pytest.approx(oracle(mixed.model, link_metrics.LinkPredNDCG(10)))


def oracle(model, metric):
    scores = cases.scores(model).masked_fill(cases.dense(SPLIT).bool(), -torch.inf)
    pairs = torch.stack([torch.tensor(SPLIT.valid.users), torch.tensor(SPLIT.valid.items)])
    metric.update(scores.topk(metric.k).indices, pairs.long())
    return float(metric.compute())


@pytest.mark.parametrize(
    ("monitor", "metric"),
    [("recall@3", link_metrics.LinkPredRecall(3)), ("mrr@12", link_metrics.LinkPredMRR(12))],
)
@pytest.mark.parametrize("model", [MODEL, cases.small("ials")], ids=["bprmf", "ials"])
def test_the_monitored_metric_is_the_validation_score(model, monitor, metric):
    metric.reset()
    found = cases.fitted(model, SPLIT, monitor=monitor)
    assert found.record.valid == pytest.approx(oracle(found.model, metric))


def test_stock_callbacks_work_beside_ours_and_write_into_the_jobs_folder(tmp_path):
    callbacks = {
        "rate": {"_target_": f"{STOCK}.LearningRateMonitor"},
        "save": {"_target_": f"{STOCK}.ModelCheckpoint", "monitor": "valid", "mode": "max"},
        "stop": {"_target_": f"{STOCK}.EarlyStopping", "monitor": "valid", "mode": "max"},
    }
    callbacks["stop"] |= {"min_delta": 1, "patience": 2}
    trainer = cases.trainer(9, callbacks=callbacks, checkpoint_seconds=0)
    found = fit(
        MODEL, FitData.of(SPLIT), trainer, 0, checkpoint=tmp_path / "c", outputs=Outputs(tmp_path)
    )
    assert column(found.record.history, "lr-Adam") == pytest.approx([0.05] * 3)
    (saved,) = tmp_path.glob("lightning/checkpoints/*.ckpt")
    assert torch.equal(torch.load(saved)["state_dict"]["p.weight"], found.model.p.weight)


def test_averaged_weights_are_the_ones_tested():
    averaging = {"_target_": f"{STOCK}.WeightAveraging"}
    found = cases.fitted(MODEL, SPLIT, callbacks=[averaging])
    assert found.record.valid == pytest.approx(oracle(found.model, link_metrics.LinkPredNDCG(10)))
    assert column(found.record.history, "valid") != column(history(), "valid")


def test_keys_that_only_observe_leave_the_fit_alone(capfd):
    keys = {"num_sanity_val_steps": 2, "detect_anomaly": True, "enable_model_summary": True}
    assert history(**keys) == history()
    assert "Trainable params" in "".join(capfd.readouterr())


def test_deterministic_does_not_outlive_its_fit():
    assert history(deterministic=True) == history()
    assert not torch.are_deterministic_algorithms_enabled()


class Plateau(Logging):
    def __init__(self, train, **params):
        super().__init__(train, **params)
        self.save_hyperparameters()

    def configure_optimizers(self):
        optimizer = super().configure_optimizers()
        halve = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=0)
        schedule = {"scheduler": halve, "monitor": "valid", "strict": False}
        return {"optimizer": optimizer, "lr_scheduler": schedule}


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        (plug_in(Plateau), {"valid_every": 2}),
        (plug_in(Logging), {"accumulate_grad_batches": 3, "precision": "bf16-mixed"}),
        (MODEL, {"callbacks": [{"_target_": f"{STOCK}.WeightAveraging"}]}),
        (cases.small("bprmf", lr=1e-30), {"patience": 4}),
    ],
    ids=["scheduler", "accumulation", "callback", "patience"],
)
@pytest.mark.parametrize("stop", [2, 3])
def test_a_fit_resumes_with_all_its_state(model, keys, stop, tmp_path):
    arguments = model, FitData.of(SPLIT), cases.trainer(7, checkpoint_seconds=0, **keys), 0

    def interrupt(record):
        if record.epochs == stop:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        fit(*arguments, interrupt, tmp_path / "checkpoint")
    seen = []
    resumed = fit(*arguments, lambda record: seen.append(record.epochs), tmp_path / "checkpoint")
    whole = fit(*arguments)
    assert seen == list(range(stop + 1, whole.record.epochs + 1))
    assert resumed.record.history == whole.record.history
    assert torch.equal(cases.scores(resumed.model), cases.scores(whole.model))


@pytest.mark.parametrize("path", ["damaged", "damaged/unwritable"])
def test_a_checkpoint_that_cannot_be_read_or_written_costs_no_fit(path, tmp_path):
    (tmp_path / "damaged").write_text("PK")
    trainer = cases.trainer(checkpoint_seconds=0)
    found = fit(MODEL, FitData.of(SPLIT), trainer, 0, checkpoint=tmp_path / path)
    assert found.record.history == history()


class Silent(BPRMF):
    def validation_step(self, batch, index):
        pass


def test_faults_that_only_a_fit_can_find_are_explained():
    with pytest.raises(RecbenchError, match=r"must return super\(\).validation_step"):
        history(plug_in(Silent))
    with pytest.raises(RecbenchError, match="leaves none of an epoch's 8 batches"):
        history(limit_train_batches=0.1)
    with pytest.raises(RecbenchError, match="stopped before its first step"):
        history(max_time="00:00:00:00")


def test_the_config_file_and_the_settings_have_the_same_defaults():
    written = yaml.safe_load((cases.CONFIGS.parent / "config.yaml").read_text())["trainer"]
    required = ("max_epochs", "patience", "valid_users", "replay")
    assert TrainerSettings(**written) == TrainerSettings(**{key: written[key] for key in required})
    assert set(TrainerSettings.model_fields) <= set(written)


@pytest.mark.parametrize(
    ("argument", "label"),
    [
        ("trainer.monitor=recall@20", "monitor=recall@20"),
        ("+trainer.precision=bf16", "precision=bf16-mixed"),
        ("trainer.gradient_clip_val=1", "gradient_clip_val=1"),
        ("+trainer.accumulate_grad_batches=2", "accumulate_grad_batches=2"),
        ("trainer.limit_train_batches=1", "limit_train_batches=1"),
        ("trainer.check_val_every_n_epoch=2", "valid_every=2"),
        (f"trainer.callbacks=[{{_target_:{STOCK}.WeightAveraging}}]", "callbacks=WeightAveraging"),
        (f"+trainer.callbacks.a._target_={STOCK}.WeightAveraging", "callbacks=WeightAveraging"),
    ],
)
def test_a_key_that_changes_results_joins_the_protocol_and_the_cache_key(argument, label):
    plain, changed = job(), job(argument)
    assert changed.blank_result().plain()["protocol"]["stopping"]["label"] == f"early[{label}]"
    assert changed.identity != plain.identity
    assert key(changed) != key(plain)


def test_other_keys_and_defaults_leave_a_job_as_it_was_released():
    keys = "precision=32 gradient_clip_val=0 limit_train_batches=1.0 devices=auto profiler=simple"
    same = job(*(f"trainer.{one}" for one in keys.split()))
    assert (same.identity, key(same)) == (job().identity, key(job()))
    assert same.blank_result().plain()["protocol"]["stopping"] == {
        "name": "early",
        "label": "early",
        "metric": "ndcg@10",
        "max_epochs": 500,
        "patience": 20,
        "valid_every": "auto",
        "valid_users": 20000,
    }


def test_editing_a_callback_changes_the_cache_key(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    keys = []
    for body in ("pass", "pass", "factor = 2"):
        text = f"from pytorch_lightning import Callback\nclass Mine(Callback): {body}"
        (tmp_path / "my_callback.py").write_text(text)
        keys.append(key(job("+trainer.callbacks.mine._target_=my_callback.Mine")))
        del sys.modules["my_callback"]
        sources.callback_digest.cache_clear()
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("trainer.devices=2", "one device"),
        ("+trainer.strategy=ddp", "one device"),
        ("+trainer.val_check_interval=0.5", "trainer.valid_every"),
        ("trainer.logger=false", "logger=none"),
        ("trainer.precision=16-true", "bf16-mixed"),
        ("trainer.precison=16", "Did you mean trainer.precision"),
        ("trainer.monitor=auc", "as in recall@20"),
        ("trainer.max_time=90", "DD:HH:MM:SS"),
        ("trainer.callbacks=[Timer]", "needs a _target_"),
        ("trainer.callbacks=[{_target_:no_such.Timer}]", "cannot be imported.*--config-dir"),
        (f"trainer.callbacks=[{{_target_:{STOCK}.Timer,speed:1}}]", "cannot be built.*speed"),
        ("trainer.callbacks=[{_target_:json.JSONDecoder}]", "must subclass"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_any_job(argument, message):
    with pytest.raises(RecbenchError, match=message):
        check_models([job(argument)])
