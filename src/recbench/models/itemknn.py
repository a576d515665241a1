from torch import Tensor

from recbench.models.bases.neighbours import NeighbourModel
from recbench.models.interactions import Interactions


class ItemKNN(NeighbourModel):
    """Deshpande and Karypis, "Item-based top-N recommendation algorithms", TOIS 2004.

    w_ij = common users / (sqrt(n_i n_j) + shrink). Unlike the paper, the weights are shrunk
    and are not normalised.
    """

    def __init__(self, train: Interactions, *, k: int, shrink: float) -> None:
        super().__init__(train, k=k)
        self.shrink = shrink
        self.norms = train.item_counts.clamp(min=1).sqrt()

    def similarity(self, common: Tensor, j: Tensor, i: Tensor) -> Tensor:
        return common.div_((self.norms[j] * self.norms[i]).add_(self.shrink))
