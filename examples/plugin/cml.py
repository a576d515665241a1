"""A plug-in model. From the repository's root:

python -m recbench -m --config-dir examples/plugin model=cml,bprmf,pop
"""

from typing import Any

import torch
from torch import Tensor

from recbench.models import Interactions, ItemTable, PairwiseModel, UserTable


class CML(PairwiseModel):
    """Users and items are points in one space, and the nearest items score highest."""

    def __init__(self, train: Interactions, *, dim: int, **training: Any) -> None:
        super().__init__(train, **training)  # takes lr, batch_size, reg and loss
        self.p = UserTable(train, dim)
        self.q = ItemTable(train, dim)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        """Logits [K, B], for users [B] and items [K, B]. This is all that a model needs."""
        return -(self.p(users) - self.q(items)).square().sum(-1)

    def score(self, users: Tensor) -> Tensor:
        """Optional: the same logits for the whole catalogue, [users, items], but faster."""
        return -torch.cdist(self.p(users), self.q.weight).square()
