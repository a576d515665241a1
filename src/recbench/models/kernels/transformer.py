"""The block of self-attention that SASRec and BERT4Rec are built from."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.errors import RecbenchError
from recbench.models.kernels.layers import Dropout


class AttentionBlock(nn.Module):
    """Self-attention and a feed-forward layer, each as x + Dropout(f(LayerNorm(x)))."""

    def __init__(
        self, dim: int, heads: int, dropout: float, hidden: int, activation: nn.Module
    ) -> None:
        super().__init__()
        if dim % heads:
            raise RecbenchError(f"model.dim={dim} must be a multiple of model.heads={heads}.")
        self.heads, self.dropout = heads, Dropout(dropout)
        self.project = nn.Sequential(nn.LayerNorm(dim), linear(dim, 3 * dim))
        self.join = linear(dim, dim)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(dim),
            linear(dim, hidden),
            activation,
            Dropout(dropout),
            linear(hidden, dim),
        )

    def forward(self, x: Tensor, visible: Tensor | None = None) -> Tensor:
        """A position attends to the `visible` [B, L] ones, or else to those up to itself."""
        mask = None if visible is None else visible[:, None, None]
        attended = F.scaled_dot_product_attention(*self._split(x), mask, is_causal=mask is None)
        return self._finish(x, attended.transpose(1, 2).flatten(2))

    def at(self, x: Tensor, places: Tensor) -> Tensor:
        """[B, dim]: the causal output at one place of each row, for a fraction of the work."""
        rows = torch.arange(len(x), device=x.device)
        visible = torch.arange(x.shape[1], device=x.device) <= places[:, None]
        q, k, v = self._split(x)
        asked = q[rows, :, places, None]
        attended = F.scaled_dot_product_attention(asked, k, v, visible[:, None, None])
        return self._finish(x[rows, places], attended.flatten(1))

    def _split(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each [B, heads, L, dim / heads]."""
        q, k, v = self.project(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        return q, k, v

    def _finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self.dropout(self.join(attended))
        return x + self.dropout(self.feed_forward(x))


def linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.02)
    nn.init.zeros_(layer.bias)
    return layer
