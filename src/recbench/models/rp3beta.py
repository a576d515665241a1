from collections.abc import Iterator

from torch import Tensor

from recbench.models.interactions import Interactions
from recbench.models.neighbours import NeighbourModel


class RP3Beta(NeighbourModel):
    """Paudel and others, "Updatable, accurate, diverse, and scalable recommendations for
    interactive applications", TiiS 2016.

    w_ij = sum over common users v of (1 / (n_j n_v))^alpha, / n_i^beta: a walk from j to i,
    discounted by i's popularity. Unlike the paper, it keeps k neighbours per item.
    """

    def __init__(self, train: Interactions, *, k: int, alpha: float, beta: float) -> None:
        super().__init__(train, k=k)
        self.alpha, self.beta = alpha, beta

    def similarities(self) -> Iterator[tuple[slice, Tensor]]:
        train = self.interactions
        users, items = (n.clamp(min=1).float() for n in (train.user_counts, train.item_counts))
        leaving, discount = items[:, None] ** -self.alpha, items**-self.beta
        for strip, walks in train.cooccurrences(users**-self.alpha):
            yield strip, walks.mul_(leaving).mul_(discount[strip])
