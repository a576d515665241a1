from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.bases.rowwise import RowwiseModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.tables import ItemTable, UserTable


class CDAE(RowwiseModel):
    """Wu and others, "Collaborative denoising auto-encoders for top-N recommender systems",
    WSDM 2016.

    hidden = sigmoid(W x + v_u + b) for the corrupted row x, and the logits are W' hidden + b'.
    The loss is BCE on the whole row, where the paper samples its zeros, plus reg / 2 times the
    sum of the squares in W, W' and V.
    """

    own_loss = "row bce"
    replayable = True

    def __init__(
        self, train: Interactions, *, dim: int, dropout: float, reg: float, **training: Any
    ) -> None:
        super().__init__(train, **training)
        self.dropout, self.reg = dropout, reg
        self.encoder, self.decoder = ItemTable(train, dim), ItemTable(train, dim)
        self.v = UserTable(train, dim)
        self.hidden_bias = nn.Parameter(torch.zeros(dim))
        # Starting at each item's base rate keeps the hidden units from saturating to supply it.
        self.item_bias = nn.Parameter(((train.item_counts + 0.5) / (train.n_users + 1)).logit())

    def forward(self, batch: Histories) -> Tensor:
        kept = F.dropout(self.item_bias.new_ones(len(batch.items)), self.dropout, self.training)
        hidden = batch.sum(self.encoder.weight, kept) + self.v(batch.users) + self.hidden_bias
        return (hidden.sigmoid() @ self.decoder.weight.T).add_(self.item_bias)

    def row_loss(self, batch: Histories) -> Tensor:
        logits = self(batch)
        loss = (F.softplus(logits).sum() - batch.total(batch.pick(logits))) / len(logits)
        squares = self.encoder.squares() + self.decoder.squares() + self.v.squares()
        return loss + self.reg / 2 * squares

    def score(self, users: Tensor) -> Tensor:
        return self(self.interactions.histories(users))
