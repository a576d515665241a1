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
from recbench.evaluation.metrics import Accuracy, Coverage, UserMean, pairs_in_order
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
    members = thirds[:, None] == np.arange(len(USER_GROUPS))
    for group, means, own in zip(USER_GROUPS, _means(values, members, m), members.T, strict=True):
        for name, metric in metrics.items():
            if isinstance(metric, Coverage):
                means[name] = _coverage(lists[own, : metric.k], split.n_items)
        if own.any():
            found.metrics[group] = means

    accuracy = {name: one for name, one in metrics.items() if isinstance(one, Accuracy)}
    hits = _within(hits, max(metric.k for metric in accuracy.values()))
    in_head = _head(split)[items]
    head_sizes = np.add.reduceat(in_head, np.cumsum(m) - m, dtype=np.int64)
    sides = (in_head, head_sizes), (~in_head, m - head_sizes)
    for group, (relevant, sizes) in zip(ITEM_GROUPS, sides, strict=True):
        if not sizes.any():
            continue
        among, absent = _hits_among(hits, relevant, sizes), sizes == 0
        values = {name: metric.of_users(among) for name, metric in accuracy.items()}
        if ranking is not None and "auc" in metrics:
            values["auc"] = pairs_in_order(ranking, relevant, sizes)
        for name, column in values.items():
            column[absent] = np.nan
            found.columns[group_column(group, name)] = pa.array(column, from_pandas=True)
        values |= {"gauc": values["auc"]} if "auc" in values else {}
        (found.metrics[group],) = _means(values, ~absent[:, None], sizes)
    return found


def _means(
    values: Mapping[str, Floats], members: NDArray[np.bool_], held_out: Ints
) -> list[dict[str, float]]:
    """For each column of `members` [users, groups], the means that are defined."""
    table = np.stack(list(values.values()))
    weights = (~np.isnan(table)).astype(float)
    table[weights == 0] = 0
    if "gauc" in values:
        weights[list(values).index("gauc")] *= held_out
    # Not a matrix product, whose rounding would depend on the number of threads.
    sums = np.einsum("mu,gu->gm", np.vstack([table * weights, weights]), members.T.astype(float))
    return [
        {name: total / count for name, total, count in zip(values, *row, strict=True) if count}
        for row in sums.reshape(len(sums), 2, -1).tolist()
    ]


def _within(hits: Hits, k: int) -> Hits:
    top = np.flatnonzero(hits.ranks <= k)
    return Hits(hits.held_out, hits.rows[top], hits.ranks[top], hits.earlier[top], hits.chance[top])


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
