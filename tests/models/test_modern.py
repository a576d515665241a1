"""GF-CF, XSimGCL and the softmax losses, against dense versions of their equations."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from recbench.models import FactorModel, ItemTable, UserTable
from recbench.models.kernels import losses
from tests.models import cases


@pytest.mark.parametrize("dim", [3, 20, 500])
@pytest.mark.parametrize("at_once", [1, 256])  # with few, the vectors are found by iteration
def test_gfcf(dim, at_once, monkeypatch):
    monkeypatch.setattr("recbench.models.bases.spectral._AT_ONCE", at_once)
    rng = np.random.default_rng(0)
    split = cases.split_of(150, 120, map(tuple, np.argwhere(rng.random((149, 119)) < 0.04)))
    x = cases.dense(split).numpy()
    users, items = (x.sum(axis).clip(min=1) ** 0.5 for axis in (1, 0))
    r = x / users[:, None] / items
    v = np.linalg.svd(r)[2][:dim].T
    expected = x @ (r.T @ r + 0.3 * (v / items[:, None]) @ (v.T * items))
    found = cases.fitted(cases.settings("gfcf", dim=dim, weight=0.3), split).model
    assert np.allclose(cases.scores(found), expected, atol=1e-3)


@pytest.mark.usefixtures("both_branches")
def test_xsimgcl():
    split = cases.ragged()
    model = cases.unfitted(cases.small("xsimgcl", layers=3, contrast_layer=2, reg=0.1), split)
    users, items = batch = next(model.batches())
    graph = torch.zeros(84, 84)
    graph[:14, 14:] = cases.dense(split, torch.float32)
    graph = graph + graph.T
    roots = graph.sum(1).clamp(min=1).rsqrt()
    graph = roots[:, None] * graph * roots

    torch.manual_seed(0)
    base, layers = torch.cat([model.p.weight, model.q.weight]), []
    for _ in range(3):
        nodes = graph @ (layers[-1] if layers else base)
        layers.append(nodes + 0.1 * nodes.sign() * F.normalize(torch.rand_like(nodes)))
    final = torch.stack(layers).mean(0)
    positive, negative = (final[users] * final[14 + items]).sum(-1)
    slow = -F.logsigmoid(positive - negative).mean()
    slow = slow + 0.05 * (base[users].square().sum() + base[14 + items].square().sum()) / len(users)
    for distinct in (users.unique(), 14 + items[0].unique()):
        logits = F.normalize(final[distinct]) @ F.normalize(layers[1][distinct]).T / 0.2
        slow = slow - 0.1 * logits.log_softmax(1).diagonal().mean()

    torch.manual_seed(0)
    fast = model.training_step(batch, 0)
    found = [[loss, *torch.autograd.grad(loss, [*model.parameters()])] for loss in (fast, slow)]
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)
    clean = sum(graph.matrix_power(power) @ base for power in (1, 2, 3)) / 3
    torch.testing.assert_close(cases.scores(model), clean[:14] @ clean[14:].T)


def test_cross_entropy_in_tiles(monkeypatch):
    monkeypatch.setattr(losses, "tile_rows", lambda *_: 1)
    torch.manual_seed(0)
    queries, table = (
        torch.randn(n, 4, dtype=torch.float64).mul(9).requires_grad_() for n in (300, 7)
    )
    targets = torch.randint(7, (300,))
    both = losses.catalogue_cross_entropy(queries, table, targets)
    both = both, F.cross_entropy(queries @ table.T, targets)
    torch.testing.assert_close(*([x, *torch.autograd.grad(3 * x, [queries, table])] for x in both))


def test_a_sampled_softmax_leaves_out_draws_of_the_target():
    torch.manual_seed(0)
    queries, table, targets = torch.randn(6, 4), torch.randn(5, 4), torch.randint(5, (6,))
    state = torch.get_rng_state()
    drawn = torch.randint(5, (9,)).tolist()
    torch.set_rng_state(state)
    expected = [
        -(table[[target, *(item for item in drawn if item != target)]] @ query).log_softmax(0)[0]
        for query, target in zip(queries, targets.tolist(), strict=True)
    ]
    found = losses.sampled_softmax(queries, table, targets, 9)
    torch.testing.assert_close(found, torch.stack(expected).mean())


class Hinge(FactorModel):
    def __init__(self, train, **training):
        super().__init__(train, **training)
        self.p, self.q = UserTable(train, 4), ItemTable(train, 4)

    def factors(self):
        return self.p.weight, self.q.weight

    def training_step(self, batch, _):
        positive, negative = self(*batch)
        return (1 + negative - positive).relu().mean()


class NamedHinge(Hinge):
    own_loss = "hinge"


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        *zip(
            ("bprmf_softmax", "ncf_bpr", "nais", "xsimgcl", "sasrec_bce", "multivae", "ease"),
            ("softmax", "bpr", "bce", "bpr+infonce", "bce", "multinomial", None),
            strict=True,
        ),
        (Hinge, "own"),
        (NamedHinge, "hinge"),
    ],
)
def test_a_fit_records_the_loss_that_it_really_used(model, loss):
    settings = cases.small(model if isinstance(model, str) else "bprmf")
    if not isinstance(model, str):
        params = {"lr": 0.1, "batch_size": 99, "reg": 0}
        traits = settings.traits.model_copy(update={"memory": None})  # as a plug-in has no formula
        settings = settings.model_copy(
            update={"target": f"{__name__}.{model.__name__}", "params": params, "traits": traits}
        )
    assert cases.fitted(settings, cases.ragged(), max_epochs=1).record.loss == loss
