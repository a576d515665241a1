"""Each trained model's scores, loss and gradients against its paper's equations, in plain loops."""

from unittest import mock

import pytest
import torch
import torch.nn.functional as F
from torch_geometric.nn import LGConv

from recbench.models import nais as nais_module
from recbench.models.bases.rowwise import UserBatch
from tests.models import cases

pytestmark = pytest.mark.usefixtures("both_branches")

SPLIT = cases.ragged(n_users=7, n_items=12)
X = cases.dense(SPLIT)
N_USERS, N_ITEMS = X.shape


def scrambled(name, **changes):
    """In float64, and far from the initial weights, where many terms are zero."""
    model = cases.unfitted(cases.small(name, **changes), SPLIT).double()
    generator = torch.Generator().manual_seed(1)
    for weights in model.parameters():
        weights.data.normal_(0, 0.5, generator=generator)
    return model


def others(u, i):
    return [j for j in range(N_ITEMS) if X[u, j] and j != i]


def bprmf(m):
    return lambda u, i: m.p.weight[u] @ m.q.weight[i]


def history_term(m, u, i, power):
    js = others(u, i)
    return sum(m.q.weight[i] @ m.y.weight[j] for j in js) / max(1, len(js)) ** power


def fism(m):
    return lambda u, i: m.user_bias[u] + m.item_bias[i] + history_term(m, u, i, m.alpha)


def svdpp(m):
    def score(u, i):
        biases = m.mu + m.user_bias[u] + m.item_bias[i]
        return biases + m.q.weight[i] @ m.p.weight[u] + history_term(m, u, i, 0.5)

    return score


def nais(m):
    def score(u, i):
        q, ys, net = m.q.weight[i], [m.y.weight[j] for j in others(u, i)], m.attention
        a = [(net.h @ F.relu(net.layer.weight @ (q * y) + net.layer.bias)).exp() for y in ys]
        attended = sum(a_j / sum(a) ** m.beta * (q @ y) for a_j, y in zip(a, ys, strict=True))
        return m.user_bias[u] + m.item_bias[i] + attended

    return score


def ncf(m):
    def score(u, i):
        first = torch.cat([m.user_half.weight, m.item_half.weight], dim=1)
        x = F.relu(first @ torch.cat([m.mlp_p.weight[u], m.mlp_q.weight[i]]) + m.user_half.bias)
        for layer in m.hidden:
            x = F.relu(layer.weight @ x + layer.bias)
        last = torch.cat([m.h, m.mlp_out.weight[0]])
        return last @ torch.cat([m.p.weight[u] * m.q.weight[i], x]) + m.mlp_out.bias[0]

    return score


def adjacency():
    a = X.new_zeros(N_USERS + N_ITEMS, N_USERS + N_ITEMS)
    a[:N_USERS, N_USERS:], a[N_USERS:, :N_USERS] = X, X.T
    return a


def lightgcn(m):
    layers = [torch.cat([m.p.weight, m.q.weight])]
    for _ in range(m.layers):
        layers.append(LGConv()(layers[-1], adjacency().nonzero().T))
    e = torch.stack(layers).mean(0)
    return lambda u, i: e[u] @ e[N_USERS + i]


def ngcf(m):
    a, layers = adjacency(), [torch.cat([m.p.weight, m.q.weight])]
    for w1, w2, bias in zip(m.w1, m.w2, m.bias, strict=True):
        e, rows = layers[-1], []
        for node in range(len(a)):
            total = e[node] @ w1 + bias
            for other in a[node].nonzero().flatten():
                message = e[other] @ w1 + (e[other] * e[node]) @ w2
                total = total + message / (a[node].sum() * a[other].sum()).sqrt()
            rows.append(F.normalize(F.leaky_relu(total, 0.2), dim=0))
        layers.append(torch.stack(rows))
    e = torch.cat(layers, dim=1)
    return lambda u, i: e[u] @ e[N_USERS + i]


def plain_penalty(name, m, triples):
    if name in ("fism", "nais", "svdpp"):
        tables = [m.q, m.y, m.p] if name == "svdpp" else [m.q, m.y]
        return sum(table.weight.square().sum() for table in tables)
    towers = [(m.p, m.q), (m.mlp_p, m.mlp_q)] if name == "ncf" else [(m.p, m.q)]
    rows = [
        row
        for p, q in towers
        for u, i, j in triples
        for row in (p.weight[u], q.weight[i], q.weight[j])
    ]
    return sum(row @ row for row in rows) / len(triples) / 2


def assert_same_with_gradients(model, fast, plain):
    weights = list(model.parameters())
    gradients = [torch.autograd.grad(loss, weights) for loss in (fast, plain)]
    # The graph's edge weights are float32.
    torch.testing.assert_close([fast, gradients[0]], [plain, gradients[1]], rtol=1e-5, atol=1e-6)


PAIRWISE = {f.__name__: f for f in (bprmf, fism, svdpp, nais, ncf, lightgcn, ngcf)}


def plain_layer_penalty(name, m):
    if name == "nais":
        weights = [m.attention.layer.weight, m.attention.layer.bias, m.attention.h]
    else:
        weights = [m.h - 1, *(x.weight for x in (m.user_half, m.item_half, *m.hidden, m.mlp_out))]
    return sum(w.square().sum() for w in weights) / 2


def check_pairwise(name, loss, size, layer_reg=0.0):
    changes = {"dropout": 0.0} if name == "ngcf" else {}
    changes |= {"layer_reg": layer_reg} if name in ("nais", "ncf") else {}
    model = scrambled(name, loss=loss, reg=0.3, **changes)
    torch.manual_seed(0)
    users, items = model.sampler.users[:size], model.sampler.draw()[:, :size]
    triples = list(zip(users.tolist(), *items.tolist(), strict=True))
    score = PAIRWISE[name](model)
    if loss == "bpr":
        terms = [-(score(u, i) - score(u, j)).sigmoid().log() for u, i, j in triples]
    else:
        terms = [-score(u, i).sigmoid().log() for u, i, _ in triples]
        terms += [-(1 - score(u, j).sigmoid()).log() for u, _, j in triples]
    plain = sum(terms) / len(terms) + 0.3 * plain_penalty(name, model, triples)
    if layer_reg:
        plain = plain + layer_reg * plain_layer_penalty(name, model)
    batch = users, items
    if name == "nais":
        signs = torch.tensor([1, -1]).repeat_interleave(len(users))
        batch = model._samples(users.repeat(2), items.flatten(), signs, 2 * int(X[users].sum()))
    assert_same_with_gradients(model, model.training_step(batch, 0), plain)


@pytest.mark.parametrize("size", [3, 100])  # fewer rows than the tables have, and more
@pytest.mark.parametrize("loss", ["bpr", "bce"])
@pytest.mark.parametrize("name", PAIRWISE)
def test_pairwise_loss_and_gradients(name, loss, size):
    check_pairwise(name, loss, size)


@pytest.mark.parametrize("name", ["ncf", "nais"])
def test_the_penalty_on_layers(name):
    check_pairwise(name, "bce", 100, layer_reg=0.7)


BY_TARGET, BY_USER = 0, 10**9  # values of _PAIRS_PER_CELL that force each form of NAIS


@pytest.mark.parametrize("loss", ["bpr", "bce"])
@pytest.mark.parametrize("form", [BY_TARGET, BY_USER])
def test_both_forms_of_nais_in_many_tiles(form, loss, monkeypatch):
    monkeypatch.setattr(nais_module, "_PAIRS_PER_CELL", form)
    monkeypatch.setattr("recbench.models.kernels.attention.tile_rows", lambda *_: 2)
    monkeypatch.setattr("recbench.models.kernels.blocks._SPREAD", 100)  # pads short histories
    check_pairwise("nais", loss, 100)


@pytest.mark.parametrize("floats", [1, 3000])
@pytest.mark.parametrize("form", [BY_TARGET, BY_USER])
def test_nais_in_recomputed_pieces(form, floats, monkeypatch):
    monkeypatch.setattr(nais_module, "_PAIRS_PER_CELL", form)
    monkeypatch.setattr(nais_module, "step_floats", lambda _: floats if form else floats // 2)
    owner, name = (nais_module.InPieces, "apply") if form else (nais_module, "checkpoint")
    pieces = mock.Mock(wraps=getattr(owner, name))
    monkeypatch.setattr(owner, name, pieces)
    check_pairwise("nais", "bce", 100)
    assert pieces.call_count > 1


@pytest.mark.parametrize("form", [BY_TARGET, BY_USER])
def test_nais_gives_any_users_logits_in_any_order(form, monkeypatch):
    monkeypatch.setattr(nais_module, "_PAIRS_PER_CELL", form)
    model, generator = scrambled("nais"), torch.Generator().manual_seed(0)
    users = torch.tensor([6, 0, 3, 6, 1, 5, 2, 4, 0, 6])
    items = torch.randint(N_ITEMS, (3, len(users)), generator=generator)
    score = nais(model)
    plain = [score(u, i) for row in items.tolist() for u, i in zip(users, row, strict=True)]
    torch.testing.assert_close(model(users, items).flatten(), torch.stack(plain))


@pytest.mark.parametrize("name", ["bprmf", "ncf"])
def test_many_tiles(name, monkeypatch):
    for module in ("kernels.sparse", "ncf"):
        monkeypatch.setattr(f"recbench.models.{module}.tile_rows", lambda *_: 2)
    check_pairwise(name, "bpr", 100)
    test_pairwise_scores(name)


@pytest.mark.parametrize("name", PAIRWISE)
def test_pairwise_scores(name):
    model = scrambled(name)
    score, candidates = PAIRWISE[name](model), (X == 0).nonzero().tolist()
    plain = torch.stack([score(u, i) for u, i in candidates])
    torch.testing.assert_close(cases.scores(model)[X == 0], plain, rtol=1e-5, atol=1e-6)


def test_nais_scores_alike_with_no_room_for_its_table(monkeypatch):
    model = scrambled("nais")
    roomy = cases.scores(model)
    monkeypatch.setattr(nais_module, "free_bytes", lambda _: 0)
    torch.testing.assert_close(cases.scores(model, block=1), roomy)


@pytest.mark.parametrize("form", [BY_TARGET, BY_USER])
@pytest.mark.parametrize("loss", ["bpr", "bce"])
def test_a_nais_epoch_has_each_pair_once_and_a_negative_for_it(loss, form, monkeypatch):
    monkeypatch.setattr(nais_module, "_PAIRS_PER_CELL", form)
    batches = list(scrambled("nais", loss=loss, batch_size=3).batches())
    users, items, signs = (torch.cat(column) for column in list(zip(*batches, strict=True))[:3])
    positives = torch.stack([users, items], 1)[signs > 0]
    assert sorted(positives.tolist()) == X.nonzero().tolist()
    assert sorted(users[signs < 0].tolist()) == SPLIT.train.users.tolist()
    assert not X[users, items][signs < 0].any()
    if loss == "bpr":
        assert all(torch.equal(*batch.users.view(2, -1)) for batch in batches)


def test_ngcf_drops_its_share_of_messages():
    model = cases.unfitted(cases.settings("ngcf", dropout=0.3), cases.ragged())
    torch.manual_seed(0)
    assert (torch.cat(model.factors())[:, 64:] == 0).float().mean() == pytest.approx(0.3, abs=0.02)
    assert torch.cat(model.eval().factors()).all()


USERS = torch.tensor([4, 1, 2, 6])


def check_rowwise(model, plain_loss, plain_scores):
    torch.manual_seed(0)
    assert_same_with_gradients(
        model, model.row_loss(model.interactions.histories(USERS)), plain_loss
    )
    torch.testing.assert_close(cases.scores(model)[USERS], plain_scores)


@pytest.mark.parametrize("cells_per_entry", [0, 10**9])  # sparse rows on a GPU, and dense ones
@pytest.mark.parametrize("size", [32, 500])
@pytest.mark.parametrize("name", ["cdae", "enmf", "multivae"])
def test_padding_changes_neither_loss_nor_gradients(name, size, cells_per_entry, monkeypatch):
    monkeypatch.setattr("recbench.models.interactions._CELLS_PER_ENTRY", cells_per_entry)
    model = scrambled(name, dropout=0.0, **({"anneal_steps": 0} if name == "multivae" else {}))
    losses = []
    for batch in (UserBatch(USERS, size), model.interactions.histories(USERS)):
        torch.manual_seed(0)
        losses.append(model.training_step(batch, 0))
    assert X[USERS].sum() < 32
    assert_same_with_gradients(model, *losses)


def corrupted(rows, dropout):
    """Drops the same entries as the model will."""
    torch.manual_seed(0)
    return rows.masked_scatter(rows > 0, F.dropout(rows[rows > 0], dropout))


def test_enmf():
    m = scrambled("enmf", dropout=0.25, negative_weight=0.3)

    def predict(ps):
        return torch.stack([torch.stack([m.h @ (p * q) for q in m.q.weight]) for p in ps])

    torch.manual_seed(0)
    errors = (X[USERS] - predict(F.dropout(m.p.weight[USERS], 0.25))).square()
    loss = torch.where(X[USERS] > 0, errors, 0.3 * errors).sum(1).mean()
    check_rowwise(m, loss, predict(m.p.weight[USERS]))


def test_cdae():
    m = scrambled("cdae", dropout=0.25, reg=0.3)

    def predict(rows):
        hidden = (rows @ m.encoder.weight + m.v.weight[USERS] + m.hidden_bias).sigmoid()
        return hidden @ m.decoder.weight.T + m.item_bias

    chances = predict(corrupted(X[USERS], 0.25)).sigmoid()
    loss = F.binary_cross_entropy(chances, X[USERS], reduction="sum") / len(USERS)
    loss = loss + 0.15 * sum(t.weight.square().sum() for t in (m.encoder, m.decoder, m.v))
    check_rowwise(m, loss, predict(X[USERS]))


@pytest.mark.parametrize(("steps_before", "weight"), [(0, 0.05), (4, 0.25), (30, 0.5)])
def test_multivae(steps_before, weight):
    m = scrambled("multivae", dropout=0.25, kl_weight=0.5, anneal_steps=10)
    m.steps += steps_before

    def encode(rows):
        return m.to_latent((rows @ m.first.weight + m.first_bias).tanh()).chunk(2, dim=1)

    def decode(z):
        return m.last(m.from_latent(z).tanh())

    rows = F.normalize(X[USERS])
    mean, log_variance = encode(corrupted(rows, 0.25))
    posterior = torch.distributions.Normal(mean, log_variance.exp().sqrt())
    kl = torch.distributions.kl_divergence(posterior, torch.distributions.Normal(0, 1)).sum(1)
    z = mean + torch.randn_like(mean) * posterior.scale
    likelihood = (X[USERS] * decode(z).softmax(1).log()).sum(1)
    check_rowwise(m, (weight * kl - likelihood).mean(), decode(encode(rows)[0]))
