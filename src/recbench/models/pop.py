from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Histories


class Pop(ClosedFormModel):
    """Every user gets the items with the most train interactions."""

    def solve(self) -> None:
        self.counts = self.interactions.item_counts.float()

    def score_histories(self, histories: Histories) -> Tensor:
        return self.counts.expand(len(histories.users), -1)
