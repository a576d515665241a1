"""Embedding tables. A pairwise model's penalty finds them by their type."""

from typing import Any

import torch
from torch import Tensor, nn

from recbench.heap import LARGE_BYTES
from recbench.models.interactions import Interactions
from recbench.models.kernels.backend import full_precision
from recbench.models.kernels.memory import require_memory
from recbench.models.kernels.sparse import count


class Embeddings(nn.Module):
    def __init__(self, rows: int, dim: int, std: float, device: torch.device) -> None:
        super().__init__()
        # Five copies: the weights, their gradient, Adam's two moments and the best epoch's.
        what = f"training a table of {rows:,} x {dim:,}"
        require_memory(5 * 4 * rows * dim, device, what, "Lower model.dim.")
        self.weight = nn.Parameter(torch.randn(rows, dim) * std)

    def forward(self, indices: Tensor) -> Tensor:
        return take(self.weight, indices)

    def squared_norm(self, indices: Tensor) -> Tensor:
        """The sum of the squares in these rows, repeats included."""
        is_large = self.weight.nbytes > LARGE_BYTES
        if indices.numel() < len(self.weight) and not is_large:
            return self(indices).square().sum()
        repeats = count(indices, len(self.weight)).to(self.weight.dtype)
        return (_RowSquares if is_large else _Squares).apply(self.weight, repeats[:, None])

    def squares(self) -> Tensor:
        """The sum of the squares in the whole table."""
        return sum_of_squares(self.weight)


def sum_of_squares(weights: Tensor) -> Tensor:
    """For a penalty. It is in full precision, since float16 ends at 65,504."""
    return _Squares.apply(weights, None)


class _Squares(torch.autograd.Function):
    """sum(repeats * weight^2). Autograd's own version makes three times the passes."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, repeats: Tensor | None) -> Tensor:
        repeated = weight if repeats is None else weight * repeats
        ctx.save_for_backward(repeated)
        with full_precision(weight.device):
            return repeated.flatten() @ weight.flatten()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return ctx.saved_tensors[0] * (2 * grad), None


class _RowSquares(torch.autograd.Function):
    """The same for a large table, where a copy that is kept for the gradient costs too much."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, repeats: Tensor) -> Tensor:
        ctx.save_for_backward(weight, repeats)
        return torch.linalg.vector_norm(weight, dim=1, keepdim=True).square_().mul_(repeats).sum()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        weight, repeats = ctx.saved_tensors
        return weight * (repeats * (2 * grad)), None


class UserTable(Embeddings):
    """A vector per user: `table(users)` looks them up, and `table.weight` is all of them."""

    def __init__(self, train: Interactions, dim: int, std: float = 0.01) -> None:
        super().__init__(train.n_users, dim, std, train.users.device)


class ItemTable(Embeddings):
    """A vector per item: `table(items)` looks them up, and `table.weight` is all of them."""

    def __init__(self, train: Interactions, dim: int, std: float = 0.01) -> None:
        super().__init__(train.n_items, dim, std, train.users.device)


def take(values: Tensor, indices: Tensor) -> Tensor:
    """`values[indices]`, whose gradient on a CPU is faster and the same on every run."""
    return values.index_select(0, indices.flatten()).view(*indices.shape, *values.shape[1:])


def only(values: Tensor, among: Tensor | None) -> Tensor:
    """The rows of the items that `score` was asked for. With None, that is the catalogue."""
    return values if among is None else values.index_select(0, among)
