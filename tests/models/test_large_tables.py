"""What keeps a large catalogue cheap, and what is refused because it cannot fit."""

import re
import weakref

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from recbench.devices import told_of_devices
from recbench.errors import OutOfMemoryError
from recbench.models import tables
from recbench.models.bprmf import BPRMF
from recbench.models.footprint import footprint, refusal
from recbench.models.formulas import Sizes, work_out
from tests.models import cases

LARGE = Sizes(users=200_000, items=500_000, rows=2_000_000)


class Own(BPRMF):
    """A plug-in, which has no formula of its memory."""


@pytest.mark.parametrize(("name", "steps"), [("bprmf", 16), ("ncf", 12)])
def test_batches_grow_with_large_tables_and_only_with_those(name, steps):
    formula = cases.read_config(name)["auto"]["batch_size"]
    assert LARGE.rows / work_out(formula, LARGE) == pytest.approx(steps, rel=0.05)
    assert work_out(formula, Sizes(140_000, 20_000, 20_000_000)) == 65536
    assert work_out(formula, Sizes(943, 1203, 1000 * steps)) == 1000


@pytest.mark.parametrize("indices", [[], [4], [[2, 0, 2], [5, 2, 1]], [1] * 9])
def test_the_penalty_of_a_large_table_is_that_of_its_rows(indices, monkeypatch):
    monkeypatch.setattr(tables, "LARGE_BYTES", 0)
    table, indices = tables.Embeddings(6, 3, 1.0, cases.CPU), torch.tensor(indices, dtype=int)
    table.weight.data[2] = 0  # where a norm has no gradient
    sides = table.squared_norm(indices), table.weight[indices].square().sum()
    found, expected = ((side, *torch.autograd.grad(3 * side, table.weight)) for side in sides)
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize(("batch_size", "warns"), [(4, True), (64, False)])
def test_small_batches_on_large_tables_are_pointed_out(batch_size, warns, monkeypatch):
    monkeypatch.setattr("recbench.training.trainer.LARGE_BYTES", 100)
    model, notes = cases.small("bprmf", batch_size=batch_size), []
    split = cases.split_of(
        200, 200, [(u, (u + i) % 200) for u in range(200) for i in range(4)], [(0, 9)]
    )
    with told_of_devices(notes.append):
        cases.fitted(model, split, max_epochs=1, limit_train_batches=1)
    assert any(note.text.endswith("Try model.batch_size=50.") for note in notes) == warns


class Peak(TorchDispatchMode):
    """The most bytes that were in tensors at one time."""

    def __init__(self):
        super().__init__()
        self.live, self.bytes = {}, 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.layout == torch.strided:
                storage = tensor.untyped_storage()
                if storage.nbytes() > 4096 and id(storage) not in self.live:
                    self.live[id(storage)] = storage.nbytes()
                    weakref.finalize(storage, self.live.pop, id(storage))
        self.bytes = max(self.bytes, sum(self.live.values()))
        return result


# NAIS scores in tiles that outweigh its tables at this size.
SIZED = [name for name in cases.GRADIENT if "_" not in name and name != "nais"]


@pytest.mark.parametrize("name", SIZED)
def test_a_models_formula_is_near_what_its_tensors_take(name):
    sizes = Sizes(users=2000, items=4000, rows=60)
    split = cases.split_of(*sizes[:2], [(row // 3, row) for row in range(sizes.rows)], [(0, 99)])
    fewer = {"hidden_dim": 64} if name == "multivae" else {}
    model = cases.settings(name, batch_size=8, **fewer)
    with Peak() as peak:
        cases.fitted(model, split, max_epochs=2, limit_train_batches=1)
    assert 0.7 < footprint(model, sizes) / peak.bytes < 1.1


def number(pattern, error):
    return int(re.search(pattern.replace("N", r"([\d,]+)"), str(error))[1].replace(",", ""))


def test_what_a_refusal_offers_fits_and_only_just():
    def refused(sizes=LARGE, **values):
        return refusal(cases.settings("ncf", **values), sizes, 1_500_000_000, "is free")

    dim = number(r"Lower model\.dim to N\.", error := refused())
    assert (refused(dim=dim), bool(refused(dim=dim + 1))) == (None, True)
    users, items = number("leaves N users", error), number(r"and N items\.", error)
    fewer = Sizes(users, items, LARGE.rows * users // LARGE.users)
    assert (refused(fewer), bool(refused(fewer._replace(items=items + 2000)))) == (None, True)
    assert str(error).endswith("At this size, ials and bprmf would fit.")


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("recbench.models.bprmf.BPRMF", "Lower model.dim to 42"),
        (f"{__name__}.Own", "weights of Own"),
    ],
)
def test_tables_that_fit_one_by_one_and_not_together_are_refused(target, words, monkeypatch):
    monkeypatch.setattr("recbench.models.kernels.memory.WORTH_A_CHECK", 0)
    monkeypatch.setattr("recbench.models.kernels.memory.free_bytes", lambda _: 2_400_000)
    model = cases.settings("bprmf", dim=100)
    if "Own" in target:
        model = type(model)(name="own", target=target, params=model.params)
    with pytest.raises(OutOfMemoryError, match=words):
        cases.fitted(model, cases.split_of(1000, 1000, [(0, 0)], [(0, 1)]))
