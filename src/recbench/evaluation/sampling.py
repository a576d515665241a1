"""The negatives of sampled metrics."""

import numpy as np
from numpy.typing import NDArray

from recbench.data.cases import Cases
from recbench.data.item_sets import Ints
from recbench.data.split import Split
from recbench.evaluation.settings import SamplingSettings

STREAM = 0x5A3B1E  # keeps these draws apart from those of another stage with the same seed
DRAWS_PER_BINOMIAL = 10  # past this many draws per item, a multinomial is the cheaper way
MOST_DRAWS = 2**62


class CandidateSampler:
    """Draws among a case's candidates that are no targets.

    Cases are served one by one, in order, from one generator on the host. So the draws depend on
    neither the model, the block size nor the device.
    """

    def __init__(self, split: Split, cases: Cases, settings: SamplingSettings) -> None:
        assert settings.negatives is not None
        self._cases, self._held_out = cases, cases.targets.sizes
        self._negatives = settings.negatives
        self._per_item = settings.per == "item"
        self._rng = np.random.default_rng([settings.seed, STREAM])
        self._uniform = settings.distribution == "uniform"
        self._weights = np.ones(split.n_items, dtype=np.int64)
        if not self._uniform:
            items = np.concatenate([part.items for part in split.parts.values()])
            self._weights = np.bincount(items, minlength=split.n_items).clip(min=1)
        # A lottery in which each item holds as many tickets as its weight.
        self._holders = np.repeat(np.arange(split.n_items, dtype=np.int32), self._weights)
        self._first_tickets = np.cumsum(self._weights) - self._weights

    def draw(self, users: slice) -> NDArray[np.bool_]:
        """[users, items]: which negatives were drawn, for the next block of users."""
        drawn = np.zeros((users.stop - users.start, len(self._weights)), dtype=np.bool_)
        for mask, row in zip(drawn, range(users.start, users.stop), strict=True):
            known = self._cases.no_negatives(row)
            if len(known) == len(mask):
                continue
            if self._per_item:
                mask[self._with_repeats(known, self._negatives * int(self._held_out[row]))] = True
            else:
                mask[self._distinct(known, self._negatives)] = True
        return drawn

    def _with_repeats(self, known: Ints, draws: int) -> NDArray[np.integer]:
        if draws > DRAWS_PER_BINOMIAL * len(self._weights):
            others = self._others(known)
            weights = self._weights[others]
            return others[
                self._rng.multinomial(min(draws, MOST_DRAWS), weights / weights.sum()) > 0
            ]
        # Drawing among all items is cheapest. The draws that meet a known item are made again.
        items = self._holders.take(self._rng.integers(len(self._holders), size=draws))
        is_known = np.zeros(len(self._weights), dtype=np.bool_)
        is_known[known] = True
        again = np.flatnonzero(is_known.take(items))
        tickets = len(self._holders) - self._weights[known].sum()
        items[again] = self._winners(self._rng.integers(tickets, size=len(again)), known)
        return items

    def _distinct(self, known: Ints, count: int) -> NDArray[np.integer]:
        available = len(self._weights) - len(known)
        if count >= available:
            return self._others(known)
        if self._uniform:
            return self._winners(self._rng.choice(available, count, replace=False), known)
        # The first arrivals in a race of exponential clocks are draws without replacement.
        items = self._others(known)
        arrivals = self._rng.standard_exponential(available) / self._weights[items]
        return items[np.argpartition(arrivals, count)[:count]]

    def _others(self, known: Ints) -> Ints:
        return np.delete(np.arange(len(self._weights)), known)

    def _winners(self, tickets: Ints, known: Ints) -> NDArray[np.integer]:
        """Who holds these tickets, when they are numbered without those of the known items."""
        tickets.sort()  # a search for sorted values is several times faster
        skipped = np.concatenate([[0], np.cumsum(self._weights[known])])
        gaps = self._first_tickets[known] - skipped[:-1]
        return self._holders[tickets + skipped[np.searchsorted(gaps, tickets, side="right")]]
