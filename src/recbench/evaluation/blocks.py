"""A model's scores, one block of cases at a time, checked and with seen items masked."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from recbench.data.cases import Cases
from recbench.data.item_sets import Ints
from recbench.errors import DivergedError, RecbenchError
from recbench.heap import release_freed_memory
from recbench.models.kernels.memory import free_bytes
from recbench.progress import tracked

Scorer = Callable[[Tensor], Tensor]  # users [B] -> scores [B, items]

CACHED_SCORES = 2**20  # a block that stays in a CPU's cache
FEWEST_USERS = 512  # a model pays something per call, so memory alone makes a block smaller
MOST_SCORES = 2**23
# A small tensor may take a corner of a freed block. The next block then needs new memory.
BLOCKS_PER_RELEASE = 24
MOST_CUDA_SCORES = 2**27
CUDA_BYTES_PER_SCORE = 128  # sorting takes about half; the rest is left to the model


@dataclass(frozen=True)
class ByCase:
    """A scorer that is given the numbers of cases, where any other is given their users."""

    score: Scorer

    def __call__(self, numbers: Tensor) -> Tensor:
        return self.score(numbers)


class ScoreBlock(NamedTuple):
    cases: slice
    scores: Tensor  # [B, items], -inf where masked. Read it before asking for the next block
    rows: Tensor  # [pairs], of the held-out items, counted from the block's first case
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


class ScoreBlocks:
    """Keeps the cases on the device, so that a later pass copies nothing to it."""

    def __init__(self, cases: Cases, n_items: int, device: torch.device) -> None:
        self.cases, self.n_items, self.device = cases, n_items, device
        self._users, targets = self._place(cases.users), cases.targets
        self._held_rows, self._held_items = self._place(targets.rows), self._place(targets.items)
        # Successive histories overlap, and together grow with the square of a user's rows.
        self._keeps_cells = (cases.ends - cases.starts).sum() <= len(cases.items)
        self._excluded = None if cases.excluded is None else self._place(cases.excluded)
        self._cells: dict[tuple[int, int], Tensor] = {}

    def scored(self, score: Scorer) -> Iterator[ScoreBlock]:
        n_cases = len(self.cases)
        keys = self._place(np.arange(n_cases)) if isinstance(score, ByCase) else self._users
        n_blocks = math.ceil(n_cases / block_size(self.n_items, self.device))
        size = math.ceil(n_cases / n_blocks)
        starts = range(0, n_cases, size)
        for start in tracked(starts, "ranking", len(starts)):
            if start and start % (BLOCKS_PER_RELEASE * size) == 0 and self.device.type == "cpu":
                release_freed_memory()
            cases = slice(start, min(start + size, n_cases))
            scores = checked_scores(score, keys[cases], self.n_items)
            if self._excluded is not None:
                scores = scores.index_fill(1, self._excluded, -math.inf)
            held = self.cases.targets.span(cases)
            with _masked(scores.view(-1), self._left_out(cases)):
                yield ScoreBlock(
                    cases, scores, self._held_rows[held] - start, self._held_items[held]
                )

    def _left_out(self, block: slice) -> Tensor:
        if (cells := self._cells.get((block.start, block.stop))) is None:
            sets = self.cases.left_out(block)
            cells = self._place(sets.rows * self.n_items + sets.items)
            if self._keeps_cells:
                self._cells[block.start, block.stop] = cells
        return cells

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
        method = "score_histories" if isinstance(score, ByCase) else "score(users)"
        raise RecbenchError(
            f"The model's {method} must return a tensor of shape [users, items], "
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
