import numpy as np
import torch
from torch import Tensor

from recbench.models.bases.spectral import SpectralModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.sparse import bag


class ChebyCF(SpectralModel):
    """Kim and others, "Graph spectral filtering with Chebyshev interpolation for recommendation",
    SIGIR 2025.

    score = D^beta (p(I - 2 R'R) + alpha V V') D^-beta r_u, with R, D and V as in GF-CF. The
    polynomial p has the degree `order`, and follows 1/2 - sign(x) |x|^flatness / 2. As in the
    authors' code, its value at the j-th Chebyshev node is that function's at the j-th extremum.
    """

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        order: int,
        flatness: float,
        alpha: float,
        beta: float,
    ) -> None:
        super().__init__(train, dim=dim)
        self.alpha, self.beta = alpha, beta
        places = np.arange(order + 1)
        x = -np.cos(places * np.pi / order).round(12)
        nodes = -np.cos((places + 0.5) * np.pi / (order + 1))
        values = (1 - np.sign(x) * np.abs(x) ** flatness) / 2
        self.coefficients = np.polynomial.chebyshev.chebfit(nodes, values, order).tolist()

    def score_histories(self, histories: Histories) -> Tensor:
        return torch.cat([self._filtered(tile) for tile in histories.tiles()])

    def _filtered(self, histories: Histories) -> Tensor:
        scale = self._roots() ** (2 * self.beta)
        previous = histories.as_columns(len(scale)).div_(scale)
        sums = bag(histories.starts, histories.items, 1 / scale[histories.items, 0], self.vectors)
        total = torch.addmm(
            previous, self.vectors, sums.T, beta=self.coefficients[0], alpha=self.alpha
        )
        current = previous.sub(self._gram_times(previous), alpha=2)
        for degree, coefficient in enumerate(self.coefficients[1:], 1):
            if degree > 1:
                following = self._gram_times(current).mul_(-4).add_(current, alpha=2).sub_(previous)
                previous, current = current, following
            total.add_(current, alpha=coefficient)
        return total.mul_(scale).T
