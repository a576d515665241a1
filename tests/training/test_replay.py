"""Replayed steps against Lightning's own."""

import pytest
import torch
from pytorch_lightning import Callback

from recbench.models.bprmf import BPRMF
from recbench.training import replay
from recbench.training.fit_data import FitData
from recbench.training.fitting import fit
from recbench.training.recording import ReplayError
from tests.models import cases

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
EPOCHS = 4


def settings(name, **changes):
    """The last batch of an epoch is a shorter one."""
    return cases.small(name, batch_size=100 if "loss" in cases.read_config(name) else 10, **changes)


def plug_in(cls):
    return settings("bprmf").model_copy(update={"target": f"{__name__}.{cls.__name__}"})


def fitted(model, replay, accelerator):
    keys = {"max_epochs": EPOCHS, "accelerator": accelerator, "replay": replay}
    return cases.fitted(model, cases.two_tastes(), **keys)


def assert_same(found, expected):
    losses = [[row["loss"] for row in one.record.history] for one in (found, expected)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    scores = cases.scores(found.model), cases.scores(expected.model)
    # BPR gives a user's bias no gradient, and Adam turns a GPU's rounding there into whole steps.
    centred = [side - side.mean(1, keepdim=True) for side in scores]
    torch.testing.assert_close(*centred, atol=1e-3, rtol=1e-3)


class Silent(BPRMF):
    """Does not ask for replay."""


class Scheduled(BPRMF):
    replayable = True

    def configure_optimizers(self):
        optimizer = super().configure_optimizers()
        return [optimizer], [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)]

    def configure_callbacks(self):
        self.seen = []

        class Notes(Callback):
            def on_train_batch_end(_, trainer, module, outputs, batch, index):
                self.seen.append((trainer.global_step, index, float(outputs["loss"])))

        return Notes()


class Counting(BPRMF):
    """Breaks its promise: a replay would not count."""

    replayable = True
    calls = 0

    def training_step(self, batch, index):
        self.calls += 1
        return super().training_step(batch, index) + self.calls


class Waiting(BPRMF):
    replayable = True

    def training_step(self, batch, index):
        loss = super().training_step(batch, index)
        return loss if loss.item() > 0 else -loss


class Unrecordable(BPRMF):
    """Spoils the capture itself, after which CUDA's random generator has to be revived."""

    replayable = True

    def training_step(self, batch, index):
        if torch.cuda.is_current_stream_capturing():
            torch.cuda.synchronize()
        return super().training_step(batch, index)


@pytest.fixture
def recordings(monkeypatch, gpu_branches):
    """Replay on a CPU, where a recording is a plain step that takes only its own shapes."""
    made = []

    def record(model, optimizer, batch, index, beside):
        shapes = replay._shapes(batch)
        made.append(shapes)

        def step(given):
            assert replay._shapes(given) == shapes
            optimizer.zero_grad()
            loss = model.training_step(given, index)
            loss.backward()
            optimizer.step()
            return loss.detach()

        return step

    monkeypatch.setattr(replay, "record_and_check", record)
    return made


@pytest.mark.parametrize("name", ["lightgcn", "multivae", "nais"])
def test_the_strategy_takes_each_step_once(name, recordings):
    replayed, plain = (fitted(settings(name), choice, "cpu") for choice in ("auto", False))
    assert_same(replayed, plain)
    assert len(recordings) == len(set(recordings)) >= 2
    assert (replayed.record.replayed_steps > 10, plain.record.replayed_steps) == (True, 0)


def test_callbacks_and_schedulers_work_alike_on_both_paths(recordings):
    replayed, plain = (fitted(plug_in(Scheduled), choice, "cpu") for choice in ("auto", False))
    assert replayed.model.seen == plain.model.seen
    assert len(plain.model.seen) == 5 * EPOCHS
    assert len(recordings) == EPOCHS  # one for each learning rate


def test_every_built_in_asks_for_replay_and_no_subclass_inherits_that(recordings):
    assert all(cases.unfitted(cases.small(n), cases.ragged()).replayable for n in cases.REPLAYED)
    assert fitted(plug_in(Silent), "auto", "cpu").record.replayed_steps == 0
    assert not recordings


def test_after_a_failed_recording_the_fit_is_the_plain_one(monkeypatch, gpu_branches):
    def fail(*_):
        raise ReplayError("no reason")

    monkeypatch.setattr(replay, "record_and_check", fail)
    found = fitted(settings("bprmf"), "auto", "cpu")
    assert (found.record.replayed_steps, found.record.replay_failure) == (0, "no reason")
    assert_same(found, fitted(settings("bprmf"), False, "cpu"))


def test_a_batch_whose_tensors_could_hide_is_not_replayed():
    with pytest.raises(ReplayError, match="holds a dict"):
        replay._shapes((torch.ones(2), {"items": torch.ones(2)}))


@needs_gpu
@pytest.mark.parametrize("name", [*cases.REPLAYED, "nais by user"])
def test_graphs_learn_what_plain_steps_learn(name, monkeypatch):
    monkeypatch.setattr("recbench.models.nais._PAIRS_PER_CELL", 10**9 * ("user" in name))
    model = settings(name.split()[0])
    replayed = fitted(model, "auto", "gpu")
    assert replayed.record.replay_failure is None
    assert replayed.record.replayed_steps > 10
    assert_same(replayed, fitted(model, False, "gpu"))


@needs_gpu
def test_graphs_follow_a_scheduler():
    replayed, plain = (fitted(plug_in(Scheduled), choice, "gpu") for choice in ("auto", False))
    assert replayed.record.replayed_steps == 3 * EPOCHS
    assert_same(replayed, plain)


@needs_gpu
@pytest.mark.parametrize("name", ["bprmf", "ngcf", "multivae"])
def test_a_replayed_fit_resumes_as_if_never_stopped(name, tmp_path):
    def stop_after_two(record):
        if record.epochs == 2:
            raise InterruptedError

    keys = {"accelerator": "gpu", "replay": "auto", "checkpoint_seconds": 0}
    trainer = cases.trainer(max_epochs=EPOCHS, **keys)
    given = settings(name), FitData.of(cases.two_tastes()), trainer, 0
    with pytest.raises(InterruptedError):
        fit(*given, stop_after_two, tmp_path / "checkpoint")
    assert_same(fit(*given, checkpoint=tmp_path / "checkpoint"), fit(*given))


@needs_gpu
@pytest.mark.parametrize(
    ("cls", "reason"),
    [(Counting, "differed in their loss"), (Waiting, "synchroniz"), (Unrecordable, "capture")],
)
def test_a_step_that_cannot_be_replayed_is_noticed_and_trains_plainly(cls, reason):
    found = fitted(plug_in(cls), "auto", "gpu")
    assert reason in found.record.replay_failure
    assert found.record.replayed_steps == 0
    later = fitted(settings("bprmf"), "auto", "gpu")
    assert later.record.replayed_steps > 10
    torch.testing.assert_close(cases.scores(found.model), cases.scores(later.model))


class Logging(BPRMF):
    replayable = True

    def training_step(self, batch, index):
        self.log("index", float(index), on_step=False, on_epoch=True, reduce_fx="sum")
        return super().training_step(batch, index)


def test_a_step_that_logs_is_not_replayed(recordings):
    record = fitted(plug_in(Logging), "auto", "cpu").record
    assert ([row["index"] for row in record.history], recordings) == ([10] * EPOCHS, [])
    assert "self.log" in record.replay_failure


@pytest.mark.parametrize(
    "keys",
    [
        {"precision": "bf16-mixed"},
        {"gradient_clip_val": 1},
        {"accumulate_grad_batches": 2},
        {"callbacks": [{"_target_": "pytorch_lightning.Callback"}]},
    ],
    ids=lambda keys: next(iter(keys)),
)
def test_a_trainer_key_that_replay_would_skip_rules_it_out(keys, recordings):
    record = cases.fitted(settings("bprmf"), cases.two_tastes(), replay="auto", **keys).record
    assert (recordings, record.replay_failure) == ([], None)
