"""Cells that hold a list of items, and perhaps lists of their times or scores beside them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.names import ID_LIST, LIST_NAMES, plain_name
from recbench.readers.rows import Rows
from recbench.readers.values import as_text, is_list, matches

_GAPS = r"""[\s,;|\[\]'"]+"""
_TWO_KINDS = r"[;|].*,|,.*[;|]|;.*\||\|.*;|[,;|].*\w\s+\w|\w\s+\w.*[,;|]"  # as in 14|5 15|3


def unpack_lists(rows: Rows, format: str | None, named: bool) -> bool:
    """Give each listed item a row, if there are lists. `named`: the user chose the item column."""
    items = rows.cells["item"]
    if not pa.types.is_nested(items.type) and _holds_lists(rows, format, named):
        items = _split(as_text(items), _GAPS)
    if not is_list(items):
        return False
    owners, sizes = pc.list_parent_indices(items), _sizes(items)
    columns = {"item": pc.list_flatten(items)}
    for role in rows.cells.column_names:
        if role == "item":
            continue
        beside = None if role in ("user", "line") else _as_lists(rows, role, sizes)
        if beside is None and role in ("score", "rank"):
            raise RecbenchError(
                f"{rows.table.file} has lists of items, but one {role} for each list. Set "
                f"{rows.key}.{role}=none to take the order of the lists."
            )
        columns[role] = rows.cells[role].take(owners) if beside is None else pc.list_flatten(beside)
    rows.cells = pa.table(columns)
    text = f"Each item cell of {rows.table.file} was read as a list."
    rows.table.notes.append(Note("list_cells", text))
    return True


def _split(text: pa.ChunkedArray, gaps: str) -> pa.ChunkedArray:
    bare = pc.utf8_trim(pc.replace_substring_regex(text, gaps, "\0"), "\0")
    return pc.split_pattern(pc.if_else(pc.equal(bare, ""), None, bare), "\0")


def _sizes(lists: pa.ChunkedArray) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _as_lists(rows: Rows, role: str, sizes: np.ndarray) -> pa.ChunkedArray | None:
    """A column with a value for each listed item, or None for one with a value for each row."""
    values = rows.cells[role]
    if not is_list(values):
        text = rows[role].text()
        # Dates hold spaces, so those part the values only where nothing else does.
        spaced = not matches(text, r"[,;|]|\d:\d").any()
        values = _split(text, _GAPS if spaced else r"""[\s'"]*[,;|\[\]][\s'"]*""")
        if not matches(text, r"^\s*\[").any() and (_sizes(values) != sizes).any():
            return None
    if (wrong := _sizes(values) != sizes).any():
        raise RecbenchError(
            f"{rows[role].place} {rows.cells['line'][int(wrong.argmax())].as_py():,}: the list in "
            f"{rows[role].title} is not as long as the list of items. Mend the row, or set "
            f"{rows.key}.{role}=none."
        )
    return values


def _holds_lists(rows: Rows, format: str | None, named: bool) -> bool:
    """An id may hold a space too. What is left as one, the check of the ids asks about."""
    table, at = rows.table, rows.positions["item"]
    if format == "list_cells":
        return True
    first = pa.array(table.cells(at), pa.string())
    if table.from_lists:  # they were split at their separator alone
        first = rows["item"].text()[:1000]
    several = matches(first, r'[\s,;|\["]' if table.from_lists else r"[\s,;|\[]")
    if format == "table" or not several.any() or not matches(first, f"^{ID_LIST}$").all():
        return False
    if matches(first, _TWO_KINDS).any():
        return False
    name = plain_name(table.names[at]) if table.names and not table.from_lists else ""
    if format == "lists" or name in LIST_NAMES:
        return True
    # In a log, each pair may be an item and its rating. A score is no whole number.
    if rows.key.startswith("data") and set(_sizes(_split(first, _GAPS))) == {2}:
        return False
    if matches(first, r"^\[").all() or (named and several.mean() >= 0.5):
        return True
    is_bare = table.names is None and table.width == 2
    return is_bare and pc.count_distinct(rows.cells["user"]).as_py() == len(rows.cells)
