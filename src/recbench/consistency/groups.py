"""Results by user group and item group, and whether the best model differs between them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import Runs
from recbench.runs.layout import (
    COLD_GROUP,
    HEAD_GROUPS,
    REPEAT_GROUPS,
    USER_GROUP,
    USER_GROUPS,
    group_column,
)
from recbench.runs.stored import StoredRun

GROUP = "group"  # the axis
KINDS = {"user": USER_GROUPS, "item": (*HEAD_GROUPS, COLD_GROUP), "target": REPEAT_GROUPS}


def groups_table(runs: Runs) -> pd.DataFrame:
    """The table of groups.csv: the columns of results.csv, and the group."""
    pairs = [(at, row) for at, whole in enumerate(runs.rows) for row in _by_group(whole)]
    table = runs.frame().iloc[[at for at, _ in pairs]].reset_index(drop=True)
    for metric in runs.metrics:
        table[metric] = [row.metrics.get(metric) for _, row in pairs]
    table = table.rename(columns={GROUP: f"{GROUP}.axis"})  # a table's own axes can have any name
    table.insert(len(runs.axes), GROUP, [row.labels[GROUP] for _, row in pairs])
    return table


def runs_by_group(runs: Runs, rows: Sequence[Row]) -> Runs:
    """These rows again, with the group as one more axis."""
    found = [row for whole in rows for row in _by_group(whole)]
    return replace(runs, rows=found, axes=[*(a for a in runs.axes if a != GROUP), GROUP], notes=[])


def _by_group(row: Row) -> Iterator[Row]:
    for group, metrics in row.record.groups.items() if row.ok else ():
        assert row.run is not None
        run = _GroupRun(row.source, row.record, row.run.fetch, row.run, group)
        scores = {name: value for name, value in metrics.items() if value is not None}
        yield replace(row, labels=row.labels | {GROUP: group}, metrics=scores, run=run)


@dataclass(frozen=True)
class _GroupRun(StoredRun):
    """A run whose per-user results are those of one group."""

    whole: StoredRun
    group: str

    def users(self, columns: Sequence[str] | None = None) -> pa.Table | None:
        assert columns is not None
        if self.group in USER_GROUPS:
            table = self.whole.users([*columns, USER_GROUP])
            if table is None or USER_GROUP not in table.column_names:
                return None
            return table.filter(pc.equal(table[USER_GROUP], self.group))
        names = {group_column(self.group, name): name for name in columns} | {"user": "user"}
        table = self.whole.users(list(names))
        return (
            None if table is None else table.rename_columns([names[n] for n in table.schema.names])
        )
