"""Read the lists or scores that another tool has written."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from recbench.data.readers import formats
from recbench.data.readers.columns import choose, wanted_names
from recbench.data.readers.logs import read_pairs
from recbench.data.readers.names import is_number
from recbench.data.readers.table import Table, UnsettledError
from recbench.data.readers.values import read_numbers
from recbench.data.settings import Reading
from recbench.errors import RecbenchError

_ROLES = ("user", "item", "score", "rank")


def read_recommendations(
    path: Path, columns: Mapping[str, str | int | None]
) -> tuple[pa.Table, tuple[str, ...]]:
    """The columns user and item, and score and rank where the file has them, in file order."""
    asked = {role: columns.get(role) for role in _ROLES}
    wanted = wanted_names(asked)
    try:
        lists = not any(choice is not None for choice in asked.values()) and formats.read(
            path, Reading(), wanted, _holds_lists
        )
        reading = Reading(format="lists" if lists else None)
        return formats.read(path, reading, wanted, lambda table: _read(table, asked))
    except UnsettledError as error:  # the keys that would settle it describe the data's files
        raise RecbenchError(
            f"{error.args[0]} Save the recommendations as a plain UTF-8 CSV file with the header "
            "user,item,score or user,item,rank."
        ) from None


def _holds_lists(table: Table) -> bool:
    """Top-k lists, a user's on each line, are all of one length and so pass for a table."""
    if table.names is not None or table.unit != "line" or table.width < 5:
        return False
    return not any(is_number(c) and not c.strip().isdecimal() for r in table.sample for c in r)


def _read(table: Table, asked: Mapping[str, str | int | None]) -> tuple[pa.Table, tuple[str, ...]]:
    # A column that the user has named is not to be overruled by one that was merely found.
    for role, other in (("score", "rank"), ("rank", "score")):
        if asked[role] not in (None, "none") and asked[other] is None:
            asked = {**asked, other: "none"}
    choice = choose(table, asked, "model.columns")
    columns, notes = choice.load()
    users, items = read_pairs(choice, columns)
    if len(users.codes) == 0:
        raise RecbenchError(f"{table.file} is empty: it has no recommendation to read.")
    result = {"user": users.text(), "item": items.text()}
    if "score" in columns:
        result["score"] = read_numbers(columns["score"], None, required=True)
    if "rank" in columns:
        ranks = read_numbers(columns["rank"], None, required=True)
        columns["rank"].refuse((ranks % 1 != 0) | (ranks < 0) | (ranks > 2**53), "not a rank")
        result["rank"] = ranks.astype(np.int64)
    return pa.table(result), notes
