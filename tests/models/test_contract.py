"""What every model in conf/model/ must do. A new model is tested with no new test."""

import functools
from dataclasses import replace

import pytest
import torch
from pytorch_lightning import LightningModule
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from recbench.training import storage
from recbench.training.loading import check_model
from tests.models import cases

every_model = pytest.mark.parametrize("name", cases.ALL)
OTHER_LOSSES = [("nais", {"loss": "bpr"})]


@functools.cache
def on_ragged(name):
    return cases.fitted(cases.small(name), cases.ragged()).model


@pytest.mark.parametrize(("name", "changes"), [(name, {}) for name in cases.ALL] + OTHER_LOSSES)
def test_finds_planted_tastes(name, changes):
    split = cases.two_tastes()
    quick = {"lr": 0.03, "batch_size": 160} if name in cases.GRADIENT else {}
    if name in ("enmf", "cdae", "multivae", "bert4rec"):
        quick["batch_size"] = 16
    found = cases.fitted(cases.small(name, **quick | changes), split, max_epochs=25, patience=8)
    scores = cases.scores(found.model).masked_fill(cases.dense(split).bool(), -torch.inf)
    top = scores.topk(2).indices.numpy()
    hits = (top == split.test.items[:, None]).any(1).mean()  # chance is 1 in 7
    impersonal = "pop", "random", "recentpop", "personalpop"
    assert hits < 0.4 if name in impersonal else hits > 0.9


@every_model
def test_is_a_lightning_module_that_takes_its_config(name):
    check_model(cases.settings(name))
    assert isinstance(on_ragged(name), LightningModule)


@every_model
def test_same_seed_same_scores_whatever_the_test_part_and_the_global_seed(name):
    torch.manual_seed(123)
    state = torch.get_rng_state()
    other_test = replace(cases.ragged(), test=cases.part([(1, 9), (1, 10), (0, 2)]))
    again = cases.fitted(cases.small(name), other_test).model
    assert torch.equal(cases.scores(again), cases.scores(on_ragged(name)))
    assert torch.equal(torch.get_rng_state(), state)


@every_model
def test_validation_items_are_not_learned_from(name):
    splits = cases.ragged(), replace(cases.ragged(), valid=cases.part([(1, 20), (1, 21)]))
    a, b = (cases.fitted(cases.small(name), split, max_epochs=1).model for split in splits)
    assert torch.equal(cases.scores(a), cases.scores(b))


@pytest.mark.parametrize("name", [*cases.GRADIENT, "ials", "random"])
def test_another_seed_gives_other_scores(name):
    other = cases.fitted(cases.small(name), cases.ragged(), seed=1).model
    assert not torch.equal(cases.scores(other), cases.scores(on_ragged(name)))


@every_model
def test_scores_do_not_depend_on_the_block(name):
    model = on_ragged(name)
    for block in (1, 5):
        torch.testing.assert_close(cases.scores(model, block), cases.scores(model))


@every_model
def test_copes_with_one_interaction_or_none(name):
    scores = cases.scores(on_ragged(name))
    assert scores.shape == (14, 70)
    assert scores.isfinite().all()


@pytest.mark.parametrize("name", cases.GRADIENT)
def test_copes_with_a_user_who_has_every_item(name):
    split = cases.split_of(2, 3, [(0, 0), (0, 1), (0, 2), (1, 0)], [(1, 1)])
    assert cases.scores(cases.fitted(cases.small(name), split).model).isfinite().all()


@every_model
def test_weights_survive_saving(name, tmp_path):
    assert storage.save(on_ragged(name).state_dict(), tmp_path / "weights") is None
    twin = cases.unfitted(cases.small(name), cases.ragged(), seed=7)
    twin.load_state_dict(storage.load(tmp_path / "weights"))
    assert torch.equal(cases.scores(twin), cases.scores(on_ragged(name)))


class Watch(TorchDispatchMode):
    """Notes each operation that mixes devices, and each that would make a GPU wait."""

    WAITS = ("_local_scalar_dense", "nonzero", "unique", "bincount", "masked_select")

    def __init__(self):
        super().__init__()
        self.strays, self.waits = [], []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        tensors = [x for x in tree_leaves((args, kwargs, result)) if isinstance(x, torch.Tensor)]
        if any(x.is_meta for x in tensors):
            self.strays.append(str(op))
        by_mask = "aten.index" in str(op) and any(x.dtype == torch.bool for x in tensors[1:-1])
        unsized = "repeat_interleave" in str(op) and (kwargs or {}).get("output_size") is None
        if by_mask or unsized or any(word in str(op) for word in self.WAITS):
            self.waits.append(str(op))
        return result


def test_the_watch_sees_planted_mistakes():
    x = torch.ones(3)
    with torch.device("meta"), Watch() as watch:
        torch.zeros(3)
        x.sum().item()
        x[x > 0]
    assert (len(watch.strays), len(watch.waits)) == (1, 2)


@pytest.mark.parametrize(("name", "changes"), [(name, {}) for name in cases.ALL] + OTHER_LOSSES)
@pytest.mark.usefixtures("both_branches")
def test_no_tensor_is_made_on_the_default_device(name, changes):
    model = cases.unfitted(cases.small(name, **changes), cases.ragged())
    with torch.device("meta"), Watch() as watch:
        if name in cases.GRADIENT:
            model.training_step(next(model.batches()), 0).backward()
        else:
            model.solve()
        cases.scores(model)
    assert watch.strays == []


@every_model
def test_every_tensor_follows_the_model_to_a_device(name):
    for module in on_ragged(name).modules():
        assert not [key for key, value in vars(module).items() if isinstance(value, torch.Tensor)]


@pytest.mark.parametrize(("name", "changes"), [(n, {}) for n in cases.GRADIENT] + OTHER_LOSSES)
@pytest.mark.usefixtures("gpu_branches")
def test_a_step_never_waits_on_the_host(name, changes):
    model = cases.unfitted(cases.small(name, batch_size=5, **changes), cases.ragged())
    batches = model.batches()
    next(batches)  # an epoch may wait before its first step
    with Watch() as watch:
        model.training_step(next(batches), 1).backward()
    assert watch.waits == []


@pytest.mark.parametrize("pairs_per_cell", [0, 10**9])
@pytest.mark.usefixtures("gpu_branches")
def test_both_forms_of_nais_suit_a_gpu(pairs_per_cell, monkeypatch):
    monkeypatch.setattr("recbench.models.nais._PAIRS_PER_CELL", pairs_per_cell)
    test_no_tensor_is_made_on_the_default_device("nais", {"layer_reg": 0.1})
    test_a_step_never_waits_on_the_host("nais", {"layer_reg": 0.1})


@pytest.mark.parametrize("name", cases.GRADIENT)
@pytest.mark.usefixtures("both_branches")
def test_an_epoch_has_the_batches_that_it_announces(name):
    model = cases.unfitted(cases.small(name, batch_size=5), cases.ragged())
    assert len(list(model.batches())) == model.n_batches() > 1
