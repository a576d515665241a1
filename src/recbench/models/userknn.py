import torch
from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.bases.item_weights import strongest
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.sparse import bag


class UserKNN(ClosedFormModel):
    """Sarwar and others, "Analysis of recommendation algorithms for e-commerce", EC 2000.

    score = the sum of the cosines of those who have the item, among the user's `k` nearest other
    train users. The paper counts them equally.
    """

    def __init__(self, train: Interactions, *, k: int) -> None:
        super().__init__(train)
        self.k = k

    def solve(self) -> None:
        self.norms = self.interactions.user_counts.clamp(min=1).sqrt()

    def score_histories(self, histories: Histories) -> Tensor:
        return torch.cat([self._scores(tile) for tile in histories.tiles()])

    def _scores(self, histories: Histories) -> Tensor:
        x, n, users = self.interactions.matrix, self.interactions.n_items, histories.users
        common = bag(x.starts, x.columns, None, histories.as_columns(n)).T
        cosines = (
            common / self.norms / histories.starts.diff().clamp(min=1).sqrt()[:, None]
        ).contiguous()
        (known,) = (users >= 0).nonzero(as_tuple=True)
        cosines[known, users[known]] = 0
        sizes, neighbours, weights = strongest(cosines, self.k)
        nearest = weights.new_zeros(len(self.norms), len(users))
        nearest[neighbours.long(), torch.repeat_interleave(sizes)] = weights
        return bag(x.t_starts, x.t_columns, None, nearest).T
