"""The train interactions, on the model's device. They are all the data that a model sees."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from recbench.errors import RecbenchError
from recbench.models import backend
from recbench.models.ragged import entries_of
from recbench.models.sharing import can_share, shared
from recbench.models.sparse import RowSum, SparseMatrix, bag, count, panel_width, starts_of
from recbench.progress import tracked

_CELLS_PER_ENTRY = 64  # up to this sparsity, a GPU multiplies dense rows faster than sparse ones


class Histories(NamedTuple):
    """The train rows of some users, end to end."""

    users: Tensor  # [B]
    starts: Tensor  # [B + 1] where each user's items begin
    rows: Tensor  # [N] for each item, its user's place in `users`
    items: Tensor  # [N]

    def sum(self, table: Tensor, weights: Tensor) -> Tensor:
        """[B, dim]: each user's rows of `table`, weighted by `weights` [N] and added up."""
        shape = len(self.users), len(table)
        if backend.is_gpu(table.device) and shape[0] * shape[1] <= _CELLS_PER_ENTRY * len(weights):
            cells = self.items.add(self.rows, alpha=shape[1])
            dense = table.new_zeros(shape)
            dense.view(-1).index_add_(0, cells, weights.detach())
            return dense @ table
        return RowSum.apply(self.starts, self.rows, self.items, weights, table)

    def total(self, values: Tensor) -> Tensor:
        """The sum of `values` [N]."""
        return values.sum()

    def pick(self, scores: Tensor) -> Tensor:
        """[N]: the entries of `scores` [B, n_items] at these users' own items."""
        return scores.flatten().index_select(0, self.rows * scores.shape[1] + self.items)

    def times(self, panels: Iterable[Tensor]) -> Tensor:
        """These 0/1 rows times a wide matrix, given as strips of columns."""
        return torch.cat([bag(self.starts, self.items, None, panel) for panel in panels], dim=1)


class PaddedHistories(Histories):
    """Histories with entries added after `starts[-1]`, which `sum` and `total` leave out."""

    def real(self) -> Tensor:
        """[N]: false for the added entries."""
        return torch.arange(len(self.items), device=self.items.device) < self.starts[-1]

    def sum(self, table: Tensor, weights: Tensor) -> Tensor:
        return super().sum(table, weights * self.real())

    def total(self, values: Tensor) -> Tensor:
        return (values * self.real()).sum()


class Sequences(NamedTuple):
    """Every user's items in time order, end to end."""

    starts: Tensor  # [n_users + 1]
    items: Tensor

    def newest(self, users: Tensor, lengths: Tensor, width: int) -> Tensor:
        """[users, width]: each one's newest `lengths` items, and then the last one repeated."""
        ends = self.starts[users + 1, None]
        places = ends - lengths[:, None] + torch.arange(width, device=users.device)
        return self.items[places.minimum(ends - 1)]


class Interactions(nn.Module):
    """Distinct (user, item) pairs, sorted by user and then by item."""

    users: Tensor  # [pairs]
    items: Tensor  # [pairs]
    user_counts: Tensor  # [n_users]
    item_counts: Tensor  # [n_items]
    _in_order: Tensor | None

    def __init__(
        self, users: Tensor, items: Tensor, n_users: int, n_items: int, order: Tensor | None = None
    ) -> None:
        """`order` sorts the pairs by user and then by time."""
        super().__init__()
        self.n_users, self.n_items = n_users, n_items
        self.register_buffer("users", users, persistent=False)
        self.register_buffer("items", items, persistent=False)
        self.register_buffer("user_counts", count(users, n_users), persistent=False)
        self.register_buffer("item_counts", count(items, n_items), persistent=False)
        self.register_buffer("_in_order", None if order is None else items[order], persistent=False)
        self.matrix = SparseMatrix(users, items, (n_users, n_items))

    def __len__(self) -> int:
        return len(self.users)

    @property
    def sequences(self) -> Sequences:
        if self._in_order is None:
            raise RecbenchError("Only a SequenceModel is given the order of the interactions.")
        return Sequences(self.matrix.starts, self._in_order)

    @property
    def edge_index(self) -> Tensor:
        """[2, 2 x pairs], for torch-geometric: both directions, over users and then items."""
        edges = torch.stack([self.users, self.n_users + self.items])
        return torch.cat([edges, edges.flip(0)], dim=1)

    def histories(self, users: Tensor, size: int | None = None) -> Histories:
        """The rows of `users`. Giving their total `size` spares a wait on the host."""
        rows, places = entries_of(self.matrix.starts, users, size)
        starts = starts_of(self.user_counts.index_select(0, users))
        return Histories(users, starts, rows, self.items.index_select(0, places))

    def padded_histories(self, users: Tensor, size: int) -> PaddedHistories:
        """The rows of `users`, filled up to `size` entries. They must not have more."""
        starts = starts_of(self.user_counts.index_select(0, users))
        shift = self.matrix.starts.index_select(0, users) - starts[:-1]
        entries = torch.arange(size, device=users.device)
        # The added entries are spread over the rows, or a GPU's atomic adds would queue at one.
        owners = torch.searchsorted(starts[1:], entries, right=True)
        rows = torch.where(owners < len(users), owners, entries % len(users))
        places = (entries + shift.index_select(0, rows)) % len(self)
        return PaddedHistories(users, starts, rows, self.items.index_select(0, places))

    def user_weights(self, power: float) -> Tensor:
        """[n_users]: each one's number of items, to the power of minus `power`."""
        return self.user_counts.clamp(min=1).float() ** -power

    def cooccurrences(self, *, power: float = 0) -> Iterator[tuple[slice, Tensor]]:
        """X' diag(user_weights) X, a strip of columns at a time: (items, [n_items, strip])."""
        name, strips = ("co-occurrences", power), self._count_strips(self.user_weights(power))
        if not can_share(name, 4 * self.n_items**2, self.users.device):
            return strips
        return ((strip, common.clone()) for strip, common in shared(name, lambda: list(strips)))

    def _count_strips(self, user_weights: Tensor) -> Iterator[tuple[slice, Tensor]]:
        width = panel_width(self.n_items, user_weights.device)
        bounds = self.matrix.t_starts.tolist()
        firsts = range(0, self.n_items, width)
        for first in tracked(firsts, "counting common users", len(firsts)):
            strip = slice(first, min(first + width, self.n_items))
            users = self.matrix.t_columns[bounds[strip.start] : bounds[strip.stop]]
            columns = torch.repeat_interleave(self.item_counts[strip], output_size=len(users))
            dense = user_weights.new_zeros(self.n_users, strip.stop - strip.start)
            dense[users, columns] = user_weights[users]
            yield strip, bag(self.matrix.t_starts, self.matrix.t_columns, None, dense)
