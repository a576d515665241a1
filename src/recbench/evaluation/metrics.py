"""The thirteen metrics. In the formulas, a user holds out m items, and h are in the top k.

torchmetrics' own retrieval metrics count an item scored zero or less as a miss, and disagree on
ties, so these are built on ranks instead.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from recbench.evaluation.item_sets import Ints
from recbench.evaluation.ranks import NO_ITEM, Floats, Hits, Lists, Ranking


class UserMean(Metric):
    """The mean of a value per user. Users for whom it is undefined (NaN) are left out."""

    higher_is_better = True
    is_differentiable = False
    full_state_update = False
    values: list[Tensor]
    weights: list[Tensor]

    def __init__(self) -> None:
        super().__init__()
        self.add_state("values", default=[], dist_reduce_fx="cat")
        self.add_state("weights", default=[], dist_reduce_fx="cat")

    def per_user(self) -> Floats:
        return dim_zero_cat(self.values).numpy()

    def compute(self) -> Tensor:
        # One sum by NumPy, whose rounding depends on neither the batches nor the thread count.
        values, weights = self.per_user(), dim_zero_cat(self.weights).numpy()
        known = ~np.isnan(values)
        mean = np.average(values[known], weights=weights[known]) if known.any() else np.nan
        return torch.tensor(mean, dtype=torch.float64, device="cpu")

    def _add(self, values: NDArray[Any], weights: Ints | None = None) -> None:
        self.values.append(torch.from_numpy(values.astype(np.float64)))
        self.weights.append(torch.from_numpy(np.ones(len(values)) if weights is None else weights))


class Accuracy(UserMean):
    """A sum of gains over the user's hits, so its expectation is a weighted sum too."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = k

    def update(self, hits: Hits) -> None:
        self._add(self.of_users(hits))

    def of_users(self, hits: Hits) -> Floats:
        top = np.flatnonzero(hits.ranks <= self.k)
        rows = hits.rows[top]
        gains = hits.chance[top] * self.gain(hits.ranks[top], hits.earlier[top])
        totals = np.bincount(rows, gains, minlength=len(hits.held_out))
        return totals / self.scale(hits.held_out)

    def gain(self, ranks: Ints, earlier: Ints) -> NDArray[Any] | int:
        """What a hit adds, given its rank and the number of hits before it."""
        return 1

    @abstractmethod
    def scale(self, held_out: Ints) -> NDArray[Any] | float:
        """What each user's sum is divided by."""

    def _most_hits(self, held_out: Ints) -> Ints:
        return held_out.clip(max=self.k)


class Precision(Accuracy):
    """h / k, however short the list."""

    def scale(self, held_out: Ints) -> float:
        return float(self.k)


class Recall(Accuracy):
    """h / m."""

    def scale(self, held_out: Ints) -> Ints:
        return held_out


class F1(Accuracy):
    """2h / (k + m)."""

    def scale(self, held_out: Ints) -> Floats:
        return (float(self.k) + held_out) / 2


class Hit(Accuracy):
    """1 if h > 0."""

    def gain(self, ranks: Ints, earlier: Ints) -> NDArray[Any]:
        return earlier == 0

    def scale(self, held_out: Ints) -> float:
        return 1.0


class MRR(Hit):
    """1 / the rank of the first hit, and 0 with none."""

    def gain(self, ranks: Ints, earlier: Ints) -> Floats:
        return (earlier == 0) / ranks


class MAP(Accuracy):
    """The sum over hits of the precision at that rank, / min(m, k)."""

    def gain(self, ranks: Ints, earlier: Ints) -> Floats:
        return (earlier + 1) / ranks

    def scale(self, held_out: Ints) -> Ints:
        return self._most_hits(held_out)


class NDCG(Accuracy):
    """The sum over hits of 1 / log2(rank + 1), / the same sum for ranks 1 to min(m, k)."""

    def gain(self, ranks: Ints, earlier: Ints) -> Floats:
        return 1 / np.log2(ranks + 1)

    def scale(self, held_out: Ints) -> Floats:
        most = self._most_hits(held_out)
        return np.cumsum(1 / np.log2(np.arange(most.max()) + 2))[most - 1]


def pairs_in_order(ranking: Ranking, relevant: NDArray[np.bool_] | bool, sizes: Ints) -> Floats:
    """Each user's AUC over the `relevant` held-out items, of which they have `sizes`."""
    wrong = np.bincount(ranking.rows, relevant * (ranking.above + ranking.tied / 2))
    pairs = sizes * ranking.negatives
    return 1 - wrong / np.where(pairs > 0, pairs, np.nan)


class AUC(UserMean):
    """The share of (held-out, negative) pairs in the right order. A tie counts a half."""

    def update(self, ranking: Ranking) -> None:
        self._add(pairs_in_order(ranking, True, ranking.held_out), self.weigh(ranking))

    def weigh(self, ranking: Ranking) -> Ints | None:
        return None


class GAUC(AUC):
    """AUC, with users weighted by m."""

    def weigh(self, ranking: Ranking) -> Ints:
        return ranking.held_out


class Novelty(UserMean):
    """The mean over the list of log2(users / max(1, the item's train count)); 0 with no list."""

    def __init__(self, k: int, train_counts: Ints, n_users: int) -> None:
        super().__init__()
        self.k = k
        self.surprise = np.log2(n_users / train_counts.clip(min=1))

    def update(self, lists: Lists) -> None:
        top = lists[:, : self.k]
        listed = top != NO_ITEM
        self._add((self.surprise[top] * listed).sum(1) / listed.sum(1).clip(min=1))


class Premature(UserMean):
    """How many listed items first appear at or after the user's last interaction.

    With times read from train this is `invalid`, and from all three parts, `unreleased`.
    """

    higher_is_better = False

    def __init__(self, k: int, first_times: Ints) -> None:
        super().__init__()
        self.k = k
        self.first_times = first_times

    def update(self, lists: Lists, last_times: Ints) -> None:
        top = lists[:, : self.k]
        self._add(((self.first_times[top] >= last_times[:, None]) & (top != NO_ITEM)).sum(1))


class Coverage(Metric):
    """The number of distinct items in all lists / the size of the catalogue."""

    higher_is_better = True
    is_differentiable = False
    full_state_update = False
    listed: Tensor

    def __init__(self, k: int, n_items: int) -> None:
        super().__init__()
        self.k = k
        empty = torch.zeros(n_items, dtype=torch.bool, device="cpu")
        self.add_state("listed", default=empty, dist_reduce_fx="max")

    def update(self, lists: Lists) -> None:
        top = lists[:, : self.k]
        self.listed[torch.from_numpy(top[top != NO_ITEM])] = True

    def compute(self) -> Tensor:
        return self.listed.double().mean()


ACCURACY: dict[str, type[Accuracy]] = {
    "precision": Precision,
    "recall": Recall,
    "f1": F1,
    "hit": Hit,
    "mrr": MRR,
    "map": MAP,
    "ndcg": NDCG,
}
