"""The base of models that keep, for each item, weights from its k strongest neighbours."""

from abc import abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor

from recbench.models.base import ClosedFormModel
from recbench.models.interactions import Interactions
from recbench.models.memory import require_memory
from recbench.models.sparse import bag, panel_width


class NeighbourModel(ClosedFormModel):
    """score(u, i) = sum of w_ij over the j in H(u) that are among i's k neighbours.

    An item is not its own neighbour, and equal weights are ordered by item index.
    """

    def __init__(self, train: Interactions, *, k: int) -> None:
        super().__init__(train)
        self.k = min(k, train.n_items)

    @abstractmethod
    def similarities(self) -> Iterator[tuple[slice, Tensor]]:
        """Strips of target items i, each with its non-negative w_ij as [all j, strip]."""

    def solve(self) -> None:
        n = self.interactions.n_items
        what = f"keeping {self.k:,} neighbours of {n:,} items"
        require_memory(12 * n * self.k, self.device, what, "Lower model.k.")
        self.neighbours = torch.empty(n, self.k, dtype=torch.long, device=self.device)
        self.weights = torch.empty(n, self.k, device=self.device)
        earlier = torch.arange(n, 0, -1, device=self.device)
        for strip, columns in self.similarities():
            columns[strip].fill_diagonal_(0)
            rows = columns.T.contiguous()
            # Non-negative floats order as their bits do, which leaves room for a tie-break.
            keys = torch.add(earlier, rows.view(torch.int32), alpha=2**32)
            self.neighbours[strip] = keys.topk(self.k, sorted=False).indices.sort().values
            self.weights[strip] = rows.gather(1, self.neighbours[strip])

    def score(self, users: Tensor) -> Tensor:
        n = self.interactions.n_items
        starts = torch.arange(n + 1, device=users.device) * self.k
        scores = []
        for tile in users.split(panel_width(len(users), users.device)):
            history = self.interactions.histories(tile)
            owned = self.weights.new_zeros(n, len(tile))
            owned[history.items, history.rows] = 1
            scores.append(bag(starts, self.neighbours.flatten(), self.weights.flatten(), owned).T)
        return torch.cat(scores)
