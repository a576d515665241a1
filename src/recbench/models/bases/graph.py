"""The train graph, and message passing over it on torch-geometric."""

import warnings
from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor

from recbench.models.bases.pairwise import FactorModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.sparse import SymmetricProduct, bag, stable_order, starts_of
from recbench.models.tables import ItemTable, UserTable, take

with warnings.catch_warnings():
    # torch-geometric calls it on import. A user can do nothing about that.
    warnings.filterwarnings("ignore", r".*torch\.jit\.script")
    from torch_geometric.nn import MessagePassing
    from torch_geometric.utils import is_torch_sparse_tensor, spmm


class Propagation(MessagePassing):
    """L x, for the symmetrically normalised graph whose nodes are the users, then the items.

    It equals torch-geometric's `LGConv` on `train.edge_index`, with a faster sparse product.
    """

    adjacency: Tensor  # L, in COO
    starts: Tensor  # where each of its rows begins

    def __init__(self, train: Interactions) -> None:
        super().__init__(aggr="sum")
        edges, degrees = train.edge_index, torch.cat([train.user_counts, train.item_counts])
        edges = edges[:, stable_order(edges[0])]
        weights, shape = degrees[edges].prod(0).rsqrt(), (len(degrees), len(degrees))
        adjacency = torch.sparse_coo_tensor(
            edges, weights, shape, check_invariants=False, is_coalesced=True
        )
        self.register_buffer("adjacency", adjacency, persistent=False)
        self.register_buffer("starts", starts_of(degrees), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.propagate(self.adjacency, x=x)

    def message_and_aggregate(self, adj_t: Tensor, x: Tensor) -> Tensor:
        if adj_t is self.adjacency:
            multiply = SymmetricProduct.apply if torch.is_grad_enabled() else bag
            return multiply(self.starts, adj_t.indices()[1], adj_t.values(), x)
        # A caller's own graph, which need not be symmetric.
        if not (torch.are_deterministic_algorithms_enabled() and is_torch_sparse_tensor(adj_t)):
            return spmm(adj_t, x)
        edges = adj_t.to_sparse_coo().coalesce()  # cuSPARSE would ignore torch's flag
        rows, columns = edges.indices()
        terms = take(x, columns) * edges.values()[:, None]
        return terms.new_zeros(len(edges), x.shape[1]).index_add(0, rows, terms)


class GraphModel(FactorModel):
    """Write `encode`, from the nodes' base embeddings to their final ones."""

    def __init__(
        self, train: Interactions, *, dim: int, std: float = 0.01, **training: Any
    ) -> None:
        super().__init__(train, **training)
        self.p, self.q = UserTable(train, dim, std), ItemTable(train, dim, std)
        self.propagation = Propagation(train)

    @abstractmethod
    def encode(self, nodes: Tensor) -> Tensor:
        """[n_users + n_items, any width], from the base embeddings of the users, then the items."""

    def factors(self) -> tuple[Tensor, Tensor]:
        nodes = self.encode(torch.cat([self.p.weight, self.q.weight]))
        users, items = nodes.split([self.interactions.n_users, self.interactions.n_items])
        return users, items
