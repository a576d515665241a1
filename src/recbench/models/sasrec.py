from typing import Any

import torch
from torch import Tensor, nn

from recbench.models.bases.sequence import SequenceModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.layers import Dropout
from recbench.models.kernels.transformer import AttentionBlock


class SASRec(SequenceModel):
    """Kang and McAuley, "Self-attentive sequential recommendation", ICDM 2018.

    Item and position embeddings pass through blocks of causal self-attention and a feed-forward
    layer, each as x + Dropout(f(LayerNorm(x))). The paper's loss is `bce`. `ce` follows Klenitskiy
    and Vasilev, RecSys 2023. Unlike in the authors' code, attention weights have no dropout, and
    positions count from the oldest item that is read.
    """

    replayable = True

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
        self.positions = nn.Parameter(torch.randn(self.max_length, dim) * 0.02)
        self.dropout = Dropout(dropout)
        self.blocks = nn.Sequential(
            *(AttentionBlock(dim, heads, dropout, dim, nn.ReLU()) for _ in range(layers))
        )
        self.norm = nn.LayerNorm(dim)

    def encode(self, items: Tensor) -> Tensor:
        return self.norm(self.blocks(self._embed(items)))

    def encode_at(self, items: Tensor, rows: Tensor, places: Tensor) -> Tensor:
        if len(rows) > len(items) or type(self).encode is not SASRec.encode:
            return super().encode_at(items, rows, places)
        *earlier, last = self.blocks
        assert isinstance(last, AttentionBlock)
        return self.norm(last.at(nn.Sequential(*earlier)(self._embed(items)), places))

    def _embed(self, items: Tensor) -> Tensor:
        x = self.q(items) * self.q.weight.shape[1] ** 0.5 + self.positions[: items.shape[1]]
        return self.dropout(x)
