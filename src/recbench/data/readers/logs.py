"""From a table to a log."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.data.log import Ids, Log, Times
from recbench.data.readers import formats
from recbench.data.readers.columns import Choice, choose, wanted_names
from recbench.data.readers.table import Table
from recbench.data.readers.times import read_times
from recbench.data.readers.values import Column, read_ids, read_numbers
from recbench.data.settings import ROW_ORDER, DataSettings
from recbench.errors import RecbenchError


def read_log(path: Path, data: DataSettings) -> Log:
    wanted = wanted_names(data.columns.model_dump())
    log = formats.read(path, data, wanted, lambda table: table_log(table, data))
    pa.default_memory_pool().release_unused()  # the text's memory, which NumPy is about to need
    return log


def file_has_time(path: Path, data: DataSettings) -> bool:
    """Looks at the first rows only."""
    wanted = wanted_names(data.columns.model_dump())
    return formats.read(path, data, wanted, lambda t: "timestamp" in _choose(t, data).positions)


def table_log(table: Table, data: DataSettings) -> Log:
    choice = _choose(table, data)
    columns, notes = choice.load()
    users, items = read_pairs(choice, columns)
    ratings = times = None
    if "rating" in columns:
        ratings = read_numbers(columns["rating"], data.decimal, data.min_rating is not None)
    if "timestamp" in columns:
        times = read_times(columns["timestamp"], data)
    return Log(users, items, ratings, times, notes=notes)


def with_row_order(log: Log, data: DataSettings) -> Log:
    """The log with its row numbers as times, if the user has declared that order."""
    if data.columns.timestamp != ROW_ORDER:
        return log
    notes = (*log.notes, "The order of the rows stands for time.")
    times = Times(np.arange(len(log), dtype=np.int64))
    return replace(log, times=times, notes=notes)


def read_pairs(choice: Choice, columns: dict[str, Column]) -> tuple[Ids, Ids]:
    """The users and the items. Files joined end to end would turn a header into ids."""
    with ThreadPoolExecutor(2) as pool:  # the costliest step of reading, and Arrow frees the GIL
        users, items = pool.map(read_ids, (columns["user"], columns["item"]))
    if names := choice.table.names:
        is_header = np.ones(len(users.codes), bool)
        for role, ids in (("user", users), ("item", items)):
            name = names[choice.positions[role]]
            same = pc.is_in(ids.distinct, pa.array([name, "\ufeff" + name]))
            is_header &= same.to_numpy(zero_copy_only=False)[ids.codes]
        columns["user"].refuse(is_header, "which repeats the header")
    return users, items


def require_rows(log: Log, name: str) -> Log:
    if len(log) == 0:
        raise RecbenchError(f"{name} is empty: it has no interaction to read.")
    return log


def _choose(table: Table, data: DataSettings) -> Choice:
    return choose(table, data.columns.model_dump(), "data.columns")
