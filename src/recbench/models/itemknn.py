from collections.abc import Iterator

import torch
from torch import Tensor

from recbench.models.interactions import Interactions
from recbench.models.neighbours import NeighbourModel


class ItemKNN(NeighbourModel):
    """Deshpande and Karypis, "Item-based top-N recommendation algorithms", TOIS 2004.

    w_ij = common users / (sqrt(n_i n_j) + shrink). Unlike the paper, the weights are shrunk
    and are not normalised.
    """

    def __init__(self, train: Interactions, *, k: int, shrink: float) -> None:
        super().__init__(train, k=k)
        self.shrink = shrink

    def similarities(self) -> Iterator[tuple[slice, Tensor]]:
        train = self.interactions
        norms = train.item_counts.clamp(min=1).sqrt()
        for strip, common in train.cooccurrences(torch.ones(train.n_users, device=self.device)):
            yield strip, common.div_(torch.outer(norms, norms[strip]).add_(self.shrink))
