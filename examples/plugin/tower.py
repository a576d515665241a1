"""A plug-in that trains on item features, such as text embeddings. From the repository's root:

recbench -m --config-dir examples/plugin data=ml100k split=cold_items model=tower,contentknn
"""

from typing import Any

from torch import Tensor, nn

from recbench.models import FactorModel, Interactions, UserTable


class Tower(FactorModel):
    """A user has a vector of their own. An item's is made from its features, so it may be new."""

    def __init__(self, train: Interactions, *, dim: int, **training: Any) -> None:
        super().__init__(train, **training)
        self.p = UserTable(train, dim, std=0.1)
        self.project = nn.Linear(train.item_features.shape[1], dim, bias=False)

    def factors(self) -> tuple[Tensor, Tensor]:
        features = nn.functional.normalize(self.interactions.item_features)
        return self.p.weight, self.project(features)
