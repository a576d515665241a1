"""Uniform training negatives, from the items outside a user's train history."""

import torch
from torch import Tensor, nn

from recbench.models.interactions import Interactions


class NegativeSampler(nn.Module):
    """Draws r below the number of items that the user lacks, and finds the r-th of them.

    That needs no redraws, so it takes the same time for any user and never waits on the host.
    A user who has every item has no negative, and gives no training pair.
    """

    users: Tensor
    positives: Tensor
    lacking: Tensor
    starts: Tensor
    gaps: Tensor

    def __init__(self, train: Interactions) -> None:
        super().__init__()
        self.n_items = train.n_items
        starts = train.matrix.starts[train.users]
        place = torch.arange(len(train), device=starts.device) - starts
        usable = train.user_counts[train.users] < train.n_items
        for name, value in {
            "users": train.users[usable],
            "positives": train.items[usable],
            "lacking": (train.n_items - train.user_counts).clamp(min=1),  # by user, as is the next
            "starts": train.matrix.starts,
            # For each pair, how many lacking items lie below it; offset so that all is sorted.
            "gaps": train.users * train.n_items + train.items - place,
        }.items():
            self.register_buffer(name, value, persistent=False)

    def __len__(self) -> int:
        return len(self.users)

    def draw(self) -> Tensor:
        """[2, pairs]: each positive, and a fresh negative for its user."""
        return torch.stack([self.positives, self.draw_for(self.users)])

    def draw_by_user(self) -> tuple[Tensor, Tensor]:
        """Users [pairs] drawn uniformly, and [2, pairs] one of each's items and a negative."""
        counts = self.users.unique_consecutive(return_counts=True)[1]
        chosen = torch.randint(len(counts), self.users.shape, device=counts.device)
        within = torch.randint_like(chosen, 2**62) % counts[chosen]
        pairs = (counts.cumsum(0) - counts)[chosen] + within
        users = self.users[pairs]
        return users, torch.stack([self.positives[pairs], self.draw_for(users)])

    def draw_for(self, users: Tensor) -> Tensor:
        """A negative for each of `users`. One who has every item gets the last of them."""
        r = torch.randint(2**62, users.shape, device=users.device) % self.lacking[users]
        owned_below = torch.searchsorted(self.gaps, users * self.n_items + r, right=True)
        return (r + owned_below - self.starts[users]).clamp_(max=self.n_items - 1)
