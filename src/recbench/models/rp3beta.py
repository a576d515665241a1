from torch import Tensor

from recbench.models.bases.neighbours import NeighbourModel
from recbench.models.interactions import Interactions


class RP3Beta(NeighbourModel):
    """Paudel and others, "Updatable, accurate, diverse, and scalable recommendations for
    interactive applications", TiiS 2016.

    w_ij = sum over common users v of (1 / (n_j n_v))^alpha, / n_i^beta: a walk from j to i,
    discounted by i's popularity. Unlike the paper, it keeps k neighbours per item.
    """

    def __init__(self, train: Interactions, *, k: int, alpha: float, beta: float) -> None:
        super().__init__(train, k=k, power=alpha)
        items = train.item_counts.clamp(min=1).float()
        self.leaving, self.discount = items**-alpha, items**-beta

    def similarity(self, common: Tensor, j: Tensor, i: Tensor) -> Tensor:
        return common.mul_(self.leaving[j]).mul_(self.discount[i])
