from typing import Any

from torch import Tensor

from recbench.models.graph import GraphModel
from recbench.models.interactions import Interactions


class LightGCN(GraphModel):
    """He and others, "LightGCN: simplifying and powering graph convolution network for
    recommendation", SIGIR 2020.

    The final embeddings are the mean of E, L E, ..., L^layers E.
    """

    replayable = True

    def __init__(self, train: Interactions, *, layers: int, **shared: Any) -> None:
        super().__init__(train, **shared)
        self.layers = layers

    def encode(self, nodes: Tensor) -> Tensor:
        total = nodes
        for _ in range(self.layers):
            nodes = self.propagation(nodes)
            total = total + nodes
        return total / (self.layers + 1)
