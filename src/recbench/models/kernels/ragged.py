"""Rows of uneven lengths, laid end to end. These functions may wait on the host."""

from itertools import pairwise

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from recbench.models.kernels import backend
from recbench.models.kernels.sparse import count, starts_of


def entries_of(starts: Tensor, rows: Tensor, size: int | None = None) -> tuple[Tensor, Tensor]:
    """For each entry of these rows: its row's place in `rows`, and its own place in the whole.

    Giving the number of entries as `size` spares the wait.

    >>> entries_of(torch.tensor([0, 2, 2, 3]), torch.tensor([2, 1, 0]))
    (tensor([0, 2, 2]), tensor([2, 0, 1]))
    """
    firsts = starts.index_select(0, rows)
    lengths = starts[1:].index_select(0, rows) - firsts
    owners = torch.repeat_interleave(lengths, output_size=size)
    shift = (firsts - starts_of(lengths)[:-1]).index_select(0, owners)
    return owners, shift.add_(torch.arange(len(owners), device=rows.device))


def parts_of(sizes: Tensor, budget: int, longest: int = 2**62) -> list[slice]:
    """Runs of at most `longest` rows, whose sizes exceed `budget` by less than their last row's.

    >>> parts_of(torch.tensor([3, 3, 9, 1, 0, 0]), budget=5, longest=4)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None), slice(4, 6, None)]
    """
    rows = torch.arange(len(sizes), device=sizes.device)
    labels = starts_of(sizes)[:-1] // budget + rows // longest
    bounds = starts_of(labels.unique_consecutive(return_counts=True)[1]).tolist()
    return [slice(*pair) for pair in pairwise(bounds)]


def add_at(out: Tensor, places: Tensor, values: Tensor) -> Tensor:
    """`out[places] += values`, repeats included, with the same rounding on every run."""
    if backend.is_gpu(out.device):
        return out.index_put_((places,), values, accumulate=True)
    return out.scatter_add_(0, places, values)


def sorted_values(keys: Tensor) -> Tensor:
    """On a CPU, NumPy's vectorised sort is ten times as fast as torch's."""
    if backend.is_gpu(keys.device):
        return keys.sort().values
    return torch.from_numpy(np.sort(keys.numpy()))


def transposed(starts: Tensor, columns: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The transpose of a square CSR matrix. On a CPU, SciPy makes it without a sort."""
    n = len(starts) - 1
    if backend.is_gpu(starts.device):
        order = columns.argsort(stable=True)
        rows = torch.repeat_interleave(starts.diff(), output_size=len(order))
        return starts_of(count(columns.long(), n)), rows[order], values[order]
    parts = values.numpy(), columns.numpy(), starts.numpy()
    flipped = scipy.sparse.csr_matrix(parts, shape=(n, n)).tocsc()
    new_starts, rows = torch.from_numpy(flipped.indptr).long(), torch.from_numpy(flipped.indices)
    return new_starts, rows, torch.from_numpy(flipped.data)
