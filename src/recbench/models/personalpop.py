from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.bases.in_order import ReadsOrder
from recbench.models.interactions import Histories


class PersonalPop(ReadsOrder, ClosedFormModel):
    """A user's own most frequent items, and then the popular ones.

    It is GP-TopFreq of Li and others, "A next basket recommendation reality check", TOIS 2023.
    Unless repeats are kept, a history's items are no candidates, and it is Pop.
    """

    def solve(self) -> None:
        # Whole numbers, since float32 would round a small share of popularity away.
        self.levels = self.interactions.item_counts.unique(return_inverse=True)[1].float()

    def score_histories(self, histories: Histories) -> Tensor:
        scores = self.levels.repeat(len(histories.users), 1)
        gains = histories.counts * (self.levels.max() + 1)
        return scores.index_put_((histories.rows, histories.items), gains, accumulate=True)
