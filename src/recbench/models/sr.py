import torch
from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.bases.in_order import ReadsOrder
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels.memory import require_memory
from recbench.models.kernels.ragged import add_at, entries_of
from recbench.models.kernels.sparse import count, starts_of


class SequentialRules(ReadsOrder, ClosedFormModel):
    """Ludewig and Jannach, "Evaluation of session-based recommendation algorithms", UMUAI 2018.

    score = the sum of 1 / d over the places in train where the item comes d after the history's
    last item, for d up to `steps`.
    """

    def __init__(self, train: Interactions, *, steps: int) -> None:
        super().__init__(train)
        self.steps = steps

    def solve(self) -> None:
        (starts, items), n = self.interactions.sequences, self.interactions.n_items
        lengths = starts.diff()
        following = starts[1:].repeat_interleave(lengths) - 1
        following -= torch.arange(len(items), device=self.device)
        pairs = int(following.clamp(max=self.steps).sum())
        require_memory(64 * pairs, self.device, f"counting {pairs:,} rules", "Lower model.steps.")
        cells, gains = [items[:0]], [items[:0].double()]
        for distance in range(1, min(self.steps, int(following.max())) + 1):
            (firsts,) = (following >= distance).nonzero(as_tuple=True)
            cells.append(items[firsts] * n + items[firsts + distance])
            gains.append(torch.full_like(firsts, 1 / distance, dtype=torch.float64))
        rules, slots = torch.cat(cells).unique(return_inverse=True)
        sums = add_at(torch.zeros_like(rules, dtype=torch.float64), slots, torch.cat(gains))
        self.starts = starts_of(count(rules // n, n))
        self.followers, self.weights = rules % n, sums.float()

    def score_histories(self, histories: Histories) -> Tensor:
        scores = self.weights.new_zeros(len(histories.users), self.interactions.n_items)
        (rows,) = histories.starts.diff().nonzero(as_tuple=True)
        owners, places = entries_of(self.starts, histories.items[histories.starts[rows + 1] - 1])
        scores[rows[owners], self.followers[places]] = self.weights[places]
        return scores
