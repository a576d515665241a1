from typing import Any

import torch
from torch import Tensor, nn

from recbench.models.bases.masked import MaskedSequenceModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.layers import Dropout
from recbench.models.kernels.transformer import AttentionBlock
from recbench.models.tables import take


class BERT4Rec(MaskedSequenceModel):
    """Sun and others, "BERT4Rec: sequential recommendation with bidirectional encoder
    representations from transformer", CIKM 2019.

    Item and position embeddings pass through blocks of self-attention in both directions, and
    positions count back from the newest item. Unlike in the paper, each layer is normalised before
    it and not after, and the output meets the items' embeddings with no projection or bias.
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
        self.first_norm, self.dropout = nn.LayerNorm(dim), Dropout(dropout)
        self.blocks = nn.ModuleList(
            AttentionBlock(dim, heads, dropout, 4 * dim, nn.GELU()) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(dim)
        # A mask knows nothing but by attention, so small weights there stall the first epochs.
        for name, weight in self.blocks.named_parameters():
            if name.endswith(("project.1.weight", "join.weight")):
                nn.init.xavier_normal_(weight)

    def encode(self, items: Tensor, lengths: Tensor) -> Tensor:
        from_end = lengths[:, None] - 1 - torch.arange(items.shape[1], device=items.device)
        x = self.q(items) + take(self.positions, from_end.clamp(min=0))
        x = self.dropout(self.first_norm(x))
        for block in self.blocks:
            x = block(x, from_end >= 0)
        return self.norm(x)
