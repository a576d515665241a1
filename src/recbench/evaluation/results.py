"""From ranks and lists to a run's metrics and its table of users."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from torchmetrics import Metric

from recbench.data.split import Part, Split
from recbench.evaluation.item_sets import Ints
from recbench.evaluation.metrics import (
    ACCURACY,
    AUC,
    GAUC,
    Coverage,
    Novelty,
    Premature,
    UserMean,
)
from recbench.evaluation.ranks import NO_ITEM, Hits, Lists, Ranking

UNKNOWN_RANK = 0


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    users: pa.Table  # a row per evaluated user: user, top, held_out, ranks, and each metric
    counts: dict[str, int | float]
    notes: tuple[str, ...]
    groups: dict[str, dict[str, float]]  # `metrics`, for each group of users or items


def accuracy_metrics(hits: Hits, cutoffs: Sequence[int]) -> dict[str, Metric]:
    return {
        f"{name}@{k}": _updated(kind(k), hits) for name, kind in ACCURACY.items() for k in cutoffs
    }


def pairwise_metrics(ranking: Ranking) -> dict[str, Metric]:
    return {"auc": _updated(AUC(), ranking), "gauc": _updated(GAUC(), ranking)}


def list_metrics(
    lists: Lists, split: Split, users: Ints, cutoffs: Sequence[int]
) -> dict[str, Metric]:
    counts = np.bincount(split.train.items, minlength=split.n_items)
    metrics = {f"novelty@{k}": _updated(Novelty(k, counts, split.n_users), lists) for k in cutoffs}
    metrics |= {f"coverage@{k}": _updated(Coverage(k, split.n_items), lists) for k in cutoffs}
    parts = [part for part in (split.train, split.valid, split.test) if len(part)]
    if all(part.timestamps is not None for part in parts):
        for name, read in (("invalid", [split.train]), ("unreleased", parts)):
            first, last = _first_and_last_times(read, split)
            metrics |= {
                f"{name}@{k}": _updated(Premature(k, first), lists, last[users]) for k in cutoffs
            }
    return metrics


def means(metrics: Mapping[str, Metric]) -> dict[str, float]:
    return {name: float(metric.compute()) for name, metric in metrics.items()}


def users_table(
    split: Split,
    users: Ints,
    lists: Lists,
    held_out: Ints,
    items: Ints,
    ranks: Ints,
    metrics: Mapping[str, Metric],
    more: Mapping[str, pa.Array],
) -> pa.Table:
    """`items` and their `ranks` are grouped by user, and `held_out` says how many each has."""
    item_ids = pa.array(split.item_ids, pa.string())
    listed = lists != NO_ITEM
    columns = {
        "user": pa.array(split.user_ids[users], pa.string()),
        "top": _list_column(item_ids.take(lists[listed]), listed.sum(1)),
        "held_out": _list_column(item_ids.take(items), held_out),
        "ranks": _list_column(pa.array(ranks, mask=ranks == UNKNOWN_RANK), held_out),
    }
    for name, metric in metrics.items():
        if isinstance(metric, UserMean) and not isinstance(metric, GAUC):
            values = metric.per_user()
            columns[name] = pa.array(values, mask=np.isnan(values))
    return pa.table({**columns, **more})


def _updated(metric: Metric, *inputs: object) -> Metric:
    metric.update(*inputs)
    return metric


def _first_and_last_times(parts: Sequence[Part], split: Split) -> tuple[Ints, Ints]:
    """When each item first appears, and when each user last does. An absent item never appears."""
    first = np.full(split.n_items, np.iinfo(np.int64).max)
    last = np.full(split.n_users, np.iinfo(np.int64).min)
    for part in parts:
        assert part.timestamps is not None
        np.minimum.at(first, part.items, part.timestamps)
        np.maximum.at(last, part.users, part.timestamps)
    return first, last


def _list_column(values: pa.Array, sizes: Ints) -> pa.Array:
    return pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(sizes)]), values)
