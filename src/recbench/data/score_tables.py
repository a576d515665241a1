"""Read a table of results that someone typed or exported, with every cell as text."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers import formats
from recbench.readers.table import FileTable, UnsettledError
from recbench.readers.values import as_text, plain_text


def read_score_table(path: Path, usual_names: Collection[str]) -> tuple[pd.DataFrame, list[str]]:
    """The table, and notes on how it was read. `usual_names` tell its header from a title."""
    try:
        return formats.read(path, Reading(header=True), usual_names, _frame)
    except UnsettledError as error:  # the keys that would settle it describe the data's files
        raise RecbenchError(
            f"{error.args[0]} Save the table as a plain UTF-8 CSV file that starts with its header."
        ) from None


def _frame(table: FileTable) -> tuple[pd.DataFrame, list[str]]:
    if table.names is None:
        raise RecbenchError(f"{table.file} is empty. It needs a header and at least one row.")
    header = [plain_text(name) for name in table.names]
    columns = [as_text(column).to_pylist() for column in table.load(range(table.width)).columns]
    rows = [[plain_text(cell) for cell in row] for row in zip(*columns[:-1], strict=True)]
    if repeats := rows.count(header):
        table.notes.append(
            Note("repeated_header", f"Skipped repeats of the header of {table.file}: {repeats:,}.")
        )
    frame = pd.DataFrame([row for row in rows if row != header], columns=header, dtype=str)
    return frame, [note.text for note in table.notes]
