"""Join runs that tested one fit with different cutoffs or metrics."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from recbench.runs.stored import StoredRun


@dataclass(frozen=True)
class _Merged(StoredRun):
    newer: StoredRun
    older: StoredRun

    def users(self, columns: Sequence[str] | None = None) -> pa.Table | None:
        read = None if columns is None else list(dict.fromkeys(["user", *columns]))
        table = self.newer.users(read)
        if table is None:
            return self.older.users(columns)
        if (older := self.older.users(read)) is not None:
            position = pc.index_in(table["user"], older["user"].combine_chunks())
            for name in older.column_names:
                if name not in table.column_names:
                    table = table.append_column(name, older[name].take(position))
        return table if columns is None or "user" in columns else table.drop_columns("user")


def merge(newer: StoredRun, older: StoredRun) -> StoredRun | None:
    """Add the older run's metrics to the newer's. None where it has no more, or is another fit."""
    new, old = (_metrics(run) for run in (newer, older))
    if old.keys() <= new.keys() or _fit(newer) != _fit(older) or not _fit(newer)[0]:
        return None
    shared = new.keys() & old.keys()
    if not all(math.isclose(new[name], old[name], rel_tol=1e-9) for name in shared):
        return None
    # Outside lists have no AUC, so they may share no metric, and their file may have changed.
    if not shared and _lists_differ(newer, older):
        return None
    ours, theirs = newer.record.groups, older.record.groups
    groups = {name: theirs.get(name, {}) | ours.get(name, {}) for name in ours | theirs}
    traits = older.record.metric_traits | newer.record.metric_traits
    result = newer.record.but(metrics=old | new, groups=groups, metric_traits=traits)
    return _Merged(newer.source, result, newer.fetch, newer, older)


def _metrics(run: StoredRun) -> dict[str, float]:
    return {name: value for name, value in run.record.metrics.items() if value is not None}


def _fit(run: StoredRun) -> tuple[object, object]:
    return run.record.provenance.split_fingerprint, run.record.fit.params


def _lists_differ(*runs: StoredRun) -> bool:
    lists = []
    for run in runs:
        table = run.users(["user", "top"])
        if table is None or "top" not in table.column_names:
            return False
        lists.append(table.sort_by("user")["top"].to_pylist())
    pairs = zip(*lists, strict=False)
    return any(one[: len(other)] != other[: len(one)] for one, other in pairs)
