"""Scoring a history that the model was not fitted on, and the baselines that go with that."""

from dataclasses import replace
from unittest import mock

import pytest
import torch

from recbench.models.bases.sequence_batches import Padded
from recbench.models.interactions import Histories
from recbench.models.kernels.sparse import starts_of
from recbench.models.pop import Pop
from recbench.training.loading import model_class
from tests.models import cases
from tests.models.test_contract import Watch, on_ragged

READERS = [name for name in cases.ALL if cases.settings(name).traits.reads_histories]


def histories(*lists):
    sizes = torch.tensor([len(items) for items in lists])
    items = torch.tensor([item for items in lists for item in items], dtype=torch.long)
    return Histories(
        torch.full_like(sizes, -1), starts_of(sizes), torch.repeat_interleave(sizes), items
    )


def scores(model, *lists):
    given = histories(*lists)
    with model.scoring():
        return model.score_histories(given)


@pytest.mark.parametrize("name", cases.ALL)
def test_a_models_file_says_what_its_class_does(name):
    traits, cls = cases.settings(name).traits, model_class(cases.settings(name))
    assert (traits.reads_histories, traits.sequential) == (cls.reads_histories(), cls.reads_order)


def test_a_subclass_with_a_score_of_its_own_reads_no_history():
    class Own(Pop):
        def score(self, users):
            return -super().score(users)

    assert Pop.reads_histories() and not Own.reads_histories()


@pytest.mark.parametrize(
    "name", [name for name in READERS if name not in ("ials", "random", "userknn")]
)
@pytest.mark.parametrize("as_on_a_gpu", [False, True])
def test_a_stranger_with_a_users_items_gets_that_users_order(name, as_on_a_gpu, request):
    model, users = on_ragged(name), torch.arange(1, 14)
    if as_on_a_gpu:  # only now, since other tests share the fit
        request.getfixturevalue("gpu_branches")
    train = model.interactions
    own = (train.sequences if model.reads_order else train).histories(users)
    given = own._replace(users=torch.full_like(users, -1))
    with model.scoring(), torch.device("meta"), Watch() as watch:
        read = model.score_histories(given)
    gaps = read - cases.scores(model)[users]  # a user's bias at most
    torch.testing.assert_close(gaps, gaps[:, :1].expand_as(gaps), atol=1e-4, rtol=0)
    assert watch.strays == []


def test_userknn_leaves_a_train_user_out_only_where_the_history_is_theirs():
    model = cases.fitted(cases.settings("userknn", k=1), cases.ragged()).model
    own = model.interactions.histories(torch.tensor([5])).items.tolist()
    assert scores(model, own)[0].nonzero().flatten().tolist() == own
    assert cases.scores(model)[5].nonzero().flatten().tolist() != own


def test_ials_solves_for_a_historys_vector_exactly():
    model, lists = on_ragged("ials"), ([3], [], list(range(40)), [5, 9, 60])
    q = model.q.double()
    for items, found in zip(lists, scores(model, *lists), strict=True):
        vector = torch.zeros(model.dim, dtype=q.dtype, requires_grad=True)

        def loss(p, items=items):
            ridge = model.reg * (len(items) + model.negative_weight * len(q))
            squares = model.negative_weight * (q @ p).square().sum() + ridge * p @ p
            return (q[items] @ p - 1).square().sum() + squares

        slope, curve = torch.func.grad(loss)(vector), torch.func.hessian(loss)(vector)
        best = torch.linalg.solve(curve, -slope).detach()
        torch.testing.assert_close(found.double(), q @ best, atol=1e-5, rtol=0)


@pytest.mark.parametrize("name", ["sasrec", "gru4rec"])
@pytest.mark.usefixtures("both_branches")
def test_successive_histories_take_one_pass_and_score_as_each_does_alone(name):
    model = cases.unfitted(cases.small(name, max_length=6), cases.ragged()).eval()
    one, other = list(range(10, 19)), [10, 11, 40, 41]
    lists = [[], *(one[:n] for n in range(2, 10)), *(other[:n] for n in (1, 3, 4)), [7]]
    with mock.patch.object(model, "encode_at", wraps=model.encode_at) as encode:
        found = scores(model, *lists)
    # Up to six items of the first user, their three later windows, and the two others.
    assert sum(len(call.args[0]) for call in encode.call_args_list) == 6
    for items, row in zip(lists[1:], found[1:], strict=True):
        alone = model.encode(torch.tensor([items[-6:]]))[0, -1] @ model.q.weight.T
        torch.testing.assert_close(row, alone)
    assert not found[0].any()


@pytest.mark.usefixtures("both_branches")
def test_bert4rec_scores_at_a_mask_after_the_history_and_sees_no_padding():
    model = cases.unfitted(cases.small("bert4rec", max_length=5), cases.ragged()).eval()
    lists = [[4], [1, 2, 3], [9, 8, 7, 6, 5, 4]]
    for items, row in zip(lists, scores(model, *lists), strict=True):
        read = torch.tensor([[*items[-4:], 70]])
        x = model.first_norm(model.q.weight[read] + model.positions[: read.shape[1]].flip(0))[0]
        for block in model.blocks:
            q, k, v = (part.chunk(block.heads, 1) for part in block.project(x).chunk(3, 1))
            heads = [(a @ b.T / 2).softmax(1) @ c for a, b, c in zip(q, k, v, strict=True)]
            x = x + block.join(torch.cat(heads, 1))
            x = x + block.feed_forward(x)
        torch.testing.assert_close(row, model.norm(x)[-1] @ model.q.weight[:70].T)


@pytest.mark.parametrize("mask", [0.0, 0.3])
@pytest.mark.usefixtures("both_branches")
def test_masked_batches_hide_their_targets_and_nothing_else(mask):
    settings = cases.small("bert4rec", max_length=20, mask=mask, batch_size=5)
    model = cases.unfitted(settings, cases.ragged(n_users=60))
    starts, items = model.interactions.sequences
    expected = [row[-20:].tolist() for row in items.split(starts.diff().tolist()) if len(row) > 1]
    restored, hidden = [], []
    for batch in model.batches():
        if isinstance(batch, Padded):
            batch, real = batch.batch, batch.shares > 0
            batch = batch._replace(positions=batch.positions[real], targets=batch.targets[real])
        flat = torch.cat([block.flatten() for block in batch.inputs])
        assert (flat == 70).nonzero().flatten().tolist() == batch.positions.tolist()
        whole = flat.index_put((batch.positions,), batch.targets)
        blocks = whole.split([block.numel() for block in batch.inputs])
        for shown, block, lengths in zip(batch.inputs, blocks, batch.lengths, strict=True):
            for seen, row, n in zip(shown, block.view_as(shown), lengths, strict=True):
                restored.append(row[:n].tolist())
                hidden.append(seen[:n] == 70)
    assert sorted(restored) == sorted(expected) and all(row.any() for row in hidden)
    if mask:
        assert torch.cat(hidden).float().mean().item() == pytest.approx(mask, abs=0.06)
    else:
        assert all(row[-1] and row.sum() == 1 for row in hidden)


@pytest.mark.parametrize(
    ("share", "counts"), [(0.01, [0, 0, 1]), (0.4, [0, 2, 1]), (0.8, [1, 2, 1]), (1.0, [2, 2, 1])]
)
def test_recentpop_counts_the_newest_pairs_and_all_that_are_as_new(share, counts):
    split = cases.split_of(2, 3, [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)])
    split = replace(
        split, train=replace(split.train, timestamps=torch.tensor([1, 5, 9, 2, 5]).numpy())
    )
    model = cases.fitted(cases.settings("recentpop", share=share), split).model
    assert cases.scores(model).tolist() == [counts] * 2
