"""Find the users who cannot have a hit, so that validation need not rank the catalogue for them.

On sparse data most users have no held-out item among their first k. A few popular items are
enough to prove that: if k of them beat each held-out item, the user's metric is zero.
"""

import inspect
from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from recbench.data.item_sets import Ints, ItemSets
from recbench.evaluation.blocks import block_size, checked_scores
from recbench.progress import tracked

ITEMS_PER_RIVAL = 16  # the most popular of the catalogue, one in so many, are the rivals
USERS = 256  # at once. Each is also scored on the others' held-out items, which is wasted
LARGEST_SHARE = 0.2  # of a whole ranking's scores, that screening may cost
ROUNDING = 1e-4  # as a share of a user's largest score. A lead within it proves nothing


class Screen:
    """For a CPU, and a model whose `score` takes the items to score as `among`."""

    def __init__(self, users: Ints, seen: ItemSets, held_out: ItemSets, n_items: int) -> None:
        self._users, self._seen, self._held_out = torch.as_tensor(users), seen, held_out
        self._n_items, self._n_rivals = n_items, n_items // ITEMS_PER_RIVAL
        size = min(USERS, block_size(n_items, self._users.device))
        ends = [*range(0, len(users), size), len(users)]
        self._blocks = [slice(*pair) for pair in pairwise(ends)]
        widths = self._n_rivals + np.diff(held_out.starts[ends])
        cheap = widths @ np.diff(ends) <= LARGEST_SHARE * len(users) * n_items
        # No block may take more memory than one of the whole ranking does.
        self._pays = bool(cheap and (widths <= n_items).all())

    def suits(self, score: Callable[..., Tensor], k: int) -> bool:
        return (
            self._pays
            and k <= self._n_rivals
            and inspect.ismethod(score)
            and "among" in inspect.signature(score, follow_wrapped=False).parameters
        )

    def hopeful(self, score: Callable[..., Tensor], k: int) -> Ints:
        """The rows of the users who may have a held-out item among their first k."""
        hopeful = np.empty(len(self._users), dtype=bool)
        for block in tracked(self._blocks, "screening", len(self._blocks)):
            hopeful[block] = self._ahead(score, block) < k
        return np.flatnonzero(hopeful)

    @cached_property
    def _rivals(self) -> Ints:
        counts = np.bincount(self._seen.items, minlength=self._n_items)
        return np.sort(np.argsort(-counts, kind="stable")[: self._n_rivals])

    @cached_property
    def _seen_rivals(self) -> ItemSets:
        return self._seen.among(self._rivals)

    def _ahead(self, score: Callable[..., Tensor], block: slice) -> np.ndarray:
        """For each user, how many unseen rivals beat the best held-out item."""
        held, seen = self._held_out.span(block), self._seen_rivals.span(block)
        items = torch.as_tensor(np.concatenate([self._rivals, self._held_out.items[held]]))
        scores = checked_scores(partial(score, among=items), self._users[block], len(items)).numpy()
        rivals, others = np.split(scores, [self._n_rivals], axis=1)
        own = others[self._held_out.rows[held] - block.start, np.arange(others.shape[1])]
        best = np.maximum.reduceat(own, self._held_out.starts[block] - held.start)
        beats = rivals > (best + ROUNDING * np.abs(scores).max(1))[:, None]
        beats[self._seen_rivals.rows[seen] - block.start, self._seen_rivals.items[seen]] = False
        counts: np.ndarray = beats.sum(1, dtype=np.uint32)
        return counts
