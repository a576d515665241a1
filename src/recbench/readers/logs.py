"""From a table to a log."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.data.log import Ids, Log, Times
from recbench.data.settings import NO_COLUMN, ROW_ORDER, DataSettings
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers import formats
from recbench.readers.columns import choose, wanted_names
from recbench.readers.names import HISTORY_NAMES, MISSING, plain_name
from recbench.readers.rows import Rows
from recbench.readers.table import FileTable
from recbench.readers.times import read_times
from recbench.readers.values import read_numbers

_KEY = "data.columns"


def read_log(path: Path, data: DataSettings, train: Log | None = None) -> Log:
    """With `train`, this is a held-out part of the same split, and likely laid out alike."""
    wanted, held_out = wanted_names(dict(data.columns)), train is not None
    lists_from = 3 if train is not None and train.from_lists else None
    log = despite_events(
        lambda d: formats.read(path, d, wanted, lambda t: table_log(t, d, held_out), lists_from),
        data,
    )
    pa.default_memory_pool().release_unused()  # the text's memory, which NumPy is about to need
    return log


def despite_events(read: Callable[[DataSettings], Log], data: DataSettings) -> Log:
    """An event column that nobody asked for only brings a warning, so it never stops a run."""
    try:
        return read(data)
    except RecbenchError:
        if data.events or data.columns.event is not None:
            raise
    log = read(_without_events(data))
    note = Note.warning(
        "unused_events",
        "a column seems to hold events, but could not be used, so all rows count as "
        "positives. To keep some events, set data.columns.event and data.events.",
    )
    return replace(log, notes=(*log.notes, note))


def _without_events(data: DataSettings) -> DataSettings:
    return data.model_copy(update={"columns": data.columns.model_copy(update={"event": NO_COLUMN})})


def file_has_time(path: Path, data: DataSettings) -> bool:
    """Looks at the first rows only. An empty file lacks nothing."""

    def has_time(table: FileTable) -> bool:
        return not table.sample or "timestamp" in choose(
            table, dict(_without_events(data).columns), _KEY
        )

    return formats.read(path, data, wanted_names(dict(data.columns)), has_time)


def table_log(table: FileTable, data: DataSettings, held_out: bool = False) -> Log:
    if not table.sample:
        nothing = Ids.of(pa.array([], pa.string()))
        return Log(nothing, nothing)
    positions = choose(table, dict(data.columns), _KEY)
    histories = [
        at for at, name in enumerate(table.names or ()) if plain_name(name) in HISTORY_NAMES
    ]
    if not held_out and data.columns.item is None and positions["item"] not in histories:
        positions |= {"history": histories[0]} if histories else {}
    rows = Rows.load(table, positions, _KEY)
    if "history" in positions:
        _add_histories(rows)
    rows.unpack_lists(data.format)
    events, dropped = _keep_events(rows, data)
    if data.incomplete == "drop":
        dropped["dropped_incomplete"] = _drop_incomplete(rows, data)
    users, items = rows.ids()
    ratings = times = None
    if "rating" in positions:
        ratings = read_numbers(rows["rating"], data.decimal, data.min_rating is not None)
    if "timestamp" in positions:
        times = read_times(rows["timestamp"], data)
    return Log(
        users,
        items,
        ratings,
        times,
        None,
        tuple(table.notes),
        events,
        dropped,
        table.from_lists,
        table.names is not None,
        table.from_baskets,
    )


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


def _keep_events(rows: Rows, data: DataSettings) -> tuple[Counter[str], Counter[str]]:
    """How many rows each event has, and how many were dropped."""
    if "event" not in rows.positions:
        if data.events:
            raise RecbenchError(
                f"data.events is set, but {rows.table.file} has no event column. Name it with "
                "data.columns.event."
            )
        return Counter(), Counter()
    events = pc.utf8_trim_whitespace(rows["event"].text())
    counts = Counter(
        dict(zip(*(f.to_pylist() for f in events.value_counts().flatten()), strict=True))
    )
    if not data.events:
        return counts, Counter()
    return counts, Counter(
        dropped_event=rows.drop(pc.invert(pc.is_in(events, pa.array(data.events))))
    )


def _drop_incomplete(rows: Rows, data: DataSettings) -> int:
    gaps = {"user": ("",), "item": ("",), "timestamp": MISSING}
    gaps |= {"rating": MISSING} if data.min_rating is not None else {}
    lacking = [
        pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(rows[role].text())), pa.array(spellings))
        for role, spellings in gaps.items()
        if role in rows.positions
    ]
    return rows.drop(reduce(pc.or_, lacking))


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
