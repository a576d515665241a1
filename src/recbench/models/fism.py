from typing import Any

from torch import Tensor

from recbench.models.bases.history import HistoryModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.tables import only


class FISM(HistoryModel):
    """Kabbur, Ning and Karypis, "FISM: factored item similarity models", KDD 2013.

    score = b_u + b_i + q_i . (sum of y_j over H(u) without i) / count^alpha. It learns by a
    logistic loss, where the paper uses squared error.
    """

    replayable = True

    def __init__(self, train: Interactions, *, alpha: float, **shared: Any) -> None:
        super().__init__(train, **shared)
        self.alpha = alpha

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        return self.pair_biases(users, items) + self.pair_similarity(users, items, self.alpha)

    def score(self, users: Tensor, among: Tensor | None = None) -> Tensor:
        return self._scores(self.interactions.histories(users), among)

    def score_histories(self, histories: Histories) -> Tensor:
        return self._scores(histories, None)

    def _scores(self, histories: Histories, among: Tensor | None) -> Tensor:
        similarity = self.profiles(histories, self.alpha) @ only(self.q.weight, among).T
        return self.add_biases(similarity, histories.users, among)
