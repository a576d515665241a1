"""The base of models that filter a history through the spectrum of the train matrix."""

import math
from functools import partial

import torch
from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.eigen import leading_eigenvectors
from recbench.models.kernels.memory import require_memory
from recbench.models.kernels.sparse import bag, panel_width
from recbench.models.sharing import shared

# Vectors are found in multiples of this, so a search shares them and gives a single run's bits.
_AT_ONCE = 256


class SpectralModel(ClosedFormModel):
    """R is the train matrix normalised by both degrees, and D holds the items' degrees.

    `vectors` are the first `dim` right singular vectors of R. R'R is applied as two sparse
    products, and never formed.
    """

    def __init__(self, train: Interactions, *, dim: int) -> None:
        super().__init__(train)
        self.dim = dim

    def solve(self) -> None:
        n, count = self.interactions.n_items, _AT_ONCE * math.ceil(self.dim / _AT_ONCE)
        needed = 4 * 10 * n * min(n, count)
        require_memory(
            needed, self.device, f"finding {self.dim:,} singular vectors", "Lower model.dim."
        )
        find = partial(leading_eigenvectors, self._gram_times, n, count, self.device)
        self.vectors = shared(("singular vectors", count), find)[:, : self.dim].clone()

    def _roots(self) -> Tensor:
        """[n_items, 1]: D^1/2. An item with no user has no entry in R to be scaled."""
        return self.interactions.item_counts.clamp(min=1).sqrt()[:, None]

    def _gram_times(self, columns: Tensor) -> Tensor:
        """R'R `columns`, for [n_items, any width]."""
        train, x, roots = self.interactions, self.interactions.matrix, self._roots()
        degrees = train.user_counts.clamp(min=1)[:, None]
        strips = []
        for strip in columns.split(panel_width(columns.shape[1], columns.device), dim=1):
            by_user = bag(x.starts, x.columns, None, strip / roots).div_(degrees)
            strips.append(bag(x.t_starts, x.t_columns, None, by_user).div_(roots))
        return torch.cat(strips, dim=1)
