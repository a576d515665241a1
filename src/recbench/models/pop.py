from torch import Tensor

from recbench.models.base import ClosedFormModel


class Pop(ClosedFormModel):
    """Every user gets the items with the most train interactions."""

    def solve(self) -> None:
        self.counts = self.interactions.item_counts.float()

    def score(self, users: Tensor) -> Tensor:
        return self.counts.expand(len(users), -1)
