"""Sparse products with hand-made gradients: the fast path under every model.

On a CPU they rest on `embedding_bag`, which is twice as fast as a CSR `@` and ten times as fast
as a COO one. On a GPU it gives each row to one thread, so the longest row sets its time, and
training uses cuSPARSE instead, unless it is to be deterministic. Scoring never does, so the same
weights always give the same scores. No output has a size that depends on the data, so no product
waits on the host.
"""

import warnings
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.kernels import backend
from recbench.models.kernels.memory import tile_rows

PANEL = 64  # columns of a dense operand that stay in a CPU's cache during a product


def bag(starts: Tensor, columns: Tensor, values: Tensor | None, dense: Tensor) -> Tensor:
    """A CSR matrix times `dense`, with the same rounding on every run. No `values` means ones."""
    return F.embedding_bag(
        columns,
        dense.detach().contiguous(),
        starts,
        mode="sum",
        per_sample_weights=None if values is None else values.detach(),
        include_last_offset=True,
    )


def product(starts: Tensor, columns: Tensor, values: Tensor | None, dense: Tensor) -> Tensor:
    """`bag` by the fastest way. On a GPU, the order of its sums may vary from run to run."""
    if not backend.is_gpu(dense.device) or torch.are_deterministic_algorithms_enabled():
        return bag(starts, columns, values, dense)
    values = dense.new_ones(len(columns)) if values is None else values.detach()
    with backend.full_precision(dense.device):
        return csr(starts, columns, values, len(dense)) @ dense.detach()


def csr(starts: Tensor, columns: Tensor, values: Tensor, width: int) -> Tensor:
    shape = (len(starts) - 1, width)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse ")  # torch announces CSR's beta state
        return torch.sparse_csr_tensor(
            starts, columns, values, shape, device=columns.device, check_invariants=False
        )


def count(indices: Tensor, n: int) -> Tensor:
    """How often each of range(n) occurs. `bincount` would wait on the host."""
    flat = indices.flatten()
    return flat.new_zeros(n).scatter_add_(0, flat, torch.ones_like(flat))


def starts_of(lengths: Tensor) -> Tensor:
    """Where each row begins, and where the last one ends."""
    return F.pad(lengths.cumsum(0), (1, 0))


def group_sums(values: Tensor, size: int) -> list[int]:
    """The sum of each part of `values.split(size)`. It waits on the host once."""
    size = max(1, min(size, len(values)))
    return F.pad(values, (0, -len(values) % size)).view(-1, size).sum(1).tolist()


def stable_order(indices: Tensor) -> Tensor:
    """A stable argsort. On a CPU, NumPy's vectorised sort is ten times as fast as torch's."""
    if indices.device.type != "cpu":
        return indices.argsort(stable=True)
    keys = torch.arange(len(indices), device=indices.device).add_(indices, alpha=2**32)
    keys.numpy().sort()
    return keys.bitwise_and_(2**32 - 1)


def _unsorted_bag(rows: Tensor, columns: Tensor, values: Tensor, dense: Tensor, n: int) -> Tensor:
    """A COO matrix of n rows times `dense`."""
    if backend.is_gpu(dense.device):  # atomic adds take four kernels, and a sort takes twenty
        terms = dense.index_select(0, columns).mul_(values[:, None])
        return dense.new_zeros(n, dense.shape[1]).index_add_(0, rows, terms)
    order = stable_order(rows)
    return bag(
        starts_of(count(rows, n)),
        columns.index_select(0, order),
        values.index_select(0, order),
        dense,
    )


class SparseMatrix(nn.Module):
    """A fixed 0/1 matrix and its transpose, in CSR. It follows its model to a device, unsaved."""

    starts: Tensor
    columns: Tensor
    t_starts: Tensor
    t_columns: Tensor

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> None:
        super().__init__()
        for prefix, major, minor, n in (
            ("", rows, columns, shape[0]),
            ("t_", columns, rows, shape[1]),
        ):
            self.register_buffer(f"{prefix}starts", starts_of(count(major, n)), persistent=False)
            self.register_buffer(f"{prefix}columns", minor[stable_order(major)], persistent=False)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if not torch.is_grad_enabled():
            return bag(self.starts, self.columns, None, dense)
        return _FixedProduct.apply(self, dense)


class _FixedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return product(matrix.starts, matrix.columns, None, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, product(ctx.matrix.t_starts, ctx.matrix.t_columns, None, grad)


class SymmetricProduct(torch.autograd.Function):
    """A fixed CSR matrix that is its own transpose, times `dense`."""

    @staticmethod
    def forward(ctx: Any, starts: Tensor, columns: Tensor, values: Tensor, dense: Tensor) -> Tensor:
        ctx.save_for_backward(starts, columns, values)
        return product(starts, columns, values, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        starts, columns, values = ctx.saved_tensors
        return None, None, None, product(starts, columns, values, grad)


class RowSum(torch.autograd.Function):
    """A batch's CSR matrix times a table, with the gradient for the table."""

    @staticmethod
    def forward(
        ctx: Any, starts: Tensor, rows: Tensor, columns: Tensor, values: Tensor, table: Tensor
    ) -> Tensor:
        if not backend.is_gpu(table.device):  # skip what dropout zeroed; a GPU would wait for that
            kept = torch.from_numpy(values.numpy().astype(bool).nonzero()[0])
            starts = torch.searchsorted(kept, starts)
            rows, columns, values = (x.index_select(0, kept) for x in (rows, columns, values))
        ctx.save_for_backward(rows, columns, values)
        ctx.n = len(table)
        if backend.is_gpu(table.device):
            return _unsorted_bag(rows, columns, values, table.detach(), len(starts) - 1)
        return bag(starts, columns, values, table)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, columns, values = ctx.saved_tensors
        return None, None, None, None, _unsorted_bag(columns, rows, values, grad, ctx.n)


def pair_dots(p: Tensor, users: Tensor, q: Tensor, items: Tensor) -> Tensor:
    """p[users] . q[items], for users [B] and items [..., B]. The gathered rows are not kept."""
    return _PairDots.apply(p, users, q, items)


class _PairDots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, p: Tensor, users: Tensor, q: Tensor, items: Tensor) -> Tensor:
        ctx.save_for_backward(p, users, q, items)
        step, dots = tile_rows(2 * p.shape[1], p.device), []
        for left, right in zip(users.split(step), items.split(step, dim=-1), strict=True):
            rows = q.index_select(0, right.flatten()).view(*right.shape, -1)
            dots.append(rows.mul_(p.index_select(0, left)).sum(-1))
        return torch.cat(dots, dim=-1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        p, users, q, items = ctx.saved_tensors
        users, items, grad = users.expand_as(items).flatten(), items.flatten(), grad.flatten()
        return (
            _unsorted_bag(users, items, grad, q, len(p)),
            None,
            _unsorted_bag(items, users, grad, p, len(q)),
            None,
        )


def panel_width(n: int, device: torch.device) -> int:
    """Into how wide strips to cut a dense operand of n columns."""
    return min(n, PANEL if device.type == "cpu" else 16 * PANEL)
