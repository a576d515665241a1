"""A model's scores, one block of users at a time, checked and with seen items masked."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor

from recbench.errors import DivergedError, RecbenchError
from recbench.evaluation.item_sets import Ints, ItemSets
from recbench.models.memory import free_bytes
from recbench.progress import tracked

Scorer = Callable[[Tensor], Tensor]  # users [B] -> scores [B, items]

CACHED_SCORES = 2**20  # a block that stays in a CPU's cache
FEWEST_USERS = 512  # a model pays something per call, so memory alone makes a block smaller
MOST_SCORES = 2**23
MOST_CUDA_SCORES = 2**27
CUDA_BYTES_PER_SCORE = 128  # sorting takes about half; the rest is left to the model


class Block(NamedTuple):
    users: slice  # of the evaluated users
    scores: Tensor  # [B, items], -inf where masked. Read it before asking for the next block
    rows: Tensor  # [pairs], of the held-out items, counted from the block's first user
    items: Tensor  # [pairs]


def block_size(n_items: int, device: torch.device) -> int:
    """How many users to score at once."""
    if device.type == "cuda":
        fitting = free_bytes(device) // CUDA_BYTES_PER_SCORE
        # A power of two, so that the size does not move with every allocation.
        budget = min(MOST_CUDA_SCORES, 2 ** fitting.bit_length() // 2)
    else:
        budget = min(MOST_SCORES, max(CACHED_SCORES, FEWEST_USERS * n_items))
    return max(1, budget // n_items)


class Blocks:
    """Keeps the users and their items on the device, so that a pass copies nothing to it."""

    def __init__(
        self, users: Ints, seen: ItemSets, held_out: ItemSets, n_items: int, device: torch.device
    ) -> None:
        self.n_items = n_items
        self.seen, self.held_out = seen, held_out
        self.device = device
        self._users = self._place(users)
        self._seen_cells = self._place(seen.rows * n_items + seen.items)
        self._held_rows, self._held_items = self._place(held_out.rows), self._place(held_out.items)

    def scored(self, score: Scorer) -> Iterator[Block]:
        n_users = len(self._users)
        n_blocks = math.ceil(n_users / block_size(self.n_items, self.device))
        size = math.ceil(n_users / n_blocks)
        starts = range(0, n_users, size)
        for start in tracked(starts, "ranking", len(starts)):
            users = slice(start, min(start + size, n_users))
            scores = checked_scores(score, self._users[users], self.n_items)
            seen = self._seen_cells[self.seen.span(users)] - start * self.n_items
            held = self.held_out.span(users)
            with _masked(scores.view(-1), seen):
                yield Block(users, scores, self._held_rows[held] - start, self._held_items[held])

    def _place(self, indices: Ints) -> Tensor:
        return torch.as_tensor(indices, device=self.device)


@contextmanager
def _masked(scores: Tensor, cells: Tensor) -> Iterator[None]:
    """Mask in place, which spares a copy, and undo it, since the model may own the tensor."""
    before = scores.index_select(0, cells)
    scores.index_fill_(0, cells, -math.inf)
    try:
        yield
    finally:
        scores.index_copy_(0, cells, before)


@torch.no_grad()
def checked_scores(score: Scorer, users: Tensor, n_items: int) -> Tensor:
    scores, shape = score(users), [len(users), n_items]
    if not isinstance(scores, Tensor) or list(scores.shape) != shape:
        found = list(scores.shape) if isinstance(scores, Tensor) else type(scores).__name__
        raise RecbenchError(
            f"The model's score(users) must return a tensor of shape [users, items], "
            f"here {shape}, but returned {found}."
        )
    scores = scores.detach().to(users.device, torch.float32, copy=scores.is_inference())
    scores = scores.contiguous()
    # Any NaN or infinity spoils the sum. Huge finite scores can too, so look closer then.
    if not math.isfinite(scores.sum().item()) and not scores.isfinite().all():
        raise DivergedError(
            "The model gave a NaN or infinite score. If it diverged, lower model.lr or raise "
            "model.reg. A model must not mask items itself."
        )
    return scores
