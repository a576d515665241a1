import torch
from torch import Tensor

from recbench.models.bases.item_weights import ItemWeightsModel, Kept, strongest
from recbench.models.interactions import Interactions
from recbench.models.kernels.sparse import bag

_POWER_STEPS = 20


class SLIM(ItemWeightsModel):
    """Ning and Karypis, "SLIM: sparse linear methods for top-N recommender systems", ICDM 2011.

    Item i's weights w >= 0, with w_i = 0, minimise |x_i - X w|^2 / 2 + reg |w|^2 / 2 + l1 sum(w).
    Where the paper uses coordinate descent, this takes `steps` accelerated projected-gradient
    steps for a strip of items at once, and keeps each item's `k` largest weights. X'X is applied
    as two sparse products, and never formed.
    """

    def __init__(self, train: Interactions, *, reg: float, l1: float, k: int, steps: int) -> None:
        super().__init__(train)
        self.reg, self.l1, self.k, self.steps = reg, l1, min(k, train.n_items), steps

    def solve(self) -> None:
        self.require_room(self.k)
        rates = self._rates()
        self.keep(self._regress(items, rates) for items in self.strips("fitting weights"))

    def _gram_times(self, columns: Tensor) -> Tensor:
        x = self.interactions.matrix
        return bag(x.t_starts, x.t_columns, None, bag(x.starts, x.columns, None, columns))

    def _rates(self) -> Tensor:
        """[n_items, 1]: the safe step of each weight, which is shorter for a popular item."""
        diagonal = (self.interactions.item_counts + self.reg).clamp(min=1)[:, None]
        vector = torch.ones_like(diagonal, dtype=torch.float32)
        for _ in range(_POWER_STEPS):
            image = (self._gram_times(vector) + self.reg * vector) / diagonal
            # For a positive vector, the largest ratio is never below the largest eigenvalue.
            bound = (image / vector).max()
            vector = (image / image.max()).clamp(min=1e-20)
        return 1 / (bound * diagonal)

    def _regress(self, items: Tensor, rates: Tensor) -> Kept:
        own = items, torch.arange(len(items), device=self.device)
        unit = rates.new_zeros(len(rates), len(items))
        unit[own] = 1
        pull = (self._gram_times(unit) - self.l1).mul_(rates)
        shrink, weights = 1 - self.reg * rates, torch.zeros_like(pull)
        ahead = weights
        for step in range(self.steps):
            moved = pull.addcmul(ahead, shrink).addcmul_(self._gram_times(ahead), rates, value=-1)
            moved[own] = 0
            ahead, weights = weights.lerp(moved.clamp_(min=0), 1 + step / (step + 3)), moved
        return strongest(weights.T.contiguous(), self.k)
