"""Mixed precision leaves the penalties whole, and a deterministic fit keeps clear of cuSPARSE."""

import pytest
import torch
from pytorch_lightning import Trainer

from recbench.models.kernels import sparse
from recbench.models.tables import UserTable
from recbench.training import runtime
from tests.models import cases

PENALTIES = [
    (name, key)
    for name in cases.GRADIENT
    for key in ("reg", "layer_reg")
    if key in cases.read_config(name)
]


def first_loss(model, half):
    with torch.random.fork_rng([]), torch.autocast("cpu", torch.float16, enabled=half):
        torch.manual_seed(0)
        return model.training_step(next(iter(model.batches())), 0).item()


@pytest.mark.parametrize(("name", "key"), PENALTIES)
def test_a_penalty_is_summed_in_full_precision(name, key):
    """At this weight the loss is all penalty, and far beyond the range of float16."""
    model = cases.unfitted(cases.small(name, **{key: 1e9}), cases.ragged())
    assert first_loss(model, half=True) == pytest.approx(first_loss(model, half=False), rel=1e-6)


def test_a_tables_squares_may_pass_the_largest_float16():
    train = cases.unfitted(cases.small("pop"), cases.ragged()).interactions
    table = UserTable(train, 8)
    torch.nn.init.constant_(table.weight, 100)
    with torch.autocast("cpu", torch.float16):
        assert table.squares() == 14 * 8 * 100**2
        assert table.squared_norm(torch.arange(14).repeat(2)) == 28 * 8 * 100**2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("asked", ["32-true", "bf16-mixed", "16-mixed"])
def test_the_real_precision_is_the_one_that_lightning_takes(asked):
    trainer = Trainer(accelerator="cpu", precision=asked, logger=False)
    assert runtime.real_precision(asked, cases.CPU) == trainer.precision
    assert runtime.real_precision(asked, torch.device("cuda", 0)) == asked


@pytest.mark.parametrize("name", ["lightgcn", "ngcf", "xsimgcl", "fism"])
@pytest.mark.parametrize("deterministic", [True, False])
def test_only_training_that_need_not_repeat_uses_cusparse(
    gpu_branches, monkeypatch, name, deterministic
):
    """cuSPARSE documents that its default product may differ from run to run."""
    made, csr = [], sparse.csr
    monkeypatch.setattr(sparse, "csr", lambda *parts: made.append(1) or csr(*parts))
    fit = cases.fitted(cases.small(name), cases.ragged(), max_epochs=1, deterministic=deterministic)
    assert bool(made) != deterministic
    made.clear()
    cases.scores(fit.model)
    assert not made


def test_a_callers_own_graph_is_multiplied_without_cusparse_too(monkeypatch):
    propagation = cases.unfitted(cases.small("lightgcn"), cases.ragged()).propagation
    own = propagation.adjacency.to_dense().triu()
    x = torch.randn(84, 3, generator=torch.Generator().manual_seed(0), requires_grad=True)
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: True)
    monkeypatch.delattr(torch.sparse, "mm")
    product = propagation.propagate(own.to_sparse_csr(), x=x)
    torch.testing.assert_close(product, own @ x)
    torch.testing.assert_close(torch.autograd.grad(product.sum(), x)[0], own.T @ torch.ones(84, 3))
