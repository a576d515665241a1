"""CSV files in which text stays text, also in a spreadsheet.

A cell that a spreadsheet would run as a formula is written with a leading apostrophe. Text that
already looks guarded gets one more, so reading always gives back what was written.
"""

import csv
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

from recbench.errors import RecbenchError
from recbench.files import atomic

_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame atomically, without its index."""
    with atomic(path) as scratch:
        scratch.write_text(csv_text(frame), encoding="utf-8", newline="")


def csv_text(frame: pd.DataFrame) -> str:
    guarded = frame.rename(columns=_guard)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_guard(cell) for cell in frame.iloc[:, position].tolist()]
            guarded.isetitem(position, pd.Series(cells, index=frame.index, dtype=object))
    return exact_csv_text(guarded)


def exact_csv_text(frame: pd.DataFrame) -> str:
    """With no apostrophes, for a program to read."""
    # Some Pythons quote only the characters of the line end, and a bare one would split the row.
    text = frame.to_csv(index=False, lineterminator="\n")
    return frame.to_csv(index=False, lineterminator="\r\n") if "\r" in text else text


def read_csv(path: Path) -> pd.DataFrame:
    """Read a file that `write_csv` wrote, with every cell as text."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise RecbenchError(f"Cannot read {path}: {error.strerror}.") from error
    return parse_csv(content, str(path))


def parse_csv(content: bytes, source: str) -> pd.DataFrame:
    try:
        text = io.StringIO(content.decode("utf-8-sig"), newline="")
        header, *rows = filter(None, csv.reader(text, strict=True))
        cells = [list(map(unguard, row)) for row in rows]
        return pd.DataFrame(cells, columns=list(map(unguard, header)), dtype=str)
    except (csv.Error, ValueError) as error:
        raise RecbenchError(f"{source} is damaged ({error}). Run that job again.") from error


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and needs_guard(cell) else cell


def needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
