"""Where a grid's table starts: the title rows above it, and its header, if it has one."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pyarrow as pa

from recbench.data.settings import Reading
from recbench.notes import Note
from recbench.readers.names import MISSING, header_strength, is_value
from recbench.readers.table import UnsettledError, block, excerpt

Row = tuple[int, list[str]]  # a line's number and its cells
TITLE_ROWS = 30
MAX_COLUMNS = 10_000
_OR_LISTS = "If each line is a user and its items, set data.format=lists."


@dataclass(frozen=True)
class Layout:
    file: str
    names: list[str] | None
    first_line: int  # of the data
    width: int
    sample: list[list[str]]
    notes: list[Note]

    def block(self, rows: Sequence[Row], taken: Sequence[int]) -> pa.Table:
        """Under a header, a row may leave out empty cells at its end."""
        for line, row in rows:
            is_short = self.names is None and len(row) < self.width
            if is_short or (len(row) > self.width and filled_length(row) > self.width):
                raise UnsettledError(
                    f"{self.file}, line {line:,}: the table has {self.width} cells in a row, and "
                    f"this one has {len(row)}: {excerpt(' '.join(row))}.",
                    "Mend the line, or set data.separator. If it is a title, set data.skip_rows. "
                    + _OR_LISTS,
                )
        columns = [[row[at] if at < len(row) else "" for _, row in rows] for at in taken]
        return block([pa.array(cells, pa.string()) for cells in columns], [at for at, _ in rows])


def filled_length(row: Sequence[str]) -> int:
    """The length of a row without the empty cells at its end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def find_layout(rows: list[Row], reading: Reading, wanted: Collection[str], file: str) -> Layout:
    """`rows` are the first that are not blank; `wanted`, the column names that the user set."""
    if any(len(cells) > MAX_COLUMNS for _, cells in rows):
        raise UnsettledError(f"{file} is past the limit of {MAX_COLUMNS:,} columns.", _OR_LISTS)
    start, named = _find_start(rows, reading, wanted, file)
    (line, first), has_header = rows[start], reading.header
    if has_header is None:
        has_header = named or _has_header(rows[start:], file)
    body = [cells for _, cells in rows[start + has_header :]]
    names, width = [cell.strip() for cell in first], len(first)
    if not has_header:
        width = min(Counter(map(len, body)).most_common(1)[0][0], max(map(filled_length, body)))
    sample = [(cells + [""] * width)[:width] for cells in body]
    note = Note(
        "skipped_lines", f"The table in {file} starts at line {line}; the lines above were skipped."
    )
    notes = [note] if start or reading.skip_rows else []
    return Layout(file, names if has_header else None, line + has_header, width, sample, notes)


def _find_start(
    rows: list[Row], reading: Reading, wanted: Collection[str], file: str
) -> tuple[int, bool]:
    """The table's first row, and whether that holds known column names."""
    top = [cells for _, cells in rows[: TITLE_ROWS if reading.skip_rows is None else 1]]
    wide = [at for at, cells in enumerate(top) if not _is_title(cells, rows[-1][1])]
    if not wide:
        raise UnsettledError(
            f"{file} has only one column.",
            "Set data.separator if the columns were not told apart, or data.skip_rows if the "
            "table starts further down.",
        )
    best = max(wide, key=lambda at: header_strength(top[at], wanted))
    strength = 0 if reading.header is False else header_strength(top[best], wanted)
    named = strength >= (1 if best == wide[0] else 2)
    start = best if named else wide[0]
    for line, cells in rows[:start]:
        if _may_be_data(cells, rows[-1][1]) if named else cells[0].strip().isdecimal():
            raise UnsettledError(
                f"{file}, line {line}: {excerpt(' '.join(cells))} may be data, but the table "
                f"seems to start at line {rows[start][0]}.",
                f"Mend the line, or set data.skip_rows={rows[start][0] - 1} to leave it out.",
            )
    return start, named


def _is_title(row: list[str], data: list[str]) -> bool:
    """One cell of text, or a comment that does not fit the data, as "# user,item" would."""
    is_comment = row[0].partition(" ")[0] in ("#", "%", "//") and len(row) != len(data)
    return is_comment or sum(bool(cell.strip()) for cell in row) < 2


def _may_be_data(row: list[str], data: list[str]) -> bool:
    shape, usual = ([is_value(c) for c in cells[: filled_length(cells)]] for cells in (row, data))
    return shape == usual and (any(shape) or " " not in row[0].strip())


def _has_header(rows: list[Row], file: str) -> bool:
    """For a first row with no known name: a header is text above numbers or dates."""
    (line, first), rest = rows[0], [cells for _, cells in rows[1:]]
    if any(is_value(cell) for cell in first):
        return False
    below = [[row[at] for row in rest if at < len(row)] for at in range(len(first))]
    for at, column in enumerate(below):
        is_gap = at > 1 and first[at].strip().lower() in MISSING  # a row that lacks its rating
        if column and all(map(is_value, column)) and not is_gap:
            return True
    recurs = any(cell.strip() and cell in column for cell, column in zip(first, below, strict=True))
    if recurs or all(any(map(str.isdigit, cell)) for cell in first[:2]):
        return False
    raise UnsettledError(
        f"{file}, line {line}: {excerpt(' '.join(first))} may be a header or an interaction.",
        "Set data.header=true or data.header=false.",
    )
