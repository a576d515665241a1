"""Matrices, whose rows are users and whose columns are items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.columns import first_rows
from recbench.readers.names import MISSING, header_strength, is_number
from recbench.readers.stream import unpacked
from recbench.readers.table import SAMPLE_ROWS, FileTable, block, cell_text
from recbench.readers.typed import damage_explained
from recbench.readers.values import as_text, matches

MATRIX_MARKET = b"%%MatrixMarket"
_NAMES = ("user", "item", "rating")
_NARROWEST = 5  # columns. Four may be a user, an item, a rating and a time


def open_sparse(path: Path, reading: Reading, is_text: bool) -> FileTable:
    """What SciPy's save_npz writes, or with `is_text` its mmwrite. No pickle is ever loaded."""
    from scipy import io, sparse  # slow to import

    with damage_explained(path, "a sparse matrix"):
        if is_text:
            with unpacked(path, reading) as (content, _):
                matrix = sparse.coo_array(io.mmread(content))
        else:
            matrix = sparse.load_npz(path)
            if hasattr(matrix, "check_format"):  # SciPy trusts the indices from here on
                matrix.check_format(full_check=True)
            matrix = matrix.tocoo()
        filled = np.flatnonzero(matrix.data)
        (users, items), values = matrix.coords, matrix.data[filled]
        cells = block([users[filled], items[filled], values], np.arange(1, len(filled) + 1))
    head = cells[:SAMPLE_ROWS].drop_columns("line").to_pylist()
    sample = [[cell_text(value) for value in row.values()] for row in head]
    notes = [_about(path.name, "Both are numbered from 0.")]
    return FileTable(
        path.name, _NAMES, sample, lambda taken: [cells.select([*taken, 3])], notes, "entry"
    )


def refuse_dense(table: FileTable) -> None:
    """A wide table of a few small numbers has no column of ids."""
    rows = table.sample[_has_first_row_of_items(table) :]
    if table.width < _NARROWEST or len(rows) < 3 or header_strength(table.names or (), ()) > 1:
        return
    labelled = table.names is not None or _has_first_row_of_items(table)
    cells = Counter(cell.strip().lower() for row in rows for cell in row[labelled:])
    try:
        ratings = {cell: float(cell) for cell in cells if cell not in MISSING}
    except ValueError:
        return
    filled = sum(cells[cell] for cell, rating in ratings.items() if rating)
    if (
        len(ratings) <= 11
        and all(abs(r) <= 10 for r in ratings.values())
        and (filled <= 0.75 * cells.total())
    ):
        raise RecbenchError(
            f"{table.file} looks like a matrix, with a row for each user and a column for each "
            "item. If it is, set data.format=matrix. Otherwise set data.columns.user and "
            f"data.columns.item.{first_rows(table)}"
        )


def as_log(matrix: FileTable) -> FileTable:
    """A row for each cell that is neither 0 nor empty. A header names items, and then users too."""
    skipped = int(_has_first_row_of_items(matrix))
    header = matrix.sample[0] if skipped else matrix.names
    start = int(header is not None)
    items = pa.array([name.strip() for name in header or map(str, range(matrix.width))])

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        cells = matrix.load(range(matrix.width))[skipped:]
        users = as_text(cells[0]) if start else pa.array(map(str, range(len(cells))), pa.string())
        for at in range(start, matrix.width):
            text = pc.utf8_trim_whitespace(as_text(cells[at]))
            blank = pc.is_in(pc.utf8_lower(text), pa.array(MISSING)).to_numpy()
            rows = np.flatnonzero(~blank & ~matches(text, r"^0([.,]0*)?(e\+00)?$"))
            columns = users.take(rows), items.take(np.full(len(rows), at)), text.take(rows)
            yield block([columns[role] for role in taken], cells["line"].take(rows))

    how = (
        "The header and the first column give their ids." if start else "Both are numbered from 0."
    )
    notes = [*matrix.notes, _about(matrix.file, how)]
    return FileTable(matrix.file, _NAMES, [["0"] * 3], blocks, notes, matrix.unit, from_lists=True)


def _has_first_row_of_items(table: FileTable) -> bool:
    """A header of numbers is not told from data, except by the word in its corner."""
    if table.names is not None:
        return False
    corner, *items = (cell.strip() for cell in table.sample[0])
    return not is_number(corner) and all(items) and len(set(items)) == len(items)


def _about(file: str, ids: str) -> Note:
    return Note("read_as_matrix", f"The rows of {file} are users, and its columns items. {ids}")
