"""A batch of NAIS, with the layout that its step would otherwise wait on the host for."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from recbench.models.kernels.blocks import Blocks
from recbench.models.kernels.sparse import stable_order


class ByTarget(NamedTuple):
    """Laid out by target item."""

    targets: Tensor  # the distinct items, and perhaps padding
    places: Tensor  # [S] each sample's place in `targets`


class Pairs(NamedTuple):
    """Each sample beside each item of its user's history, in one flat list."""

    size: int  # of that list, with padding


class Samples(NamedTuple):
    users: Tensor  # [S]
    items: Tensor  # [S]
    signs: Tensor  # [S] 1 for a positive, -1 for a negative
    layout: Blocks | ByTarget | Pairs


def order_by_target(items: Tensor, n_items: int, n_batches: int) -> Tensor:
    """A shuffle of the columns of `items` that leaves few distinct targets in each batch."""
    device = items.device
    order = torch.randperm(items.shape[1], device=device)
    groups = n_items if len(items) == 1 else math.isqrt(n_batches)
    group = (torch.randperm(n_items, device=device) % groups)[items[:, order]]
    if len(items) == 2:
        shuffled = torch.randperm(groups * groups, device=device)
        group = shuffled[group[:1] * groups + group[1:]]
    return order[stable_order(group[0])]
