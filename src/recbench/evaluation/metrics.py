"""The built-in metrics, which conf/metric/ describes. Each is called as a user's is.

Those of accuracy add up a gain for each hit. So they also give their expectation, where a
correction knows only the chance of each rank. One that returns None is not defined for these lists.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from recbench.data.gini import gini_of
from recbench.data.item_sets import Ints
from recbench.data.part import Part
from recbench.evaluation.lists import Lists
from recbench.evaluation.ranks import NO_ITEM, Floats, Hits

_AT_ONCE = 4096  # lists


def precision(lists: Lists) -> Floats:
    return _gains(lists) / float(lists.k)


def recall(lists: Lists) -> Floats:
    return _gains(lists) / lists.n_targets


def capped_recall(lists: Lists) -> Floats:
    return _gains(lists) / _most_hits(lists)


def f1(lists: Lists) -> Floats:
    return _gains(lists) / ((float(lists.k) + lists.n_targets) / 2)


def hit(lists: Lists) -> Floats:
    return _gains(lists, lambda hits: hits.earlier == 0)


def reciprocal_rank(lists: Lists) -> Floats:
    return _gains(lists, lambda hits: (hits.earlier == 0) / hits.ranks)


def average_precision(lists: Lists) -> Floats:
    return _gains(lists, lambda hits: (hits.earlier + 1) / hits.ranks) / _most_hits(lists)


def ndcg(lists: Lists) -> Floats:
    most = _most_hits(lists)
    ideal = np.cumsum(1 / np.log2(np.arange(most.max()) + 2))[most - 1]
    return _gains(lists, lambda hits: 1 / np.log2(hits.ranks + 1)) / ideal


def auc(lists: Lists) -> Floats | None:
    if (ranking := lists.ranking) is None:
        return None
    wrong = np.bincount(ranking.rows, lists.relevant * (ranking.above + ranking.tied / 2))
    pairs = lists.n_targets * ranking.negatives
    return 1 - wrong / np.where(pairs > 0, pairs, np.nan)


def novelty(lists: Lists) -> Floats | None:
    if lists.sampled:
        return None
    surprise = np.log2(lists.split.n_users / lists.item_counts.clip(min=1))
    listed = lists.top != NO_ITEM
    return (surprise[lists.top] * listed).sum(1) / listed.sum(1).clip(min=1)


def coverage(lists: Lists) -> float | None:
    if lists.sampled:
        return None
    return np.count_nonzero(np.bincount(lists.top[lists.top != NO_ITEM])) / len(lists.item_ids)


def gini(lists: Lists) -> float | None:
    if lists.sampled:
        return None
    return gini_of(np.bincount(lists.top[lists.top != NO_ITEM], minlength=len(lists.item_ids)))


def popularity(lists: Lists) -> Floats | None:
    if lists.sampled:
        return None
    sizes = (listed := lists.top != NO_ITEM).sum(1)
    return (lists.item_counts[lists.top] * listed).sum(1) / np.where(sizes, sizes, np.nan)


def diversity(lists: Lists) -> Floats | None:
    """The cosines of all pairs add up to the square of the sum of the unit vectors."""
    if lists.sampled:
        return None
    features, (rows, places) = lists.features, np.nonzero(lists.top != NO_ITEM)
    items, (n_items, _) = lists.top[rows, places], features.shape
    units = sparse.csr_array((1 / features.norms[items], (rows, items)), (len(lists.top), n_items))
    ones = np.ones(len(features.tags))
    tags = sparse.csr_array((ones, features.tags, features.tag_starts), (n_items, features.n_tags))
    pieces = (units[start : start + _AT_ONCE] for start in range(0, len(lists.top), _AT_ONCE))
    squares = np.concatenate(
        [(one @ tags).power(2).sum(1) + np.square(one @ features.values).sum(1) for one in pieces]
    )
    has_any = (np.diff(features.tag_starts) > 0) | features.values.any(1)
    sizes, own = (np.bincount(rows, weights, len(squares)) for weights in (None, has_any[items]))
    return 1 - (squares - own) / np.where(sizes > 1, sizes * (sizes - 1), np.nan)


def invalid(lists: Lists) -> Floats | None:
    return _premature(lists, [lists.split.train])


def unreleased(lists: Lists) -> Floats | None:
    return _premature(lists, list(lists.split.parts.values()))


def _gains(lists: Lists, gain: Callable[[Hits], Any] = lambda hits: 1) -> Floats:
    hits = lists.found.within(lists.k)
    return np.bincount(hits.rows, hits.chance * gain(hits), len(hits.held_out)).astype(float)


def _most_hits(lists: Lists) -> Ints:
    return lists.n_targets.clip(max=lists.k)


def _premature(lists: Lists, parts: Sequence[Part]) -> Floats | None:
    """How many listed items first appear in these parts at or after the user's last row there."""
    split = lists.split
    if lists.sampled or any(part.timestamps is None for part in split.parts.values() if len(part)):
        return None
    first = np.full(split.n_items, np.iinfo(np.int64).max)  # an absent item never appears
    last = np.full(split.n_users, np.iinfo(np.int64).min)
    for part in filter(len, parts):
        assert part.timestamps is not None
        np.minimum.at(first, part.items, part.timestamps)
        np.maximum.at(last, part.users, part.timestamps)
    has_rows = last[lists.users] > np.iinfo(np.int64).min  # a new user has none in train
    counts = ((first[lists.top] >= last[lists.users, None]) & (lists.top != NO_ITEM)).sum(1)
    return np.where(has_rows, counts, np.nan) if has_rows.any() else None
