"""The base of models that are a sparse matrix of weights from item to item.

Scoring has a dense way, whose cost follows the catalogue, and a sparse way, whose cost follows the
entries that are not zero. Both give the same numbers, and the cheaper runs.
"""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Histories
from recbench.models.kernels import backend
from recbench.models.kernels.memory import require_memory, tile_rows
from recbench.models.kernels.ragged import add_at, entries_of, parts_of, transposed
from recbench.models.kernels.sparse import bag, panel_width, starts_of
from recbench.progress import tracked

# In multiply-adds of the dense way: what one of its cells costs besides, and a sparse entry.
CELL_COST, _SCORE_ENTRY_COST = 60, 150

Kept = tuple[Tensor, Tensor, Tensor]  # of a strip of items i: their numbers of j, the j, and w_ij


class ItemWeightsModel(ClosedFormModel):
    """score(u, i) = sum of w_ij over the j in H(u). `solve` hands the weights to `keep`."""

    def keep(self, strips: Iterable[Kept]) -> None:
        sizes, self.neighbours, self.weights = map(torch.cat, zip(*strips, strict=True))
        self.starts = starts_of(sizes)

    def require_room(self, k: int, most: int = 2**62) -> None:
        n = self.interactions.n_items
        what = f"keeping {k:,} neighbours of {n:,} items"
        require_memory(16 * min(n * k, most), self.device, what, "Lower model.k.")

    def strips(self, doing: str) -> Iterator[Tensor]:
        """The catalogue, some items at a time."""
        items = torch.arange(self.interactions.n_items, device=self.device)
        parts = items.split(panel_width(len(items), self.device))
        return tracked(parts, doing, len(parts))

    def _by_neighbour(self) -> tuple[Tensor, Tensor, Tensor]:
        """The weights in CSR again, but with a row for each j: starts, targets and weights."""
        return transposed(self.starts, self.neighbours, self.weights)

    def score_histories(self, history: Histories) -> Tensor:
        n, users = self.interactions.n_items, history.users
        starts, targets, weights = self._once(self._by_neighbour)
        sizes = starts[history.items + 1] - starts[history.items]
        entry_cost = _SCORE_ENTRY_COST * (10 if backend.is_gpu(users.device) else 1)
        if int(sizes.sum()) * entry_cost >= len(users) * (len(weights) + CELL_COST * n):
            return torch.cat([self._dense_scores(tile) for tile in history.tiles()])
        scores = weights.new_zeros(len(users), n)
        for part in parts_of(sizes, tile_rows(4, users.device)):
            owners, places = entries_of(starts, history.items[part])
            cells = (history.rows[part] * n).index_select(0, owners)
            cells += targets.index_select(0, places)
            add_at(scores.view(-1), cells, weights.index_select(0, places))
        return scores

    def _dense_scores(self, history: Histories) -> Tensor:
        owned = history.as_columns(self.interactions.n_items).to(self.weights.dtype)
        return bag(self.starts.int(), self.neighbours, self.weights, owned).T


def strongest(rows: Tensor, k: int) -> Kept:
    """Each row's k highest entries, less the zeros. Equal ones are ordered by their index."""
    bits, earlier = (
        rows.view(torch.int32),
        rows.shape[1] - torch.arange(rows.shape[1], device=rows.device),
    )
    # With the negative ones' flipped, floats order as their bits do. That leaves room for ties.
    keys = torch.add(earlier, bits ^ (bits >> 31 & 0x7FFFFFFF), alpha=2**32)
    columns = keys.topk(min(k, rows.shape[1]), sorted=False).indices.sort().values
    weights = rows.gather(1, columns)
    kept = weights != 0
    return kept.sum(1), columns[kept].int(), weights[kept]
