"""From ranked lists to a run's metrics and its table of users."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from recbench.data.cases import Cases
from recbench.data.item_sets import Ints
from recbench.digests import hashed
from recbench.errors import RecbenchError
from recbench.evaluation.groups import Groups
from recbench.evaluation.lists import Lists, NotDefinedError
from recbench.evaluation.measurement import Measurement
from recbench.evaluation.ranks import NO_ITEM, Top
from recbench.exit_status import describe
from recbench.metric import Metric, with_standard
from recbench.notes import Note
from recbench.runs.describing import metric_record
from recbench.runs.result import MetricRecord
from recbench.seeding import globals_restored, seed_globals

UNKNOWN_RANK = 0


@dataclass(frozen=True, eq=False)
class Tested:
    """All that is left of a model's scores, once they are ranked."""

    lists: Lists  # at the largest cutoff
    cases: Cases
    top: Top  # as they were ranked, also under a correction
    targets: Ints  # the held-out items, by case and then by rank
    ranks: Ints  # of those
    counts: dict[str, int | float] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    traits: dict[str, MetricRecord]
    users: pa.Table  # a row per evaluated user: user, top, held_out, ranks, and each metric
    counts: dict[str, int | float]
    notes: tuple[Note, ...]
    groups: dict[str, dict[str, float]]  # `metrics`, for each group of users or items


def measure(tested: Tested, cutoffs: Sequence[int], more: Sequence[Metric] = ()) -> Evaluation:
    """By the standard metrics, and by `more`."""
    at = {k: replace(tested.lists, k=k) for k in cutoffs}
    groups, notes = Groups(tested.lists, tested.cases, tested.targets), list(tested.notes)
    found: dict[str, Measurement] = {}
    traits = {}
    for metric in with_standard(more):
        lists = {metric.key(k): at[k] for k in (at if metric.cutoff else [max(at)])}
        try:
            with metric.function.traced() as code, globals_restored():
                seed_globals(0)
                own = _measurements(metric, lists, groups)
        except NotDefinedError as reason:
            text = f"{metric.name} is left out, because {reason}."
            notes.append(Note.warning("metric_left_out", text))
            continue
        if own:
            found |= own
            code |= {"params": hashed(metric.params)} if code else {}
            if code or metric.needs_features:
                code |= tested.lists.split.features_record(tested.lists.split.data_fingerprint[:6])
            traits[metric.name] = metric_record(metric, code)
        elif metric.position is None:
            text = f"{metric.name} is left out, because it has no value under this protocol."
            notes.append(Note.warning("metric_left_out", text))
    means = {key: float(measurement.compute()) for key, measurement in found.items()}
    users = _users_table(tested, found, groups)
    return Evaluation(means, traits, users, tested.counts, tuple(notes), groups.metrics)


def _measurements(
    metric: Metric, lists: dict[str, Lists], groups: Groups
) -> dict[str, Measurement]:
    found = {}
    try:
        for key, some in lists.items():
            if measurement := Measurement.of(metric, some):
                found[key] = measurement
                groups.add(key, measurement, some)
    except (RecbenchError, NotDefinedError, MemoryError):
        raise
    except Exception as error:
        raise RecbenchError(f"The metric {metric.name} failed. {describe(error)}") from error
    return found


def _users_table(tested: Tested, found: dict[str, Measurement], groups: Groups) -> pa.Table:
    """A user with several cases has the list of the last, and the targets of all."""
    lists, ranks = tested.lists, tested.ranks
    lasts, sizes = (
        np.append(lists.firsts[1:], len(lists.users)) - 1,
        lists.user_sums(lists.n_targets),
    )
    item_ids = pa.array(lists.split.item_ids, pa.string())
    top = tested.top[lasts]
    listed = top != NO_ITEM
    columns = {
        "user": pa.array(lists.user_ids[lasts], pa.string()),
        "top": _list_column(item_ids.take(top[listed]), listed.sum(1)),
        "held_out": _list_column(item_ids.take(tested.targets), sizes),
        "ranks": _list_column(pa.array(ranks, mask=ranks == UNKNOWN_RANK), sizes),
    }
    for key, measurement in found.items():
        if measurement.by_case and measurement.metric.column is None:
            columns[key] = pa.array(measurement.per_user(), from_pandas=True)
    return pa.table(columns | groups.columns)


def _list_column(values: pa.Array, sizes: Ints) -> pa.Array:
    return pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(sizes)]), values)
