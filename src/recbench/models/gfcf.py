from torch import Tensor

from recbench.models.bases.spectral import SpectralModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.sparse import bag


class GFCF(SpectralModel):
    """Shen and others, "How powerful is graph convolution for recommendation?", CIKM 2021.

    score = r_u (R'R + weight D^-1/2 V V' D^1/2). R is the train matrix normalised by both degrees,
    D holds the items' degrees, and V the first `dim` right singular vectors of R.
    """

    def __init__(self, train: Interactions, *, dim: int, weight: float) -> None:
        super().__init__(train, dim=dim)
        self.weight = weight

    def score_histories(self, histories: Histories) -> Tensor:
        roots = self._roots()
        rows = histories.as_columns(len(roots))
        weights = roots.flatten().reciprocal()[histories.items]
        smooth = bag(histories.starts, histories.items, weights, self.vectors) @ self.vectors.T
        return smooth.mul_(self.weight * roots.T).add_(self._gram_times(rows).T)
