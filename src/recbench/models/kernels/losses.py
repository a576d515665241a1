"""The objectives that several models share. Each is a mean over its batch.

A padded batch brings `shares` [N] of that mean, which are 0 for its padding.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from recbench.models.kernels import backend
from recbench.models.kernels.memory import tile_rows
from recbench.models.tables import take

NEGATIVES = 256  # of a sampled softmax, unless model.negatives is set
_FEWEST_ROWS = 128  # of a tile of logits. With fewer, reading the items' table sets the time


def bpr(scores: Tensor) -> Tensor:
    positive, negative = scores
    return F.softplus(negative - positive).mean()


def bce(scores: Tensor, shares: Tensor | None = None) -> Tensor:
    positive, negative = scores
    losses = F.softplus(torch.cat([-positive, negative]))
    return losses.mean() if shares is None else (losses.view(2, -1) * shares).sum() / 2


def sampled_softmax(
    queries: Tensor, table: Tensor, targets: Tensor, negatives: int, shares: Tensor | None = None
) -> Tensor:
    """Each of `targets` [N] against uniform draws from the catalogue, which the batch shares.

    A draw does not count against the query whose target it is.
    """
    drawn = torch.randint(len(table), (negatives,), device=table.device)
    own = (queries * take(table, targets)).sum(1, keepdim=True)
    others = (queries @ take(table, drawn).T).masked_fill(drawn == targets[:, None], -torch.inf)
    chances = torch.cat([own, others], dim=1).log_softmax(1)[:, 0]
    return -(chances.mean() if shares is None else (chances * shares).sum())


def catalogue_cross_entropy(
    queries: Tensor, table: Tensor, targets: Tensor, shares: Tensor | None = None
) -> Tensor:
    """`cross_entropy(queries @ table.T, targets)`, without holding all the logits at once."""
    with backend.full_precision(table.device):
        return _TiledCrossEntropy.apply(queries.to(table.dtype), table, targets, shares)


class _TiledCrossEntropy(torch.autograd.Function):
    """Takes the gradient of each tile while its logits are at hand, and then lets them go."""

    @staticmethod
    def forward(
        ctx: Any, queries: Tensor, table: Tensor, targets: Tensor, shares: Tensor | None
    ) -> Tensor:
        step = max(_FEWEST_ROWS, tile_rows(len(table), table.device))
        total, by_query, by_item = table.new_zeros(()), [], torch.zeros_like(table)
        ctx.count = len(queries) if shares is None else 1
        weights = queries.new_ones(len(queries)) if shares is None else shares
        tiles = (part.split(step) for part in (queries, targets[:, None], weights[:, None]))
        for tile, wanted, weight in zip(*tiles, strict=True):
            logits = tile @ table.T
            logits.sub_(logits.amax(1, keepdim=True))
            own = logits.gather(1, wanted)
            sums = logits.exp_().sum(1, keepdim=True)
            total += (sums.log() - own).mul_(weight).sum()
            errors = logits.scatter_add_(1, wanted, -sums)  # (softmax - one-hot) x sums
            by_query.append((errors @ table).div_(sums).mul_(weight))
            by_item.addmm_(errors.T, (tile / sums).mul_(weight))
        ctx.save_for_backward(torch.cat(by_query), by_item)
        return total / ctx.count

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None, None]:
        by_query, by_item = ctx.saved_tensors
        return by_query * (grad / ctx.count), by_item * (grad / ctx.count), None, None
