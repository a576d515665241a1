"""A plug-in on one of torch-geometric's own layers. From the repository's root:

python -m recbench -m --config-dir examples/plugin model=sage,lightgcn
"""

from typing import Any

import torch
from torch import Tensor
from torch_geometric.nn import SAGEConv

from recbench.models import GraphModel, Interactions


class SAGE(GraphModel):
    """Each node's base embedding, joined with one GraphSAGE layer over its neighbours."""

    def __init__(self, train: Interactions, *, dim: int, **training: Any) -> None:
        super().__init__(train, dim=dim, **training)
        self.layer = SAGEConv(dim, dim, bias=False)

    def encode(self, nodes: Tensor) -> Tensor:
        return torch.cat([nodes, self.layer(nodes, self.interactions.edge_index)], dim=1)
