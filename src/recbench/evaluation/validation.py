"""The validation metric that stopping and tuning use: one accuracy metric, by full ranking."""

import numpy as np
import torch

from recbench.data.item_sets import Ints, places
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.evaluation.blocks import ScoreBlocks, Scorer
from recbench.evaluation.lists import Lists
from recbench.evaluation.measurement import Measurement
from recbench.evaluation.ordering import ranks_within
from recbench.evaluation.ranks import Hits
from recbench.evaluation.screening import Screen
from recbench.metric import built_in_metrics

STREAM = 0x7A11D  # keeps this sample apart from the draws of another stage with the same seed


class Validator:
    """Built once per fit, and called each epoch.

    With `sample`, it uses at most that many cases, the same ones in every epoch.
    """

    def __init__(
        self,
        split: Split,
        device: torch.device,
        sample: int | None,
        seed: int,
        metric: str = "ndcg@10",
    ) -> None:
        """What `split` calls its test part is the validation part."""
        self._split, cases = split, split.test_cases
        if sample is not None and sample < len(cases):
            cases = cases.only(_sampled(cases.users, sample, np.random.default_rng([seed, STREAM])))
        self.cases, self._blocks = cases, ScoreBlocks(cases, split.n_items, device)
        self._screen = None
        if device.type == "cpu" and not (cases.handed or cases.repeats) and cases.excluded is None:
            self._screen = Screen(cases.users, cases.left_out(), cases.targets, split.n_items)
        name, _, cutoff = metric.partition("@")
        self._metric, self._k = Measurement(built_in_metrics()[name]), int(cutoff)

    def __len__(self) -> int:
        return len(self.cases)

    def __call__(self, score: Scorer) -> float:
        if not len(self):
            raise RecbenchError(
                "No user has both a training and a validation interaction, so there is nothing "
                "to validate on. Use a split with a validation part."
            )
        k = min(self._k, self._blocks.n_items)
        rows, blocks = self._to_rank(score, k)
        targets = blocks.cases.targets
        # One tensor, since many small ones between the large blocks would fragment the heap.
        ranks = torch.empty(len(targets.rows), dtype=torch.int32, device=blocks.device)
        for cases, scores, owners, items in blocks.scored(score):
            ranks[targets.span(cases)] = ranks_within(k, scores, owners, items)
        found = ranks.cpu().numpy()
        pairs = np.flatnonzero(found)
        self._metric.reset()
        hit = rows[targets.rows[pairs]]
        hits = Hits.at(hit, found[pairs].astype(np.int64), self.cases.targets.sizes)
        self._metric.update(Lists(self._k, hits, self._split, self.cases.users))
        return float(self._metric.compute())

    def _to_rank(self, score: Scorer, k: int) -> tuple[Ints, ScoreBlocks]:
        """The rows of the cases that may have a hit, and their blocks."""
        every = self._blocks
        if self._screen is None or not self._screen.suits(score, k):
            return np.arange(len(self)), every
        # The first user is always ranked, so that a NaN in any item's weights is noticed.
        rows = np.union1d(0, self._screen.hopeful(score, k))
        return rows, ScoreBlocks(self.cases.only(rows), every.n_items, every.device)


def _sampled(users: Ints, size: int, rng: np.random.Generator) -> Ints:
    """The rows of `size` random cases, which are dealt round the users, as each counts once."""
    if len(np.unique(users)) == len(users):
        return np.sort(rng.choice(len(users), size, replace=False))
    turns = places(users)[np.argsort(np.lexsort((rng.random(len(users)), users)))]
    return np.sort(np.lexsort((rng.random(len(users)), turns))[:size])
