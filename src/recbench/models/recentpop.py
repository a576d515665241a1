import math

from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.sparse import count
from recbench.models.settings import NO_TIMES


class RecentPop(ClosedFormModel):
    """Every user gets the items that are most frequent in the newest `share` of the train pairs.

    Pairs as old as the oldest of those count too, so their order does not matter.
    """

    def __init__(self, train: Interactions, *, share: float) -> None:
        super().__init__(train)
        self.share = share

    def solve(self) -> None:
        train = self.interactions
        if (times := train.timestamps) is None:
            raise RecbenchError(NO_TIMES.format(model="recentpop", data="the data"))
        oldest = times.sort().values[-math.ceil(round(self.share * len(times), 6)) or -1]
        self.counts = count(train.items[times >= oldest], train.n_items).float()

    def score_histories(self, histories: Histories) -> Tensor:
        return self.counts.expand(len(histories.users), -1)
