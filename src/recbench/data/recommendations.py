"""Read the lists or scores that another tool has written."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from recbench.data.settings import NO_COLUMN, Reading
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers import algorithms, formats
from recbench.readers.columns import Asked, choose, wanted_names
from recbench.readers.list_cells import unpack_lists
from recbench.readers.names import USUAL_NAMES, is_number, plain_name
from recbench.readers.nested import unnested
from recbench.readers.rows import Rows
from recbench.readers.table import FileTable, UnsettledError
from recbench.readers.values import read_numbers

_ROLES = ("user", "item", "score", "rank", "algorithm")
_KEY = "model.columns"
_SHORTEST_LIST = 5  # cells. A line of four may be a user, an item, a rank and a score


def read_recommendations(
    path: Path, columns: Mapping[str, str | int | None], algorithm: object = None
) -> tuple[pa.Table, tuple[Note, ...]]:
    """The columns user and item, and score and rank where the file has them, in file order.

    `algorithm` chooses among the lists of several, by its value in their column.
    """
    asked = {role: columns.get(role) for role in _ROLES}
    lists_from = _SHORTEST_LIST if all(choice is None for choice in asked.values()) else None
    try:
        return formats.read(
            path,
            Reading(),
            wanted_names(asked),
            lambda table: _read(table, asked, algorithm),
            lists_from,
        )
    except UnsettledError as error:  # the keys that would settle it describe the data's files
        raise RecbenchError(
            f"{error.args[0]} Save the recommendations as a plain UTF-8 CSV file with the header "
            "user,item,score or user,item,rank."
        ) from None


def _read(table: FileTable, asked: Asked, algorithm: object) -> tuple[pa.Table, tuple[Note, ...]]:
    if not table.sample:
        raise RecbenchError(f"{table.file} is empty: it has no recommendation to read.")
    # A column that the user has named is not to be overruled by one that was merely found.
    for role, other in (("score", "rank"), ("rank", "score")):
        if asked[role] not in (None, NO_COLUMN) and asked[other] is None:
            asked = {**asked, other: NO_COLUMN}
    table = unnested(table, asked["item"])
    positions = choose(table, asked, _KEY)
    suspects = algorithms.suspects(table, positions) if asked["algorithm"] is None else []
    rows = Rows.load(table, positions, _KEY, suspects)
    algorithms.keep_one(rows, suspects, None if algorithm is None else str(algorithm))
    if not positions.keys() & {"score", "rank"} and asked["score"] is None:
        _refuse_unnamed_scores(table, rows.positions)
        table.notes.append(
            Note(
                "order_as_ranking",
                f"The order of the items in {table.file} was taken as the ranking.",
            )
        )
    unpack_lists(rows, None, asked["item"] is not None)
    users, items = rows.ids()
    result = {"user": users.text(), "item": items.text()}
    if "score" in positions:
        result["score"] = read_numbers(rows["score"], None, required=True, masks=True)
    if "rank" in positions:
        ranks = read_numbers(rows["rank"], None, required=True)
        rows["rank"].refuse((ranks % 1 != 0) | (ranks < 0) | (ranks > 2**53), "not a rank")
        result["rank"] = ranks.astype(np.int64)
    return pa.table(result), tuple(table.notes)


def _refuse_unnamed_scores(table: FileTable, positions: dict[str, int]) -> None:
    """The rows' order is the ranking only if no column of numbers would rank them otherwise."""
    user, times = positions["user"], set().union(*USUAL_NAMES["timestamp"])
    for at in set(range(table.width)) - set(positions.values()):
        rows = [(row[user], row[at].replace(",", ".")) for row in table.sample]
        if table.names and plain_name(table.names[at]) in times:
            continue
        if not all(is_number(cell) and cell.count(".") < 2 for _, cell in rows):
            continue
        rows.sort(key=lambda row: row[0])
        steps = {float(b) - float(a) for (u, a), (v, b) in pairwise(rows) if u == v}
        counts_up = all(cell.strip().isdecimal() for _, cell in rows) and steps == {1}
        if max(steps, default=0) > 0 and not counts_up:
            raise RecbenchError(
                f"{table.file} has no column of scores or ranks that recbench knows by name, and "
                f"{table.title(at)} is not in the order of the rows. Set {_KEY}.score={at} if "
                f"higher is better, {_KEY}.rank={at} for ranks, or {_KEY}.score=none to take the "
                "order of the rows."
            )
