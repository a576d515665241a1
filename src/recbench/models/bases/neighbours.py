"""The base of models that keep, for each item, weights from its k strongest neighbours.

Fitting has a dense way and a sparse way, as scoring has, and the cheaper runs.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from recbench.models.bases.item_weights import CELL_COST, ItemWeightsModel, Kept, strongest
from recbench.models.interactions import Interactions
from recbench.models.kernels.memory import tile_rows
from recbench.models.kernels.ragged import add_at, entries_of, parts_of, sorted_values
from recbench.models.kernels.sparse import stable_order
from recbench.models.sharing import can_share, shared
from recbench.progress import tracked

_ENTRY_COST = 700  # of a sparse entry, in multiply-adds of the dense way


class NeighbourModel(ItemWeightsModel):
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
        self.require_room(self.k, entries)
        sparse = entries * _ENTRY_COST < n * (len(train) + CELL_COST * n)
        self.keep(self._sparse_strips(entries) if sparse else self._dense_strips())

    def _dense_strips(self) -> Iterator[Kept]:
        items = torch.arange(self.interactions.n_items, device=self.device)
        for strip, common in self.interactions.cooccurrences(power=self.power):
            columns = self.similarity(common, items[:, None], items[strip])
            columns[strip].fill_diagonal_(0)
            yield strongest(columns.T.contiguous(), self.k)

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
