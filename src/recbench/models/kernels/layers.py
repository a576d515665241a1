"""Faster forms of torch's dropout and normalisation, which otherwise set a CPU's time."""

from typing import Any

import torch
from torch import Tensor


def kept(like: Tensor, dropout: float) -> Tensor:
    """A 0/1 mask, from 16 random bits an entry: a quarter of the draws of `bernoulli_`."""
    bits = like.new_empty(like.numel() // 4 + 1, dtype=torch.long).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: like.numel()].view(like.shape).float()
    return draws.ge_((dropout - 0.5) * 2**16).to(like.dtype)


class Dropout(torch.nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.p):
            return values
        return values * kept(values, self.p).div_(1 - self.p)


def unit_rows(rows: Tensor) -> Tensor:
    """`F.normalize`, with a gradient in three passes over the rows where autograd makes nine."""
    return _UnitRows.apply(rows)


class _UnitRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor) -> Tensor:
        scale = rows.norm(dim=1, keepdim=True).clamp_(min=1e-12).reciprocal_()
        unit = rows * scale
        ctx.save_for_backward(unit, scale)
        return unit

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        unit, scale = ctx.saved_tensors
        along = (grad * unit).sum(1, keepdim=True)
        return torch.addcmul(grad, unit, along, value=-1).mul_(scale)
