"""The base of models that keep, for each item, weights from its k strongest neighbours.

Fitting and scoring each have a dense way, whose cost follows the catalogue, and a sparse way,
whose cost follows the entries that are not zero. Both give the same numbers, and the cheaper runs.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from recbench.models import backend
from recbench.models.base import ClosedFormModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.memory import require_memory, tile_rows
from recbench.models.ragged import add_at, entries_of, parts_of, sorted_values, transposed
from recbench.models.sharing import can_share, shared
from recbench.models.sparse import bag, panel_width, stable_order, starts_of
from recbench.progress import tracked

# In multiply-adds of the dense way: what one of its cells costs besides, and a sparse entry.
_CELL_COST, _FIT_ENTRY_COST, _SCORE_ENTRY_COST = 60, 700, 150

Kept = tuple[Tensor, Tensor, Tensor]  # of a strip of items i: their numbers of j, the j, and w_ij


class NeighbourModel(ClosedFormModel):
    """score(u, i) = sum of w_ij over the j in H(u) that are among i's k neighbours.

    An item is not its own neighbour, and equal weights are ordered by item index.
    """

    def __init__(self, train: Interactions, *, k: int, power: float = 0) -> None:
        """A user of n items adds n^-power to each pair of them."""
        super().__init__(train)
        self.k, self.power = min(k, train.n_items), power

    @abstractmethod
    def similarity(self, common: Tensor, j: Tensor, i: Tensor) -> Tensor:
        """w_ij, from the sum over the common users. It is never negative, and is 0 with none."""

    def solve(self) -> None:
        train, n = self.interactions, self.interactions.n_items
        entries = int(train.user_counts.square().sum())
        what = f"keeping {self.k:,} neighbours of {n:,} items"
        require_memory(16 * min(n * self.k, entries), self.device, what, "Lower model.k.")
        sparse = entries * _FIT_ENTRY_COST < n * (len(train) + _CELL_COST * n)
        strips = self._sparse_strips(entries) if sparse else self._dense_strips()
        sizes, self.neighbours, self.weights = map(torch.cat, zip(*strips, strict=True))
        self.starts = starts_of(sizes)

    def _dense_strips(self) -> Iterator[Kept]:
        items = torch.arange(self.interactions.n_items, device=self.device)
        earlier = len(items) - items
        for strip, common in self.interactions.cooccurrences(power=self.power):
            columns = self.similarity(common, items[:, None], items[strip])
            columns[strip].fill_diagonal_(0)
            rows = columns.T.contiguous()
            # Non-negative floats order as their bits do, which leaves room for a tie-break.
            keys = torch.add(earlier, rows.view(torch.int32), alpha=2**32)
            neighbours = keys.topk(self.k, sorted=False).indices.sort().values
            weights = rows.gather(1, neighbours)
            kept = weights > 0
            yield kept.sum(1), neighbours[kept].int(), weights[kept]

    def _sparse_strips(self, entries: int) -> Iterator[Kept]:
        n, name = self.interactions.n_items, ("common users", self.power)
        counted: Iterable[tuple[slice, Tensor, Tensor]] = self._sparse_counts()
        if can_share(name, 12 * min(entries, n * n), self.device):
            counted = shared(name, lambda: list(self._sparse_counts()))
        for strip, cells, common in counted:
            rows = cells // n
            i, j = rows + strip.start, cells.sub(rows, alpha=n)
            weights = self.similarity(common.clone(), j, i).mul_(i != j)
            (kept,) = self._strongest(rows, j, weights).nonzero(as_tuple=True)
            sizes = torch.bincount(rows.index_select(0, kept), minlength=strip.stop - strip.start)
            yield sizes, j.int().index_select(0, kept), weights.index_select(0, kept)

    def _sparse_counts(self) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """For a strip of items: the cells that have a common user, and the sums over those."""
        train, x, n = self.interactions, self.interactions.matrix, self.interactions.n_items
        items, user_weights = torch.arange(n, device=self.device), train.user_weights(self.power)
        walks = torch.zeros_like(items).index_add_(0, train.items, train.user_counts[train.users])
        # A strip's cells, target x n + neighbour, must fit in 31 bits.
        strips = parts_of(walks, tile_rows(8, self.device), longest=2**31 // n)
        for strip in tracked(strips, "finding neighbours", len(strips)):
            rows, places = entries_of(x.t_starts, items[strip])
            history = train.histories(x.t_columns[places])
            cells = (rows * n).index_select(0, history.rows).add_(history.items)
            order = stable_order(cells)
            cells, slots = cells.index_select(0, order).unique_consecutive(return_inverse=True)
            terms = user_weights[history.users].index_select(0, history.rows.index_select(0, order))
            yield strip, cells, add_at(terms.new_zeros(len(cells)), slots, terms)

    def _strongest(self, rows: Tensor, j: Tensor, weights: Tensor) -> Tensor:
        """Which of these entries, sorted by row, are above 0 and among the first k of their row."""
        sizes = torch.bincount(rows)
        if not len(sizes) or sizes.max() <= self.k:
            return weights > 0
        keys = (rows * 2**31 - weights.view(torch.int32)).mul_(self.interactions.n_items).add_(j)
        last = sizes.cumsum(0) - (sizes - self.k).clamp(min=0) - 1
        return (keys <= sorted_values(keys)[last].index_select(0, rows)) & (weights > 0)

    def _by_neighbour(self) -> tuple[Tensor, Tensor, Tensor]:
        """The weights in CSR again, but with a row for each j: starts, targets and weights."""
        return transposed(self.starts, self.neighbours, self.weights)

    def score(self, users: Tensor) -> Tensor:
        n, history = self.interactions.n_items, self.interactions.histories(users)
        starts, targets, weights = self._once(self._by_neighbour)
        sizes = starts[history.items + 1] - starts[history.items]
        entry_cost = _SCORE_ENTRY_COST * (10 if backend.is_gpu(users.device) else 1)
        if int(sizes.sum()) * entry_cost >= len(users) * (len(weights) + _CELL_COST * n):
            tiles = users.split(panel_width(len(users), users.device))
            return torch.cat([self._dense_scores(self.interactions.histories(t)) for t in tiles])
        scores = weights.new_zeros(len(users), n)
        for part in parts_of(sizes, tile_rows(4, users.device)):
            owners, places = entries_of(starts, history.items[part])
            cells = (history.rows[part] * n).index_select(0, owners)
            cells += targets.index_select(0, places)
            add_at(scores.view(-1), cells, weights.index_select(0, places))
        return scores

    def _dense_scores(self, history: Histories) -> Tensor:
        owned = self.weights.new_zeros(self.interactions.n_items, len(history.users))
        owned[history.items, history.rows] = 1
        return bag(self.starts.int(), self.neighbours, self.weights, owned).T
