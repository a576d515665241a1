"""`--where`: keep the runs that have the given labels."""

import re
from collections.abc import Sequence

from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import Runs, each_run_once, gather
from recbench.consistency.names import REPLICATE_KEYS, ordered_labels
from recbench.errors import RecbenchError
from recbench.phrases import counted, listed

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


def select(runs: Runs, conditions: Sequence[str]) -> Runs:
    """Each condition is `COLUMN=LABEL[,LABEL...]`, and a run must meet them all."""
    if not conditions:
        return runs
    columns = [_columns(row, runs.axes) for row in runs.rows]
    wanted = [_parse(condition, columns) for condition in conditions]
    kept = [
        row
        for row, has in zip(runs.rows, columns, strict=True)
        if all(has[column] in labels for column, labels in wanted)
    ]
    asked = " and ".join(conditions)
    if not kept:
        raise RecbenchError(
            f"No run has {asked}. A run must meet every condition, so drop one, or give one "
            "column its labels as COLUMN=A,B."
        )
    some, total = (len(each_run_once(rows)) for rows in (kept, runs.rows))
    note = f"This report covers {some:,} of {counted(total, 'run')}: {asked}."
    return gather(kept, [note, *runs.notes])


def _columns(row: Row, axes: Sequence[str]) -> dict[str, str]:
    labels = {axis: row.labels.get(axis, "") for axis in axes}
    return labels | {"model": row.model} | dict(zip(REPLICATE_KEYS, row.replicate, strict=True))


def _parse(condition: str, columns: Sequence[dict[str, str]]) -> tuple[str, list[str]]:
    column, equals, text = (part.strip() for part in condition.partition("="))
    if not equals:
        raise RecbenchError(
            f"--where takes COLUMN=LABEL, as in data=ml1m, and not {condition!r}. "
            "Name the sources before --where."
        )
    if column not in columns[0]:
        known = listed(list(columns[0]), 30)
        raise RecbenchError(f"--where knows no column {column!r}. The runs have {known}.")
    present = ordered_labels(has[column] for has in columns)
    labels = [text] if text in present else _COMMA_OUTSIDE_BRACKETS.split(text)
    labels = [label.strip() for label in labels]
    for label in labels:
        if label not in present:
            known = listed([name for name in present if name], 30) or f"no {column}"
            hint = " Put a space between conditions." if "=" in label.partition("[")[0] else ""
            raise RecbenchError(f"No run's {column} is {label!r}. The runs have {known}.{hint}")
    return column, labels
