"""Who gains from a model: the metrics again, by user group and by item group.

Groups go by the train part's counts, and equal counts by index.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from torchmetrics import Metric

from recbench.data.split import Split
from recbench.evaluation.item_sets import Ints
from recbench.evaluation.metrics import GAUC, Accuracy, Coverage, UserMean, pairs_in_order
from recbench.evaluation.ranks import NO_ITEM, Floats, Hits, Lists, Ranking
from recbench.runs.record import ITEM_GROUPS, USER_GROUP, USER_GROUPS, group_column


@dataclass(frozen=True)
class Groups:
    metrics: dict[str, dict[str, float]] = field(default_factory=dict)  # a group with users has one
    columns: dict[str, pa.Array] = field(default_factory=dict)  # for the table of users


def by_groups(
    split: Split,
    users: Ints,
    lists: Lists,
    items: Ints,
    hits: Hits,
    metrics: Mapping[str, Metric],
    ranking: Ranking | None = None,
) -> Groups:
    """`items` are the held-out ones, by user and then by rank. `metrics` have been updated."""
    found, m = Groups(), hits.held_out
    thirds = _user_thirds(split, users)
    found.columns[USER_GROUP] = pa.array(USER_GROUPS).take(thirds)
    values = {name: one.per_user() for name, one in metrics.items() if isinstance(one, UserMean)}
    for third, group in enumerate(USER_GROUPS):
        if len(rows := np.flatnonzero(thirds == third)):
            means = {
                name: _coverage(lists[rows, : metric.k], split.n_items)
                if isinstance(metric, Coverage)
                else _mean(values[name][rows], m[rows] if isinstance(metric, GAUC) else None)
                for name, metric in metrics.items()
            }
            found.metrics[group] = _defined(means)

    in_head = _head(split)[items]
    owners = np.repeat(np.arange(len(m)), m)
    for group, relevant in zip(ITEM_GROUPS, (in_head, ~in_head), strict=True):
        sizes = np.bincount(owners[relevant], minlength=len(m))
        if not sizes.any():
            continue
        own, absent = _hits_among(hits, relevant, sizes), sizes == 0
        values = {n: one.of_users(own) for n, one in metrics.items() if isinstance(one, Accuracy)}
        if ranking is not None and "auc" in metrics:
            values["auc"] = pairs_in_order(ranking, relevant, sizes)
        for name, column in values.items():
            column[absent] = np.nan
            found.columns[group_column(group, name)] = pa.array(column, from_pandas=True)
        means = {name: _mean(column) for name, column in values.items()}
        means |= {"gauc": _mean(values["auc"], sizes)} if "auc" in values else {}
        found.metrics[group] = _defined(means)
    return found


def _user_thirds(split: Split, users: Ints) -> Ints:
    counts = np.bincount(split.train.users, minlength=split.n_users)[users]
    thirds = np.empty(len(users), np.int64)
    thirds[np.argsort(counts, kind="stable")] = np.arange(len(users)) * 3 // len(users)
    return thirds


def _head(split: Split) -> NDArray[np.bool_]:
    counts = np.bincount(split.train.items, minlength=split.n_items)
    head = np.zeros(split.n_items, bool)
    head[np.argsort(-counts, kind="stable")[: math.ceil(split.n_items / 5)]] = True
    return head


def _hits_among(hits: Hits, relevant: NDArray[np.bool_], sizes: Ints) -> Hits:
    """The relevant items keep their ranks. A user with none is scaled as if they had one."""
    pairs = (np.cumsum(hits.held_out) - hits.held_out)[hits.rows] + hits.earlier
    kept = np.flatnonzero(relevant[pairs])
    rows = hits.rows[kept]
    earlier = (np.cumsum(relevant) - 1)[pairs[kept]] - (np.cumsum(sizes) - sizes)[rows]
    return Hits(sizes.clip(min=1), rows, hits.ranks[kept], earlier, hits.chance[kept])


def _coverage(lists: Lists, n_items: int) -> float:
    return np.count_nonzero(np.bincount(lists[lists != NO_ITEM])) / n_items


def _mean(values: Floats, weights: Ints | None = None) -> float:
    known = ~np.isnan(values)
    if not known.any():
        return math.nan
    if weights is None:
        return float(values[known].mean())
    return float(values[known] @ weights[known] / weights[known].sum())


def _defined(means: dict[str, float]) -> dict[str, float]:
    return {name: value for name, value in means.items() if not math.isnan(value)}
