"""Columns that were not taken, but may change what the rows mean.

The first rows only pick the suspects. A sorted file shows one value there, so the whole column
decides.
"""

import json
import shlex
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recbench.errors import RecbenchError
from recbench.readers import names
from recbench.readers.columns import Asked, first_rows, key_value
from recbench.readers.rows import Rows
from recbench.readers.table import FileTable, excerpt
from recbench.readers.values import Column, read_numbers

_FEW = 10  # values, as a split or a set of folds has
_NUMBERING = ("id", "idx", "index", "unnamed0", "indexlevel0")


class ReturnsError(RecbenchError):
    """`settings` are the data's keys that leave the returns out, and `reason` says so."""

    reason: str
    settings: dict[str, Any]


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
    found: dict[int, str] = {}
    for at, name, values in unused_columns(table, positions):
        is_numbering = table.names is not None and (not name or name.endswith(_NUMBERING))
        is_open = "rating" not in positions or name in names.LABEL_NAMES
        if name in names.QUANTITY_NAMES and "rating" not in positions:
            found |= {at: "rating"} if all(map(names.is_number, values)) else {}
            continue
        if not values or len(values) > _FEW:
            continue
        is_flag = values <= {*names.LABELS, *names.MISSING}
        is_negative = (
            name in names.NEGATIVE_WORDS if is_flag else not all(map(names.is_value, values))
        )
        if name in names.PART_NAMES or values <= set(names.PART_WORDS):
            found[at] = "part"
        elif is_negative and "event" not in positions:
            found[at] = "event"
        elif is_flag and is_open and not is_numbering:
            found[at] = "rating"
    return {at: role for at, role in found.items() if asked[role] is None}


def ask_about_suspects(rows: Rows, suspects: dict[int, str], decimal: str | None) -> None:
    for at, role in suspects.items():
        column = rows.unused(at)
        name = names.plain_name(rows.table.names[at]) if rows.table.names else ""
        if name in names.QUANTITY_NAMES:
            _ask_about_returns(rows, column, key_value(rows.table, at), decimal)
            continue
        counts = count_values(column)
        key = shlex.quote(f"data.columns.{role}={key_value(rows.table, at)}")
        if role == "part" and 1 < len(counts) <= _FEW:
            what = "a split"
            use = f"To train and test as it says, set {key}. To cut the rows afresh"
        elif role == "event" and (kept := _without_negatives(rows, column, name, counts)):
            what = "a mark of dislikes, skips or returns"
            events = shlex.quote(f"data.events={json.dumps(kept, separators=(',', ':'))}")
            use = f"To drop those rows, set {key} {events}. To keep them"
        elif role == "rating" and _is_label(rows, column, set(map(str.lower, counts))):
            what = "a label"
            use = f"To keep only the rows that it marks with 1, true or yes, set {key}. To keep all"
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


def _ask_about_returns(rows: Rows, column: Column, key: str, decimal: str | None) -> None:
    """A shop's log has its returns and cancellations as negative quantities."""
    numbers = read_numbers(column, decimal, required=False)
    if not (count := int((numbers <= 0).sum())) or not (numbers > 0).any():
        return
    least = float(numbers[numbers > 0].min())
    keys = f"{shlex.quote(f'data.columns.rating={key}')} data.min_rating={least:g}"
    found = f"{count:,} of the rows have 0 or less in {column.title}, and would count as purchases"
    error = ReturnsError(
        f"In {rows.table.file}, {found}. To leave those returns out, set {keys}. To keep them, set "
        f"data.columns.rating=none.{first_rows(rows.table)}"
    )
    error.reason = f"{keys} leaves out returns and cancellations: {found}."
    error.settings = {"columns": {"rating": key}, "min_rating": least}
    raise error


def _without_negatives(rows: Rows, column: Column, name: str, counts: dict[str, int]) -> list[str]:
    """The values that show interest. It is empty unless some others do not."""
    if name in names.NEGATIVE_WORDS:
        kept = [value for value in counts if names.LABELS.get(value.lower()) != "1"]
    else:
        kept = [value for value in counts if names.plain_name(value) not in names.NEGATIVE_WORDS]
    if not len(kept) < len(counts) <= _FEW or _describes(rows["item"], column):
        return []
    return kept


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
