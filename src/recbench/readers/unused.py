"""Columns that were not taken, but may change what the rows mean.

The first rows only pick the suspects. A sorted file shows one value there, so the whole column
decides.
"""

import shlex
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from recbench.errors import RecbenchError
from recbench.readers import names
from recbench.readers.columns import Asked, first_rows, key_value
from recbench.readers.rows import Rows
from recbench.readers.table import FileTable, excerpt
from recbench.readers.values import Column

_FEW = 10  # values, as a split or a set of folds has
_NUMBERING = ("id", "idx", "index", "unnamed0", "indexlevel0")


def unused_columns(
    table: FileTable, positions: dict[str, int]
) -> Iterator[tuple[int, str, set[str]]]:
    """Each one's position, plain name and first values in lower case. Lists are left out."""
    for at in range(table.width):
        values = {cell.lower() for cell in table.cells(at)}
        if at not in positions.values() and not any(cell[0] in "[{" for cell in values):
            yield at, names.plain_name(table.names[at]) if table.names else "", values


def suspects_of_log(table: FileTable, positions: dict[str, int], asked: Asked) -> dict[int, str]:
    """The role that each suspect may have."""
    found = {}
    for at, name, values in unused_columns(table, positions):
        is_numbering = table.names is not None and (not name or name.endswith(_NUMBERING))
        is_open = "rating" not in positions or name in names.LABEL_NAMES
        if not values or len(values) > _FEW:
            continue
        if name in names.PART_NAMES or values <= set(names.PART_WORDS):
            found[at] = "part"
        elif values <= {*names.LABELS, *names.MISSING} and is_open and not is_numbering:
            found[at] = "rating"
    return {at: role for at, role in found.items() if asked[role] is None}


def ask_about_suspects(rows: Rows, suspects: dict[int, str]) -> None:
    for at, role in suspects.items():
        column = rows.unused(at)
        counts = count_values(column)
        key = shlex.quote(f"data.columns.{role}={key_value(rows.table, at)}")
        if role == "part" and 1 < len(counts) <= _FEW:
            what = "a split"
            use = f"To train and test as it says, set {key}. To cut the rows afresh"
        elif role == "rating" and _is_label(rows, column, set(map(str.lower, counts))):
            what = "a label"
            use = f"To drop the rows that it marks as negative, set {key}. To keep them"
        else:
            continue
        taken = rows.positions.get(role)
        other = "none" if taken is None else key_value(rows.table, taken)
        raise RecbenchError(
            f"In {rows.table.file}, {column.title} is not used, but looks like {what}: it holds "
            f"{list_values(counts)}. {use}, set {shlex.quote(f'data.columns.{role}={other}')}."
            f"{first_rows(rows.table)}"
        )


def count_values(column: Column) -> dict[str, int]:
    """The rows of each value, from the commonest down."""
    values, counts = pc.utf8_trim_whitespace(column.text()).value_counts().flatten()
    pairs = zip(values.to_pylist(), counts.to_pylist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def list_values(counts: dict[str, int]) -> str:
    listed = [f"{excerpt(value)} ({count:,})" for value, count in list(counts.items())[:_FEW]]
    return ", ".join(listed) + (", ..." if len(counts) > _FEW else "")


def _is_label(rows: Rows, column: Column, values: set[str]) -> bool:
    signs = {names.LABELS.get(value) for value in values - set(names.MISSING)}
    if None in signs or "1" not in signs or len(signs) < 2:
        return False
    return not any(_describes(rows[role], column) for role in ("user", "item"))


def _describes(owners: Column, column: Column) -> bool:
    """Whether each user or item keeps one value over several rows, as with a flag for members."""
    if pa.types.is_nested(owners.values.type):
        return False
    pairs = pa.table({"owner": owners.text(), "value": column.text()})
    count = pc.count_distinct(pairs["owner"]).as_py()
    return (
        3 * count <= len(pairs) and len(pairs.group_by(pairs.column_names).aggregate([])) == count
    )
