"""A batch laid out user by user, in padded blocks of users whose histories are about as long."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from recbench.models.interactions import Interactions
from recbench.models.kernels.sparse import stable_order, starts_of

_SPREAD = 1.2  # a block's longest history over its shortest, at most
_RUN = 64  # pairs of one user that stay together; a whole long history would cost its square


class Block(NamedTuple):
    targets: Tensor  # [users, T] items to score
    history: Tensor  # [users, J] train items
    real: Tensor  # [users, J] false for padding

    def counted(self) -> Tensor:
        """[users, J, T]: false for padding, and where the train item is the target."""
        return self.real[:, :, None] & (self.history[:, :, None] != self.targets[:, None])

    def pairs(self, dim: int) -> int:
        """Its size in (history item, target) pairs. A history item also costs `dim` of its own."""
        return self.history.numel() * (self.targets.shape[1] + dim)

    def cut(self, most_pairs: int, dim: int) -> Iterator[list["Block"]]:
        """For a few users at a time, pieces that together cover their histories."""
        items = max(1, most_pairs // (self.targets.shape[1] + dim))
        users = max(1, items // self.history.shape[1])
        for targets, history, real in zip(*(part.split(users) for part in self), strict=True):
            pieces = zip(history.split(items, 1), real.split(items, 1), strict=True)
            yield [Block(targets, *piece) for piece in pieces]


class Blocks(NamedTuple):
    blocks: list[Block]
    places: Tensor  # [S] each sample's place among all blocks' targets, end to end


class InPieces(torch.autograd.Function):
    """The sum of `sums([piece])` over the pieces, each computed again for the gradient.

    A checkpoint for each would leave small tensors between the large ones, and on a long history
    the heap would grow by gigabytes.
    """

    @staticmethod
    def forward(
        ctx: Any, sums: Callable[[list[Block]], Tensor], pieces: list[Block], *weights: Tensor
    ) -> Tensor:
        ctx.sums, ctx.pieces, ctx.weights = sums, pieces, weights
        total = sums(pieces[:1])
        for piece in pieces[1:]:
            total += sums([piece])
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        totals = [torch.zeros_like(weight) for weight in ctx.weights]
        for piece in ctx.pieces:
            with torch.enable_grad():
                found = torch.autograd.grad(ctx.sums([piece]), ctx.weights, grad)
            for total, part in zip(totals, found, strict=True):
                total += part
        return None, None, *totals


def order_by_user(users: Tensor) -> Tensor:
    """A shuffle of the sorted `users` that keeps runs of each user's pairs together."""
    places = torch.arange(len(users), device=users.device) - torch.searchsorted(users, users)
    opens_run = places % _RUN == 0
    shuffled = torch.randperm(int(opens_run.sum()), device=users.device)
    return stable_order(shuffled[opens_run.cumsum(0) - 1])


def lay_out(train: Interactions, users: Tensor, items: Tensor) -> Blocks:
    """Blocks for the samples (users [S], items [S]). It waits on the host."""
    distinct, owners, counts = users.unique(return_inverse=True, return_counts=True)
    by_user, firsts = stable_order(owners), starts_of(counts)
    lengths = train.user_counts[distinct]
    bands = (lengths.log1p() / math.log(_SPREAD)).long()
    blocks, places, offset = [], torch.empty_like(users), 0
    for band in bands.unique():
        (members,) = (bands == band).nonzero(as_tuple=True)
        slots, filled = _padded(firsts[members], counts[members])
        samples = by_user[slots]
        places[samples[filled]] = offset + filled.flatten().nonzero()[:, 0]
        offset += filled.numel()
        slots, real = _padded(train.matrix.starts[distinct[members]], lengths[members])
        blocks.append(Block(items[samples], train.items[slots], real))
    return Blocks(blocks, places)


def _padded(starts: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """A row of indices for each range, filled up with zeros, and which of them are real."""
    steps = torch.arange(max(1, int(lengths.max())), device=starts.device)
    real = steps < lengths[:, None]
    return (starts[:, None] + steps) * real, real
