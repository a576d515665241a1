"""Who gains from a model: a metric again, by user group and by item group.

Groups go by the train part's counts, and equal counts by index.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recbench.data.cases import Cases
from recbench.data.item_sets import Ints
from recbench.data.split import Split
from recbench.evaluation.lists import Lists
from recbench.evaluation.measurement import Measurement
from recbench.evaluation.ranks import Hits
from recbench.metric import Metric
from recbench.runs.layout import (
    COLD_GROUP,
    HEAD_GROUPS,
    REPEAT_GROUPS,
    USER_GROUP,
    USER_GROUPS,
    group_column,
)


class Groups:
    """Collects the groups' results, one measurement at a time."""

    def __init__(self, lists: Lists, cases: Cases, targets: Ints) -> None:
        """`targets` are the held-out items, by case and then by rank."""
        thirds = _user_thirds(lists, cases)
        self._members = thirds[:, None] == np.arange(len(USER_GROUPS))  # [users, groups]
        self._item_groups = list(_item_groups(lists, cases, targets))
        names = [*compress(USER_GROUPS, self._members.any(axis=0)), *dict(self._item_groups)]
        self.metrics: dict[str, dict[str, float]] = {name: {} for name in names}
        self.columns = {USER_GROUP: pa.array(USER_GROUPS).take(thirds)}  # for the table of users

    def add(self, key: str, whole: Measurement, lists: Lists) -> None:
        metric = whole.metric
        if whole.by_case:
            means = _means(whole, self._members)
        else:
            members = self._members.repeat(np.diff(lists.firsts, append=len(lists.users)), axis=0)
            means = [_of_cases(metric, lists, own) for own in members.T]
        for group, mean in zip(USER_GROUPS, means, strict=True):
            self._keep(group, key, mean)
        for group, among in self._item_groups if metric.accuracy and whole.by_case else ():
            if part := Measurement.of(metric, replace(among, k=lists.k)):
                values = part.per_user()
                self._keep(group, key, *_means(part, ~np.isnan(values)[:, None]))
                if metric.column is None:
                    self.columns[group_column(group, key)] = pa.array(values, from_pandas=True)

    def _keep(self, group: str, key: str, value: float) -> None:
        if not math.isnan(value):
            self.metrics[group][key] = value


def _means(measurement: Measurement, members: NDArray[np.bool_]) -> list[float]:
    """For each column of `members` [users, groups]."""
    values, weights = measurement.per_user(), measurement.user_weights()
    known = ~np.isnan(values)
    table = np.stack([np.where(known, values, 0) * weights, known * weights])
    # Not a matrix product, whose rounding would depend on the number of threads.
    sums = np.einsum("mu,gu->gm", table, members.T.astype(float))
    return [total / count if count else math.nan for total, count in sums.tolist()]


def _of_cases(metric: Metric, lists: Lists, chosen: NDArray[np.bool_]) -> float:
    found = Measurement.of(metric, lists.of_cases(chosen)) if chosen.any() else None
    return float(found.compute()) if found else math.nan


def _item_groups(lists: Lists, cases: Cases, targets: Ints) -> Iterator[tuple[str, Lists]]:
    """For each that has targets: the lists with those alone."""
    in_head = _head(lists.split)[targets]
    members = dict(zip(HEAD_GROUPS, (in_head, ~in_head), strict=True))
    members[COLD_GROUP] = lists.item_counts[targets] == 0
    if cases.repeats:
        repeated = cases.in_history(cases.targets.rows, targets)
        members |= zip(REPEAT_GROUPS, (repeated, ~repeated), strict=True)
    for group, relevant in members.items():
        if relevant.any():
            sizes = np.add.reduceat(relevant, cases.targets.starts[:-1], dtype=np.int64)
            found = _hits_among(lists.found.within(lists.k), relevant, sizes)
            yield group, replace(lists, found=found, relevant=relevant, counted=sizes > 0)


def _user_thirds(lists: Lists, cases: Cases) -> Ints:
    """A new user goes by the history of their first case."""
    split, firsts = lists.split, lists.firsts
    counts = np.bincount(split.train.users, minlength=split.n_users)[cases.users[firsts]]
    counts = np.where(counts > 0, counts, (cases.ends - cases.starts)[firsts])
    thirds = np.empty(len(counts), np.int64)
    thirds[np.argsort(counts, kind="stable")] = np.arange(len(counts)) * 3 // len(counts)
    return thirds


def _head(split: Split) -> NDArray[np.bool_]:
    head = np.zeros(split.n_items, bool)
    head[np.argsort(-split.item_counts, kind="stable")[: math.ceil(split.n_items / 5)]] = True
    return head


def _hits_among(hits: Hits, relevant: NDArray[np.bool_], sizes: Ints) -> Hits:
    """The relevant items keep their ranks. A user with none is scaled as if they had one."""
    pairs = (np.cumsum(hits.held_out) - hits.held_out)[hits.rows] + hits.earlier
    kept = np.flatnonzero(relevant[pairs])
    rows = hits.rows[kept]
    earlier = (np.cumsum(relevant) - 1)[pairs[kept]] - (np.cumsum(sizes) - sizes)[rows]
    entries = rows, hits.ranks[kept], earlier, hits.chance[kept]
    return Hits(sizes.clip(min=1), *entries, hits.is_certain)
