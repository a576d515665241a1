from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.bases.rowwise import RowwiseModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.sparse import pair_dots
from recbench.models.tables import ItemTable, UserTable, only


class ENMF(RowwiseModel):
    """Chen and others, "Efficient neural matrix factorization without sampling for
    recommendation", TOIS 2020.

    score = h . (p_u * q_i), fitted to 1 on train pairs and, with `negative_weight`, to 0 on all
    others. The sum over all items comes from Gram matrices. This is the user-batched ENMF-U,
    with one weight for all negatives, and Adam in place of Adagrad.
    """

    own_loss = "weighted squares"
    replayable = True

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        negative_weight: float,
        dropout: float,
        **training: Any,
    ) -> None:
        super().__init__(train, **training)
        self.negative_weight, self.dropout = negative_weight, dropout
        self.p, self.q = UserTable(train, dim), ItemTable(train, dim)
        self.h = nn.Parameter(torch.full((dim,), 0.1))

    def row_loss(self, batch: Histories) -> Tensor:
        p, q = F.dropout(self.p(batch.users), self.dropout, self.training) * self.h, self.q.weight
        all_squares = ((p.T @ p) * (q.T @ q)).sum()
        positive = pair_dots(p, batch.rows, q, batch.items)
        observed = batch.total((positive - 1).square())
        observed = observed - self.negative_weight * batch.total(positive.square())
        return (observed + self.negative_weight * all_squares) / len(p)

    def score(self, users: Tensor, among: Tensor | None = None) -> Tensor:
        return (self.p(users) * self.h) @ only(self.q.weight, among).T
