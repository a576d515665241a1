from collections.abc import Iterator

import torch
from torch import Tensor

from recbench.models.bases.item_weights import ItemWeightsModel, Kept, strongest
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.features import FeatureMatrix
from recbench.models.kernels.ragged import transposed


class ContentKNN(ItemWeightsModel):
    """An item's score is the sum of its features' cosines with those of the history's items.

    Each of the history's items counts for its `k` nearest other items, or with None for all.
    """

    def __init__(self, train: Interactions, *, k: int | None = None) -> None:
        super().__init__(train)
        self.k = None if k is None or k >= train.n_items - 1 else k
        self.features = FeatureMatrix(train.features, train.items.device)

    def solve(self) -> None:
        if self.k is not None:
            self.require_room(self.k)
            self.keep(self._nearest(self.k))
            # They were found for each item of a history, and are kept for each candidate.
            self.starts, sources, self.weights = transposed(
                self.starts, self.neighbours, self.weights
            )
            self.neighbours = sources.int()

    def _nearest(self, k: int) -> Iterator[Kept]:
        norms = self.features.norms
        for items in self.strips("finding similar items"):
            cosines = (self.features.products(items) / norms[:, None] / norms[items]).T.contiguous()
            cosines[torch.arange(len(items), device=self.device), items] = -torch.inf
            yield strongest(cosines, k)

    def score_histories(self, histories: Histories) -> Tensor:
        if self.k is not None:
            return super().score_histories(histories)
        return torch.cat([self._by_all(tile) for tile in histories.tiles()])

    def _by_all(self, histories: Histories) -> Tensor:
        norms = self.features.norms[:, None]
        owned = histories.as_columns(len(norms))
        own = self._once(self._has_features) * owned
        return (self.features.gram_times(owned / norms) / norms - own).T

    def _has_features(self) -> Tensor:
        """[n_items, 1]: each one's cosine with itself."""
        return (self.features.values.any(1) | (self.features.tags.starts.diff() > 0))[:, None]
