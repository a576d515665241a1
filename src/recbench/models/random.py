import torch
from torch import Tensor

from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Histories

_LOW_BITS = 2**31 - 1


class Random(ClosedFormModel):
    """Seeded noise, the floor. A score is a hash of its pair, so blocks cannot change it."""

    def solve(self) -> None:
        self.user_keys = torch.randint(_LOW_BITS, (self.interactions.n_users,), device=self.device)
        self.item_keys = torch.randint(_LOW_BITS, (self.interactions.n_items,), device=self.device)

    def score_histories(self, histories: Histories) -> Tensor:
        """A new user's key is made from their items."""
        users, own = histories.users, self.item_keys[histories.items]
        sums = torch.zeros_like(users).index_add_(0, histories.rows, own)
        keys = torch.where(users < 0, sums * 3 & _LOW_BITS, self.user_keys[users])
        mixed = keys[:, None] ^ self.item_keys
        for odd in (0x5BD1E995, 0x2C1B3C6D, 0x297A2D39):
            mixed.mul_(odd).bitwise_and_(_LOW_BITS)
            mixed ^= mixed >> 15
        return mixed / _LOW_BITS
