"""The sequential models: against plain versions, and on walks with a planted order."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from recbench.data.part import Part
from recbench.evaluation.evaluate import evaluate
from recbench.training.cache import Fitter
from recbench.training.fit_data import FitData
from recbench.training.scoring import scoring_after
from tests.data.logs import split_rows
from tests.evaluation.cases import FULL
from tests.models import cases

both = pytest.mark.parametrize("name", ["sasrec", "gru4rec"])


def histories(split):
    train = split.train
    return [
        torch.tensor(train.items[own][train.timestamps[own].argsort()]).long()
        for own in (train.users == user for user in range(split.n_users))
    ]


def plain_sasrec(model, items):
    dim, outputs = model.q.weight.shape[1], []
    x = model.q.weight[items] * dim**0.5 + model.positions[: len(items)]
    for block in model.blocks:
        q, k, v = (part.view(len(x), block.heads, -1) for part in block.project(x).split(dim, 1))
        outputs = [
            torch.cat(
                [
                    (k[: t + 1, h] @ q[t, h] / q.shape[2] ** 0.5).softmax(0) @ v[: t + 1, h]
                    for h in range(block.heads)
                ]
            )
            for t in range(len(x))
        ]
        x = x + block.join(torch.stack(outputs))
        x = x + block.feed_forward(x)
    return model.norm(x)


def plain_gru4rec(model, items):
    gru, state, states = model.gru, torch.zeros(model.gru.hidden_size), []
    for x in model.q.weight[items] * model.q.weight.shape[1] ** 0.5:
        a = (gru.weight_ih_l0 @ x + gru.bias_ih_l0).chunk(3)
        b = (gru.weight_hh_l0 @ state + gru.bias_hh_l0).chunk(3)
        reset, keep = (a[0] + b[0]).sigmoid(), (a[1] + b[1]).sigmoid()
        state = (1 - keep) * (a[2] + reset * b[2]).tanh() + keep * state
        states.append(state)
    return model.output(torch.stack(states))


@both
@pytest.mark.usefixtures("both_branches")
def test_scores_loss_and_gradients_are_those_of_one_user_at_a_time(name):
    split, plain = cases.ragged(), {"sasrec": plain_sasrec, "gru4rec": plain_gru4rec}[name]
    more = {"heads": 2} if name == "sasrec" else {}
    model = cases.unfitted(cases.small(name, max_length=20, dropout=0.0, **more), split)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3, generator=torch.Generator().manual_seed(0))
    known, table = histories(split), model.q.weight
    expected = [table @ plain(model, h[-20:])[-1] if len(h) else torch.zeros(70) for h in known]
    torch.testing.assert_close(cases.scores(model), torch.stack(expected), atol=1e-4, rtol=1e-4)

    newest = [h[-21:] for h in known if len(h) > 1]
    logits = torch.cat([plain(model, h[:-1]) for h in newest]) @ table.T
    losses = [F.cross_entropy(logits, torch.cat([h[1:] for h in newest]))]
    losses.append(model.training_step(next(model.batches()), 0))
    slow, fast = ([loss, *torch.autograd.grad(loss, [*model.parameters()])] for loss in losses)
    torch.testing.assert_close(fast, slow, atol=1e-4, rtol=1e-4)


def walks():
    """Synthetic: each user starts somewhere on one ring of 60 items, and takes 12 steps."""
    rng = np.random.default_rng(0)
    ring = rng.permutation(60)
    starts = enumerate(rng.integers(60, size=200))
    rows = [(f"u{u}", f"i{ring[(at + t) % 60]}", t) for u, at in starts for t in range(12)]
    return split_rows(rows, "to_ls")


@pytest.mark.parametrize(
    ("name", "loss"),
    [("sasrec", "ce"), ("gru4rec", "ce"), ("sasrec", "bce"), ("gru4rec", "softmax")],
)
def test_the_next_item_comes_first_and_a_random_one_does_not(name, loss):
    split = walks()
    settings = cases.small(name, dim=32, lr=0.01, batch_size=32, loss=loss)
    seen = Part.join(split.train, split.valid)
    rng = np.random.default_rng(1)
    drawn = [rng.choice(np.setdiff1d(range(60), seen.items[seen.users == u])) for u in range(200)]
    randomised = replace(split, test=replace(split.test, items=np.array(drawn, np.int32)))
    # The fit is handed the random test items, so a leak of them would lift `random` above chance.
    patience = 40 if loss == "bce" else 5
    model = cases.fitted(settings, randomised, max_epochs=40, patience=patience).model
    with scoring_after(model, FitData.of(randomised)) as score:
        real, random = (
            evaluate(score, one, FULL, [1], cases.CPU).metrics["hit@1"]
            for one in (split, randomised)
        )
    assert real >= 0.9
    assert random < 0.06  # chance is 1 in 49


def test_only_a_sequential_fit_depends_on_the_order():
    split = cases.ragged()
    backwards = replace(split, train=replace(split.train, timestamps=-split.train.timestamps))
    one, other = (Fitter(FitData.of(s), cases.trainer(), 0, None) for s in (split, backwards))
    assert one.key(cases.small("sasrec")) != other.key(cases.small("sasrec"))
    assert one.key(cases.small("recentpop")) != other.key(cases.small("recentpop"))
    assert one.key(cases.small("bprmf")) == other.key(cases.small("bprmf"))
