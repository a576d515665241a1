"""From a table to a log."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.data.log import Ids, Log, Times
from recbench.data.settings import ROW_ORDER, DataSettings
from recbench.data.split import VALID
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers import formats, matrices
from recbench.readers.columns import choose, wanted_names
from recbench.readers.id_check import check_ids
from recbench.readers.list_cells import unpack_lists
from recbench.readers.names import HISTORY_NAMES, plain_name
from recbench.readers.nested import unnested
from recbench.readers.parts import read_part_column
from recbench.readers.rows import Rows
from recbench.readers.selection import drop_incomplete, keep_events, negative_labels
from recbench.readers.table import FileTable
from recbench.readers.times import read_times
from recbench.readers.unused import ask_about_suspects, suspects_of_log
from recbench.readers.values import read_numbers

_KEY = "data.columns"


def read_log(path: Path | Sequence[Path], data: DataSettings, train: Log | None = None) -> Log:
    """With `train`, this is a held-out part of the same split, and likely laid out alike."""
    wanted, held_out = wanted_names(dict(data.columns)), train is not None
    lists_from = 3 if train is not None and train.from_lists else None
    log = formats.read(path, data, wanted, lambda t: table_log(t, data, held_out), lists_from)
    pa.default_memory_pool().release_unused()  # the text's memory, which NumPy is about to need
    return log


def file_has_time(path: Path, data: DataSettings) -> bool:
    """Looks at the first rows only. An empty file lacks nothing."""

    def has_time(table: FileTable) -> bool:
        return not table.sample or "timestamp" in choose(
            _long(table, data), dict(data.columns), _KEY
        )

    return formats.read(path, data, wanted_names(dict(data.columns)), has_time)


def table_log(table: FileTable, data: DataSettings, held_out: bool = False) -> Log:
    if not table.sample:
        nothing = Ids.of(pa.array([], pa.string()))
        return Log(nothing, nothing)
    rows = _chosen_rows(_long(table, data), data, held_out)
    dropped: Counter[str] = Counter()
    events = keep_events(rows, data, dropped)
    if data.incomplete == "drop":
        drop_incomplete(rows, data, dropped)
    users, items = rows.ids()
    if data.ids == "checked":
        check_ids(rows, users, items)
    ratings = None
    if "rating" in rows.positions:
        ratings = read_numbers(rows["rating"], data.decimal, data.min_rating is not None)
        if (negative := negative_labels(rows, ratings, data, dropped)) is not None:
            rows.drop(negative)
            (users, items), ratings = rows.ids(), ratings[~negative]
    parts = read_part_column(rows, data) if "part" in rows.positions else None
    return Log(
        users,
        items,
        ratings,
        read_times(rows["timestamp"], data) if "timestamp" in rows.positions else None,
        parts,
        tuple(rows.table.notes),
        events,
        dropped,
        table.from_lists,
        table.names is not None,
        table.from_baskets,
        lacks_valid=parts is not None and VALID not in parts,
    )


def _long(table: FileTable, data: DataSettings) -> FileTable:
    """The table with its users in one column, and its items in another."""
    if data.format == "matrix":
        return matrices.as_log(table)
    if not data.format and None in (data.columns.user, data.columns.item):
        matrices.refuse_dense(table)
    return unnested(table, data.columns.item)


def _chosen_rows(table: FileTable, data: DataSettings, held_out: bool) -> Rows:
    """A row for each interaction, once no unused column is in doubt."""
    asked = dict(data.columns)
    positions = choose(table, asked, _KEY)
    histories = [
        at for at, name in enumerate(table.names or ()) if plain_name(name) in HISTORY_NAMES
    ]
    if not held_out and data.columns.item is None and positions["item"] not in histories:
        positions |= {"history": histories[0]} if histories else {}
    suspects = suspects_of_log(table, positions, asked)
    rows = Rows.load(table, positions, _KEY, suspects)
    ask_about_suspects(rows, suspects, data.decimal)
    rows.forget_unused()
    if "history" in positions:
        _add_histories(rows)
        rows.cells = rows.cells.drop_columns("history")
    unpack_lists(rows, data.format, data.columns.item is not None and data.ids == "checked")
    return rows


def _add_histories(rows: Rows) -> None:
    """RecBole's sequential files name a user's first item only in the history before a target."""
    if rows.positions.keys() & {"rating", "timestamp"}:
        rows.table.notes.append(
            Note.warning(
                "history_only_items",
                f"items that {rows.table.file} has only in {rows['history'].title} are left "
                "out, as they have no rating or time. data.columns.rating=none and "
                "data.columns.timestamp=none take them in.",
            )
        )
        return
    cells = pc.binary_join_element_wise(rows["history"].text(), rows["item"].text(), " ")
    items = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(cells))
    rows.cells = rows.cells.drop_columns("item").append_column("item", items)


def with_row_order(log: Log, data: DataSettings) -> Log:
    """The log with its row numbers as times, if the user has declared that order."""
    if data.columns.timestamp != ROW_ORDER:
        return log
    notes = (*log.notes, Note("row_order", "The order of the rows stands for time."))
    return replace(log, times=Times(np.arange(len(log), dtype=np.int64)), notes=notes)


def require_rows(log: Log, name: str) -> Log:
    if len(log) + log.dropped.total() == 0:
        raise RecbenchError(f"{name} is empty: it has no interaction to read.")
    return log
