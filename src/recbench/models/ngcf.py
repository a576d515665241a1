from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.backend import full_precision
from recbench.models.graph import GraphModel
from recbench.models.interactions import Interactions


class NGCF(GraphModel):
    """Wang and others, "Neural graph collaborative filtering", SIGIR 2019.

    A layer is E' = LeakyReLU(W1 (L + I) E + W2 (L E * E) + b), then message dropout and L2
    normalisation. The final embeddings join all layers' outputs. There is no node dropout.
    """

    replayable = True

    def __init__(
        self, train: Interactions, *, dim: int, layers: int, dropout: float, **training: Any
    ) -> None:
        super().__init__(train, dim=dim, std=0.04, **training)
        self.dropout = dropout
        self.w1 = nn.Parameter(torch.randn(layers, dim, dim) / dim**0.5)
        self.w2 = nn.Parameter(torch.randn(layers, dim, dim) / dim**0.5)
        self.bias = nn.Parameter(torch.zeros(layers, dim))

    def encode(self, nodes: Tensor) -> Tensor:
        outputs = [nodes]
        for w1, w2, bias in zip(self.w1, self.w2, self.bias, strict=True):
            neighbours = self.propagation(nodes)
            with full_precision(nodes.device):
                nodes = torch.addmm(bias, neighbours + nodes, w1).addmm_(neighbours * nodes, w2)
            nodes = F.leaky_relu_(nodes, 0.2)
            if self.training and self.dropout:
                # No rescaling: the normalisation would undo it.
                nodes = nodes * _kept(nodes, self.dropout)
            nodes = _UnitRows.apply(nodes)
            outputs.append(nodes)
        return torch.cat(outputs, dim=1)


def _kept(like: Tensor, dropout: float) -> Tensor:
    """A 0/1 mask, from 16 random bits an entry: a quarter of the draws of `bernoulli_`."""
    bits = like.new_empty(like.numel() // 4 + 1, dtype=torch.long).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: like.numel()].view_as(like).to(like.dtype)
    return draws.ge_((dropout - 0.5) * 2**16)


class _UnitRows(torch.autograd.Function):
    """`F.normalize`, with a gradient in three passes over the rows where autograd makes nine."""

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
