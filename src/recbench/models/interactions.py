"""The train interactions, on the model's device. They are all the data that a model sees."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from recbench.data.features import NO_FEATURES, ItemFeatures
from recbench.errors import RecbenchError
from recbench.models.kernels import backend
from recbench.models.kernels.ragged import entries_of
from recbench.models.kernels.sparse import RowSum, SparseMatrix, bag, count, panel_width, starts_of
from recbench.models.sharing import can_share, shared
from recbench.progress import tracked

_CELLS_PER_ENTRY = 64  # up to this sparsity, a GPU multiplies dense rows faster than sparse ones


class Histories(NamedTuple):
    """The items of some users, end to end."""

    users: Tensor  # [B], and -1 for one who is not in train
    starts: Tensor  # [B + 1] where each user's items begin
    rows: Tensor  # [N] for each item, its user's place in `users`
    items: Tensor  # [N]
    repeats: Tensor | None = None  # of `counts`, where they are not all 1

    @property
    def counts(self) -> Tensor:
        """[N]: how often the history has each of its `items`."""
        return torch.ones_like(self.items) if self.repeats is None else self.repeats

    def as_columns(self, n_items: int) -> Tensor:
        """[n_items, B] of 0 and 1."""
        columns = torch.zeros(n_items, len(self.users), device=self.items.device)
        columns[self.items, self.rows] = 1
        return columns

    def tiles(self) -> Iterator["Histories"]:
        """As many at a time as suit a product with `as_columns`."""
        width = panel_width(len(self.users), self.items.device)
        return (self.of_rows(slice(at, at + width)) for at in range(0, len(self.users), width))

    def of_rows(self, block: slice) -> "Histories":
        starts = self.starts[block.start : block.stop + 1]
        span = slice(int(starts[0]), int(starts[-1]))
        repeats = None if self.repeats is None else self.repeats[span]
        rows = self.rows[span] - block.start
        return Histories(self.users[block], starts - span.start, rows, self.items[span], repeats)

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
    """Every user's items in time order and with repeats, end to end."""

    starts: Tensor  # [n_users + 1]
    items: Tensor

    def histories(self, users: Tensor) -> Histories:
        rows, places = entries_of(self.starts, users)
        return Histories(users, starts_of(self.starts.diff()[users]), rows, self.items[places])

    def newest(self, users: Tensor, lengths: Tensor, width: int) -> Tensor:
        """[users, width]: each one's newest `lengths` items, and then the last one repeated."""
        ends = self.starts[users + 1, None]
        places = ends - lengths[:, None] + torch.arange(width, device=users.device)
        return self.items[places.minimum(ends - 1)]


class Known(NamedTuple):
    """What there is beside the pairs. It stays on the host until a model asks for it."""

    user_ids: np.ndarray
    item_ids: np.ndarray
    features: ItemFeatures | None = None


class Interactions(nn.Module):
    """Distinct (user, item) pairs, sorted by user and then by item."""

    users: Tensor  # [pairs]
    items: Tensor  # [pairs]
    user_counts: Tensor  # [n_users]
    item_counts: Tensor  # [n_items]
    timestamps: Tensor | None  # [pairs], of each one's last row
    _item_features: Tensor | None
    _repeats: Tensor | None
    _sequence_starts: Tensor | None
    _in_order: Tensor | None

    def __init__(
        self,
        users: Tensor,
        items: Tensor,
        n_users: int,
        n_items: int,
        sequences: Sequences | None = None,
        counts: Tensor | None = None,
        timestamps: Tensor | None = None,
        known: Known | None = None,
    ) -> None:
        super().__init__()
        self.n_users, self.n_items = n_users, n_items
        self._known = known or Known(np.arange(n_users).astype(str), np.arange(n_items).astype(str))
        self.register_buffer("_item_features", None, persistent=False)
        self.register_buffer("users", users, persistent=False)
        self.register_buffer("items", items, persistent=False)
        self.register_buffer("user_counts", count(users, n_users), persistent=False)
        self.register_buffer("item_counts", count(items, n_items), persistent=False)
        self.register_buffer("timestamps", timestamps, persistent=False)
        self.register_buffer("_repeats", counts, persistent=False)
        starts, in_order = sequences or (None, None)
        self.register_buffer("_sequence_starts", starts, persistent=False)
        self.register_buffer("_in_order", in_order, persistent=False)
        self.matrix = SparseMatrix(users, items, (n_users, n_items))

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def user_ids(self) -> list[str]:
        """The original ids, by index."""
        return list(self._known.user_ids.tolist())

    @cached_property
    def item_ids(self) -> list[str]:
        return list(self._known.item_ids.tolist())

    @property
    def features(self) -> ItemFeatures:
        if self._known.features is None:
            raise RecbenchError(NO_FEATURES.format(user="The model"))
        return self._known.features

    @property
    def item_features(self) -> Tensor:
        """[n_items, d]"""
        if self._item_features is None:
            self._item_features = torch.as_tensor(self.features.dense(), device=self.items.device)
        return self._item_features

    @property
    def counts(self) -> Tensor:
        """[pairs]: each one's rows, which are several only under data.repeats=keep."""
        return torch.ones_like(self.items) if self._repeats is None else self._repeats

    @property
    def sequences(self) -> Sequences:
        if self._in_order is None or self._sequence_starts is None:
            raise RecbenchError("Only a sequential model is given the order of the interactions.")
        return Sequences(self._sequence_starts, self._in_order)

    @property
    def edge_index(self) -> Tensor:
        """[2, 2 x pairs], for torch-geometric: both directions, over users and then items."""
        edges = torch.stack([self.users, self.n_users + self.items])
        return torch.cat([edges, edges.flip(0)], dim=1)

    def has(self, users: Tensor, items: Tensor) -> Tensor:
        """Whether each of these pairs is in train. The two are broadcast together."""
        pairs, asked = self.users * self.n_items + self.items, users * self.n_items + items
        return (
            pairs[torch.searchsorted(pairs, asked.contiguous()).clamp(max=len(self) - 1)] == asked
        )

    def histories(self, users: Tensor, size: int | None = None) -> Histories:
        """The rows of `users`. Giving their total `size` spares a wait on the host."""
        rows, places = entries_of(self.matrix.starts, users, size)
        starts = starts_of(self.user_counts.index_select(0, users))
        repeats = None if self._repeats is None else self._repeats.index_select(0, places)
        return Histories(users, starts, rows, self.items.index_select(0, places), repeats)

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
