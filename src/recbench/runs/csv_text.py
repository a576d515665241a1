"""CSV files in which text stays text, also in a spreadsheet.

A cell that a spreadsheet would run as a formula is written with a leading apostrophe. Text that
already looks guarded gets one more, so reading always gives back what was written.
"""

import codecs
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
    guarded = frame.rename(columns=_guard)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_guard(cell) for cell in frame.iloc[:, position].tolist()]
            guarded.isetitem(position, pd.Series(cells, index=frame.index, dtype=object))
    # Some Pythons quote only the characters of the line end, and a bare one would split the row.
    text = guarded.to_csv(index=False, lineterminator="\n")
    if "\r" in text:
        text = guarded.to_csv(index=False, lineterminator="\r\n")
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def read_csv(path: Path) -> pd.DataFrame:
    """Read every cell as text. An empty cell is the empty string."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise RecbenchError(f"Cannot read {path}: {error.strerror}.") from error
    return parse_csv(content, str(path))


def parse_csv(content: bytes, source: str) -> pd.DataFrame:
    """Parse a table that is separated by commas, semicolons or tabs, as its header shows."""
    text = _decode(content, source)
    first_line = re.sub(r'"[^"]*"', "", text[:100_000]).lstrip("\r\n").partition("\n")[0]
    delimiter = max(",;\t", key=first_line.count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    rows: list[list[str]] = []
    try:
        for row in filter(None, reader):
            if rows and len(row) != len(rows[0]):
                raise csv.Error(f"it has {len(row)} cells and the header has {len(rows[0])}")
            rows.append([_unguard(cell) for cell in row])
    except csv.Error as error:
        raise RecbenchError(f"Cannot read line {reader.line_num} of {source}: {error}.") from error
    if not rows:
        raise RecbenchError(f"{source} is empty. It needs a header and at least one row.")
    header = rows[0]
    if repeated := [name for name in header if name.strip() and header.count(name) > 1]:
        raise RecbenchError(f"{source} has two columns named {repeated[0]!r}. Rename one.")
    return pd.DataFrame(rows[1:], columns=header, dtype=str)


def _decode(content: bytes, source: str) -> str:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise RecbenchError(f"{source} is not UTF-8 text. Save it as CSV in UTF-8.") from error


def _guard(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
