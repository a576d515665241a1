"""A split that a column holds."""

import numpy as np
from numpy.typing import NDArray

from recbench.data.log import Ids
from recbench.data.settings import DataSettings
from recbench.data.split import PART_NAMES, ROLES
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.phrases import listed
from recbench.readers.names import PART_WORDS
from recbench.readers.rows import Rows
from recbench.readers.table import excerpt
from recbench.readers.unused import count_values, list_values


def read_part_column(rows: Rows, data: DataSettings) -> NDArray[np.int8]:
    """[rows]: each one's place in ROLES."""
    column = rows["part"]
    cells = Ids.of(column.text())
    values = [_plain(value) for value in cells.distinct.to_pylist()]
    meaning = PART_WORDS
    if order := data.parts or (set(values) == {*"012"} and "012"):  # as MMRec numbers them
        parts = PART_NAMES if len(order) == 3 else ("train", "test")
        meaning = dict(zip(map(_plain, order), parts, strict=True))
    found = {value: meaning.get(value) for value in sorted(set(values))}
    if None in found.values() or not {"train", "test"} <= set(found.values()):
        raise RecbenchError(
            f"In {rows.table.file}, {column.title} holds {list_values(count_values(column))}. "
            'List its values for train, validation and test, as in "data.parts=[0,1,2]", or for '
            "train and test alone. Every row needs one of them."
        )
    taken = listed([f"{excerpt(value)} for {part}" for value, part in found.items()], 6)
    text = f"Under split=given, {column.title} holds {taken}."
    rows.table.notes.append(Note("part_column", text))
    return np.array([ROLES.index(meaning[value]) for value in values], np.int8)[cells.codes]


def _plain(value: str) -> str:
    return value.strip().lower().removesuffix(".0")
