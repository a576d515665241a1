from typing import Any

from torch import Tensor

from recbench.models.bases.graph import GraphModel
from recbench.models.interactions import Interactions


class LightGCN(GraphModel):
    """He and others, "LightGCN: simplifying and powering graph convolution network for
    recommendation", SIGIR 2020.

    The final embeddings are the mean of E, L E, ..., L^layers E. An epoch has every train pair
    once. With `draw=users` it has as many random pairs, each found by first drawing a user, as in
    the authors' code.
    """

    replayable = True

    def __init__(
        self, train: Interactions, *, layers: int, draw: str | None = None, **shared: Any
    ) -> None:
        super().__init__(train, **shared)
        self.layers, self._by_user = layers, draw == "users"

    def _draw_triples(self) -> tuple[Tensor, Tensor]:
        return self.sampler.draw_by_user() if self._by_user else super()._draw_triples()

    def encode(self, nodes: Tensor) -> Tensor:
        total = nodes
        for _ in range(self.layers):
            nodes = self.propagation(nodes)
            total = total + nodes
        return total / (self.layers + 1)
