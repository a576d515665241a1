"""The base of models that describe a user by the sum of the items in their history."""

from typing import Any

import torch
from torch import Tensor, nn

from recbench.models.bases.pairwise import PairwiseModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.sparse import pair_dots
from recbench.models.tables import ItemTable, only, take


class HistoryModel(PairwiseModel):
    """Biases, target vectors q and history vectors y, with a penalty on the whole tables.

    A history's vectors are shared by so many pairs that a penalty per batch would fall almost
    wholly on popular items. So the penalty is reg x the sum of the squares in all tables.
    """

    def __init__(self, train: Interactions, *, dim: int, **training: Any) -> None:
        super().__init__(train, **training)
        self.q, self.y = ItemTable(train, dim), ItemTable(train, dim)
        self.user_bias = nn.Parameter(torch.zeros(train.n_users))
        self.item_bias = nn.Parameter(torch.zeros(train.n_items))

    def penalty(self, users: Tensor, items: Tensor) -> Tensor:
        return self._all_squares()

    def pair_biases(self, users: Tensor, items: Tensor) -> Tensor:
        return take(self.user_bias, users) + take(self.item_bias, items)

    def add_biases(self, scores: Tensor, users: Tensor, among: Tensor | None = None) -> Tensor:
        """For scores [users, among], in place. A new user has no bias."""
        own = self.user_bias[users] * (users >= 0)
        return scores.add_(only(self.item_bias, among)).add_(own[:, None])

    def pair_similarity(self, users: Tensor, items: Tensor, power: float) -> Tensor:
        """q_i . (sum of y_j over H(u) without i) / count^power, for a training batch."""
        q, y = self.q.weight, self.y.weight
        positive, negative = pair_dots(self.interactions.matrix @ y, users, q, items)
        others = take(self.interactions.user_counts, users).to(q.dtype) - 1
        own_term = take((q * y).sum(1), items[0])
        positive = (positive - own_term) * (others > 0) / others.clamp(min=1) ** power
        return torch.stack([positive, negative / (others + 1) ** power])

    def profiles(self, histories: Histories, power: float) -> Tensor:
        """(sum of y_j over H(u)) / count^power."""
        counts = histories.starts.diff()[:, None].clamp(min=1).to(self.y.weight.dtype)
        return histories.times([self.y.weight]) / counts**power
