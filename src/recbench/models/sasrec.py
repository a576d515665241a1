from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.errors import RecbenchError
from recbench.models.interactions import Interactions
from recbench.models.layers import Dropout
from recbench.models.sequence import SequenceModel


class SASRec(SequenceModel):
    """Kang and McAuley, "Self-attentive sequential recommendation", ICDM 2018.

    Item and position embeddings pass through blocks of causal self-attention and a feed-forward
    layer, each as x + Dropout(f(LayerNorm(x))). The paper's loss is `bce`. `ce` follows Klenitskiy
    and Vasilev, RecSys 2023. Unlike in the authors' code, attention weights have no dropout, and
    positions count from the oldest item that is read.
    """

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        layers: int,
        heads: int,
        dropout: float,
        **shared: Any,
    ) -> None:
        super().__init__(train, dim=dim, **shared)
        if dim % heads:
            raise RecbenchError(f"model.dim={dim} must be a multiple of model.heads={heads}.")
        self.positions = nn.Parameter(torch.randn(self.max_length, dim) * 0.02)
        self.dropout = Dropout(dropout)
        self.blocks = nn.Sequential(*(_Block(dim, heads, dropout) for _ in range(layers)))
        self.norm = nn.LayerNorm(dim)

    def encode(self, items: Tensor) -> Tensor:
        x = self.q(items) * self.q.weight.shape[1] ** 0.5 + self.positions[: items.shape[1]]
        return self.norm(self.blocks(self.dropout(x)))


class _Block(nn.Module):
    def __init__(self, dim: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, Dropout(dropout)
        self.project = nn.Sequential(nn.LayerNorm(dim), _linear(dim, 3 * dim))
        self.join = _linear(dim, dim)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(dim), _linear(dim, dim), nn.ReLU(), Dropout(dropout), _linear(dim, dim)
        )

    def forward(self, x: Tensor) -> Tensor:
        # Each of the three is [B, heads, L, dim / heads].
        q, k, v = self.project(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.dropout(self.join(attended.transpose(1, 2).flatten(2)))
        return x + self.dropout(self.feed_forward(x))


def _linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.02)
    nn.init.zeros_(layer.bias)
    return layer
