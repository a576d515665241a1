"""Products with the items' features, whose tags stay sparse."""

import torch
from torch import Tensor, nn

from recbench.data.features import ItemFeatures
from recbench.models.kernels.ragged import entries_of
from recbench.models.kernels.sparse import SparseMatrix, bag


class FeatureMatrix(nn.Module):
    """F [items, d]. It follows its model to a device, unsaved."""

    values: Tensor
    norms: Tensor

    def __init__(self, features: ItemFeatures, device: torch.device) -> None:
        super().__init__()
        for name in ("values", "norms"):
            array = torch.as_tensor(getattr(features, name), device=device)
            self.register_buffer(name, array, persistent=False)
        starts, tags = (
            torch.tensor(one, device=device) for one in (features.tag_starts, features.tags)
        )
        self.tags = SparseMatrix(
            torch.repeat_interleave(starts.diff()), tags, (len(starts) - 1, features.n_tags)
        )
        self.n_tags = features.n_tags

    def products(self, items: Tensor) -> Tensor:
        """[n_items, B]: every item's dot product with each of `items`."""
        products, tags = self.values @ self.values[items].T, self.tags
        if self.n_tags:
            columns, places = entries_of(tags.starts, items)
            own = products.new_zeros(self.n_tags, len(items))
            own[tags.columns[places], columns] = 1
            products += bag(tags.starts, tags.columns, None, own)
        return products

    def gram_times(self, columns: Tensor) -> Tensor:
        """F F' `columns`, for [n_items, B]."""
        products, tags = self.values @ (self.values.T @ columns), self.tags
        if self.n_tags:
            sums = bag(tags.t_starts, tags.t_columns, None, columns)
            products += bag(tags.starts, tags.columns, None, sums)
        return products
