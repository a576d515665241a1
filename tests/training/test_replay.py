"""Replayed steps against Lightning's own, with imitated graphs and on a GPU with real ones."""

import itertools

import pytest
import torch
from pytorch_lightning import Callback

from recbench.devices import told_of_devices
from recbench.models.bprmf import BPRMF
from recbench.models.sasrec import SASRec
from recbench.training import replay
from recbench.training.cache import Fitter
from recbench.training.fit_data import FitData
from recbench.training.fitting import fit
from recbench.training.recording import ReplayError
from recbench.training.search import Search
from recbench.training.settings import SearchSettings
from tests.models import cases
from tests.training.imitated_graphs import imitated_graphs

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
EPOCHS = 4


def settings(name, **changes):
    """The last batch of an epoch is a shorter one."""
    known = cases.read_config(name)
    counts_rows = ("loss" in known and "max_length" not in known) or name == "xsimgcl"
    return cases.small(name, batch_size=100 if counts_rows else 10, **changes)


def plug_in(cls):
    base = settings("sasrec" if issubclass(cls, SASRec) else "bprmf")
    return base.model_copy(update={"target": f"{__name__}.{cls.__name__}"})


def fitted(model, replay="auto", accelerator="cpu", **keys):
    keys = {"max_epochs": EPOCHS, "accelerator": accelerator, "replay": replay} | keys
    return cases.fitted(model, cases.two_tastes(), **keys)


def assert_same(found, expected):
    losses = [[row["loss"] for row in one.record.history] for one in (found, expected)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    if found.model.device.type == "cpu":
        assert torch.equal(cases.scores(found.model), cases.scores(expected.model))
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
    """Breaks its promise, as the next ones do: a replay would not count."""

    replayable = True
    calls = 0

    def training_step(self, batch, index):
        self.calls += 1
        return super().training_step(batch, index) * (1 + self.calls * 1e-6)


class CountingElsewhere(BPRMF):
    replayable = True
    calls = itertools.count()

    def training_step(self, batch, index):
        return super().training_step(batch, index) + next(self.calls) % 2


class Annealing(BPRMF):
    replayable = True

    def training_step(self, batch, index):
        return super().training_step(batch, index) * (2 if self.current_epoch == 2 else 1)


class ByIndex(BPRMF):
    replayable = True

    def training_step(self, batch, index):
        return super().training_step(batch, index) / (1 + index)


class Hooked(BPRMF):
    replayable = True

    def on_after_backward(self):
        self.p.weight.grad.zero_()


class Logging(BPRMF):
    replayable = True

    def training_step(self, batch, index):
        self.log("index", float(index), on_step=False, on_epoch=True, reduce_fx="sum")
        return super().training_step(batch, index)


class Unfused(BPRMF):
    """Its optimizer keeps its count of steps on the host."""

    replayable = True

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=self.lr)


class OwnSequenceStep(SASRec):
    replayable = True

    def training_step(self, batch, index):
        assert len(batch.targets) == 9 * len(batch.inputs[0])  # and none is padding
        return super().training_step(batch, index)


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


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=needs_gpu)])
def accelerator(request):
    if request.param == "cpu":
        request.getfixturevalue("imitation")
    return request.param


@pytest.fixture
def imitation(gpu_branches):
    with imitated_graphs():
        yield


@pytest.fixture
def recordings(monkeypatch):
    """The shapes of the batches whose steps were recorded."""
    made, record = [], replay.record_and_check

    def noting(model, optimizer, batch, *rest):
        made.append(replay._shapes(batch))
        return record(model, optimizer, batch, *rest)

    monkeypatch.setattr(replay, "record_and_check", noting)
    return made


def on_both(names, only_on_gpu):
    """An imitation is slow, so it leaves out the models that would show it nothing new."""
    pairs = [(name, "cpu") for name in names if name not in only_on_gpu]
    pairs += [pytest.param(name, "gpu", marks=needs_gpu) for name in names]
    return pytest.mark.parametrize(("name", "accelerator"), pairs, indirect=["accelerator"])


@on_both(
    [*cases.GRADIENT, "nais by user", "gru4rec softmax"],
    only_on_gpu=[name for name in cases.GRADIENT if "_" in name and name != "sasrec_bce"],
)
def test_graphs_learn_what_plain_steps_learn(name, accelerator, recordings, monkeypatch):
    monkeypatch.setattr("recbench.models.nais._PAIRS_PER_CELL", 10**9 * ("user" in name))
    model = settings(name.split()[0], **({"loss": "softmax"} if " softmax" in name else {}))
    replayed = cases.fitted(model, cases.two_tastes(), max_epochs=3, accelerator=accelerator)
    assert replayed.record.replay_failure is None
    assert replayed.record.replayed_steps >= 10
    assert len(recordings) == len(set(recordings))
    plain = fitted(model, False, accelerator, max_epochs=3)
    assert plain.record.replayed_steps == 0
    assert_same(replayed, plain)


def test_callbacks_and_schedulers_work_alike_on_both_paths(accelerator, recordings):
    replayed, plain = (fitted(plug_in(Scheduled), way, accelerator) for way in ("auto", False))
    assert [seen[:2] for seen in replayed.model.seen] == [seen[:2] for seen in plain.model.seen]
    assert [s[2] for s in replayed.model.seen] == pytest.approx(
        [s[2] for s in plain.model.seen], rel=1e-4
    )
    assert len(plain.model.seen) == 5 * EPOCHS
    assert len(recordings) == EPOCHS  # one for each learning rate
    assert replayed.record.replayed_steps == 3 * EPOCHS
    assert_same(replayed, plain)


def test_each_trial_of_a_race_is_replayed_and_the_same_one_wins(accelerator, recordings):
    def raced(way):
        trainer = cases.trainer(max_epochs=EPOCHS, accelerator=accelerator, replay=way)
        fitter = Fitter(FitData.of(cases.two_tastes()), trainer, 0, None)
        search = Search(settings("bprmf"), SearchSettings(name="race", trials=3), fitter)
        return search.run(), search.trials

    (replayed, trials), (plain, plain_trials) = raced("auto"), raced(False)
    assert len(recordings) == 3 * 2  # of a whole batch, and of an epoch's last
    assert [one["best"] for one in trials] == [one["best"] for one in plain_trials]
    assert_same(replayed, plain)


@pytest.mark.parametrize(
    ("cls", "reason"),
    [
        (Counting, "sets self.calls"),
        (Annealing, "differed in their loss"),
        (ByIndex, "differed in their loss"),
        (Waiting, "synchroniz"),
        (Hooked, "Hooked defines on_after_backward"),
        (Logging, "self.log"),
        (Unfused, "recording a step failed"),
    ],
)
def test_a_step_that_cannot_be_replayed_gives_the_plain_fit(cls, reason, accelerator):
    found, plain = (fitted(plug_in(cls), way, accelerator) for way in ("auto", False))
    assert reason in found.record.replay_failure
    assert found.record.replayed_steps == 0
    assert_same(found, plain)
    assert [row.get("index") for row in found.record.history] == [
        10 if cls is Logging else None
    ] * EPOCHS


def test_a_recording_that_differs_is_never_used(accelerator):
    record = fitted(plug_in(CountingElsewhere), "auto", accelerator).record
    assert ("differed in their loss" in record.replay_failure, record.replayed_steps) == (True, 0)


def test_a_fit_that_starts_over_does_not_resume_from_its_void_epochs(imitation, tmp_path):
    trainer, seen = cases.trainer(max_epochs=EPOCHS, checkpoint_seconds=0), []
    given = plug_in(Annealing), FitData.of(cases.two_tastes()), trainer, 0
    fit(*given, lambda record: seen.append(record.epochs), tmp_path / "checkpoint")
    assert seen == [1, 2, 1, 2, 3, 4]


@pytest.mark.parametrize("is_alone", [True, False])
def test_a_card_that_recordings_have_filled_gets_plain_steps(is_alone, imitation, monkeypatch):
    def validate(model, *arguments):
        if isinstance(model.trainer.strategy, replay.ReplayStrategy):
            raise torch.OutOfMemoryError
        return real(model, *arguments)

    real = BPRMF.validation_step
    monkeypatch.setattr(BPRMF, "validation_step", validate)
    monkeypatch.setattr(replay, "has_whole_gpu", lambda: is_alone)
    if is_alone:
        assert "too little memory" in fitted(settings("bprmf")).record.replay_failure
    else:  # the sweep then gives it the whole card
        with pytest.raises(torch.OutOfMemoryError):
            fitted(settings("bprmf"))


@pytest.mark.parametrize(
    ("model", "keys", "words"),
    [
        (plug_in(Silent), {}, "`replayable = True`"),
        (plug_in(OwnSequenceStep), {}, "Write only encode"),
        (settings("bprmf"), {"precision": "bf16-mixed"}, "trainer.precision"),
        (settings("bprmf"), {"gradient_clip_val": 1}, "trainer.gradient_clip_val"),
        (settings("bprmf"), {"accumulate_grad_batches": 2}, "trainer.accumulate_grad_batches"),
        (settings("bprmf"), {"callbacks": [{"_target_": "pytorch_lightning.Callback"}]}, "callb"),
    ],
)
def test_a_gpu_says_once_why_it_does_not_try(model, keys, words, imitation, recordings):
    notes = []
    with told_of_devices(notes.append):
        records = [fitted(model, max_epochs=1, **keys).record for _ in range(2)]
    (note,) = (note for note in notes if note.code == "plain_steps")
    assert (words in note.text, recordings, records[0].replay_failure) == (True, [], None)


@pytest.mark.parametrize(("way", "branches"), [(False, "gpu_branches"), ("auto", "recordings")])
def test_nothing_is_said_where_replay_is_off_or_on_a_cpu(way, branches, request):
    request.getfixturevalue(branches)
    notes = []
    with told_of_devices(notes.append):
        fitted(plug_in(Silent), way, max_epochs=1)
    assert [note.code for note in notes] == ["device"]


@pytest.mark.parametrize("name", ["sasrec", "sasrec_bce", "gru4rec softmax", "bert4rec"])
def test_padding_changes_neither_the_loss_nor_its_gradient(name, gpu_branches, monkeypatch):
    changes = {"loss": "softmax"} if "softmax" in name else {}
    model = cases.unfitted(settings(name.split()[0], dropout=0.0, **changes), cases.ragged())

    def steps(pads):
        monkeypatch.setattr(type(model), "replayable", pads)
        torch.manual_seed(0)
        for batch in list(model.batches()):
            torch.manual_seed(1)
            loss = model.training_step(batch, 0)
            yield (
                len((batch.batch if pads else batch).targets),
                loss,
                torch.autograd.grad(loss, list(model.parameters())),
            )

    for (padded, *found), (real, *expected) in zip(list(steps(True)), steps(False), strict=True):
        assert real <= padded < 1.5 * real
        torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("name", ["sasrec", "bert4rec"])
def test_the_batches_of_uneven_sequences_have_few_shapes(name, gpu_branches):
    model = cases.unfitted(cases.small(name, batch_size=32), cases.ragged(650, 200))
    torch.manual_seed(0)
    shapes = [replay._shapes(batch) for _ in range(10) for batch in model.batches()]
    assert (len(shapes), len(set(shapes)) <= 10) == (210, True)


def test_a_batch_whose_tensors_could_hide_is_not_replayed():
    with pytest.raises(ReplayError, match="holds a dict"):
        replay._shapes((torch.ones(2), {"items": torch.ones(2)}))


@on_both(["bprmf", "ngcf", "multivae", "sasrec"], only_on_gpu=["bprmf", "ngcf", "sasrec"])
def test_a_replayed_fit_resumes_as_if_never_stopped(name, accelerator, tmp_path):
    def stop_after_two(record):
        if record.epochs == 2:
            raise InterruptedError

    keys = {"accelerator": accelerator, "checkpoint_seconds": 0}
    trainer = cases.trainer(max_epochs=EPOCHS, **keys)
    given = settings(name), FitData.of(cases.two_tastes()), trainer, 0
    with pytest.raises(InterruptedError):
        fit(*given, stop_after_two, tmp_path / "checkpoint")
    assert_same(fit(*given, checkpoint=tmp_path / "checkpoint"), fit(*given))


@needs_gpu
def test_a_spoiled_capture_harms_neither_its_fit_nor_the_next():
    found = fitted(plug_in(Unrecordable), "auto", "gpu")
    assert "capture" in found.record.replay_failure
    assert found.record.replayed_steps == 0
    later = fitted(settings("bprmf"), "auto", "gpu")
    assert later.record.replayed_steps > 10
    torch.testing.assert_close(cases.scores(found.model), cases.scores(later.model))
