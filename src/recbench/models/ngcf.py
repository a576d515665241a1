from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.bases.graph import GraphModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.backend import full_precision
from recbench.models.kernels.layers import kept, unit_rows


class NGCF(GraphModel):
    """Wang and others, "Neural graph collaborative filtering", SIGIR 2019.

    A layer is E' = LeakyReLU(W1 (L + I) E + W2 (L E * E) + b), then message dropout and L2
    normalisation. The final embeddings join all layers' outputs. There is no node dropout.
    """

    replayable = True

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        layers: int,
        dropout: float,
        init: str | None = None,
        **training: Any,
    ) -> None:
        super().__init__(train, dim=dim, std=0.04, **training)
        if init == "xavier":
            for table in (self.p, self.q):
                nn.init.xavier_normal_(table.weight)
        self.dropout = dropout
        self.w1 = nn.Parameter(torch.randn(layers, dim, dim) / dim**0.5)
        self.w2 = nn.Parameter(torch.randn(layers, dim, dim) / dim**0.5)
        self.bias = nn.Parameter(torch.zeros(layers, dim))

    def encode(self, nodes: Tensor) -> Tensor:
        outputs = [nodes]
        for w1, w2, bias in zip(self.w1, self.w2, self.bias, strict=True):
            neighbours = self.propagation(nodes)
            with full_precision(nodes.device):
                nodes = torch.addmm(bias, neighbours + nodes, w1).addmm_(neighbours * nodes, w2)
            nodes = F.leaky_relu_(nodes, 0.2)
            if self.training and self.dropout:
                # No rescaling: the normalisation would undo it.
                nodes = nodes * kept(nodes, self.dropout)
            nodes = unit_rows(nodes)
            outputs.append(nodes)
        return torch.cat(outputs, dim=1)
