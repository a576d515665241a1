from typing import Any

import torch
from torch import Tensor, nn

from recbench.models.bases.history import HistoryModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.sparse import pair_dots
from recbench.models.tables import UserTable, only


class SVDPlusPlus(HistoryModel):
    """Koren, "Factorization meets the neighborhood", KDD 2008.

    score = mu + b_u + b_i + q_i . (p_u + (sum of y_j over H(u) without i) / sqrt(count)).
    The paper predicts ratings, and keeps i in the history; here that would leak the label.
    """

    replayable = True

    def __init__(self, train: Interactions, *, dim: int, **training: Any) -> None:
        super().__init__(train, dim=dim, **training)
        self.p = UserTable(train, dim)
        self.mu = nn.Parameter(torch.zeros(()))

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        explicit = pair_dots(self.p.weight, users, self.q.weight, items)
        implicit = self.pair_similarity(users, items, 0.5)
        return self.mu + self.pair_biases(users, items) + explicit + implicit

    def score(self, users: Tensor, among: Tensor | None = None) -> Tensor:
        vectors = self.p(users) + self.profiles(self.interactions.histories(users), 0.5)
        return self.add_biases(
            torch.addmm(self.mu, vectors, only(self.q.weight, among).T), users, among
        )
