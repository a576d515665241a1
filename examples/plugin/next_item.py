"""A sequential plug-in. From the repository's root:

python -m recbench -m --config-dir examples/plugin split=to_ls model=next_item,gru4rec
"""

from typing import Any

import torch
from torch import Tensor

from recbench.models import Interactions, ItemTable, SequenceModel


class NextItem(SequenceModel):
    """The last item's vector, plus the mean of those so far."""

    def __init__(self, train: Interactions, *, dim: int, **shared: Any) -> None:
        super().__init__(train, dim=dim, **shared)  # takes max_length, loss, lr and batch_size
        self.last, self.taste = ItemTable(train, dim, std=0.1), ItemTable(train, dim, std=0.1)

    def encode(self, items: Tensor) -> Tensor:
        """[B, L, dim] for items [B, L]. No position may look at those after it."""
        counts = torch.arange(1, items.shape[1] + 1, device=items.device)[:, None]
        return self.last(items) + self.taste(items).cumsum(1) / counts
