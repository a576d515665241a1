"""The validation metric that stopping and tuning use: one accuracy metric, by full ranking."""

import numpy as np
import torch

from recbench.data.split import Part
from recbench.errors import RecbenchError
from recbench.evaluation.blocks import Blocks, Scorer
from recbench.evaluation.item_sets import Ints, ItemSets, evaluated_users
from recbench.evaluation.metrics import ACCURACY
from recbench.evaluation.ordering import ranks_within
from recbench.evaluation.ranks import Hits
from recbench.evaluation.screening import Screen

STREAM = 0x7A11D  # keeps this sample apart from the draws of another stage with the same seed


class Validator:
    """Ranks the catalogue less each user's train items. Built once per fit, called each epoch.

    With `sample`, it uses that many users, the same ones in every epoch.
    """

    def __init__(
        self,
        train: Part,
        valid: Part,
        n_users: int,
        n_items: int,
        device: torch.device,
        sample: int | None,
        seed: int,
        metric: str = "ndcg@10",
    ) -> None:
        users = evaluated_users(train, valid, n_users)
        if sample is not None and sample < len(users):
            rng = np.random.default_rng([seed, STREAM])
            users = np.sort(rng.choice(users, sample, replace=False))
        seen = ItemSets.of([train], users, n_users, n_items)
        self._users, self._held_out = users, ItemSets.of([valid], users, n_users, n_items)
        self._blocks = Blocks(users, seen, self._held_out, n_items, device)
        on_cpu = device.type == "cpu"
        self._screen = Screen(users, seen, self._held_out, n_items) if on_cpu else None
        name, _, cutoff = metric.partition("@")
        self._metric = ACCURACY[name](int(cutoff))

    def __len__(self) -> int:
        return len(self._held_out.sizes)

    def __call__(self, score: Scorer) -> float:
        if not len(self):
            raise RecbenchError(
                "No user has both a training and a validation interaction, so there is nothing "
                "to validate on. Use a split with a validation part."
            )
        k = min(self._metric.k, self._blocks.n_items)
        rows, blocks = self._to_rank(score, k)
        # One tensor, since many small ones between the large blocks would fragment the heap.
        ranks = torch.empty(len(blocks.held_out.rows), dtype=torch.int32, device=blocks.device)
        for users, scores, owners, items in blocks.scored(score):
            ranks[blocks.held_out.span(users)] = ranks_within(k, scores, owners, items)
        found = ranks.cpu().numpy()
        pairs = np.flatnonzero(found)
        self._metric.reset()
        hit = rows[blocks.held_out.rows[pairs]]
        self._metric.update(Hits.at(hit, found[pairs].astype(np.int64), self._held_out.sizes))
        return float(self._metric.compute())

    def _to_rank(self, score: Scorer, k: int) -> tuple[Ints, Blocks]:
        """The rows of the users who may have a hit, and their blocks."""
        everyone = self._blocks
        if self._screen is None or not self._screen.suits(score, k):
            return np.arange(len(self)), everyone
        # The first user is always ranked, so that a NaN in any item's weights is noticed.
        rows = np.union1d(0, self._screen.hopeful(score, k))
        sets = everyone.seen.of_rows(rows), everyone.held_out.of_rows(rows)
        return rows, Blocks(self._users[rows], *sets, everyone.n_items, everyone.device)
