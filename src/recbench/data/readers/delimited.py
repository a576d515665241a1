"""Tables in text: CSV, TSV, `::` and the like.

Arrow parses the blocks in which every line is one full row, which is nearly all of them. Python's
csv module takes the others, since it is strict about quotes and knows each row's line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recbench.data.readers import stream
from recbench.data.readers.layout import (
    Layout,
    Row,
    filled_length,
    find_layout,
    header_strength,
    not_blank,
)
from recbench.data.readers.table import Cells, Table, UnsettledError, excerpt
from recbench.data.settings import Reading

SEPARATORS = {"tab": "\t", "\\t": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_LIKELY = ("\t", "::", ";", "|", ",", " ")  # of two that fit equally, the earlier is meant
_PARSED = 2**18  # bytes that Arrow takes at once: they fit the CPU's cache
_STAND_IN = "\x1f"  # for a separator of several bytes, which neither parser takes


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoting: str | None

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    def tidy(self, text: str) -> str:
        """Make each gap between cells one delimiter. Quoted cells stay as they are."""
        if self.separator != " " and self.separator == self.delimiter:
            return text
        if self.quoting != "none" and '"' in text:
            return self._tidy_around_quotes(text)
        if self.separator != " ":
            return text.replace(self.separator, self.delimiter)
        if text.startswith(" ") or any(gap in text for gap in ("  ", "\t", " \n", "\n ")):
            text = re.sub(r"[ \t]+", " ", text).replace(" \n", "\n").replace("\n ", "\n")
        return text.removeprefix(" ")

    def _tidy_around_quotes(self, text: str) -> str:
        escaped = r"\\.|" if self.quoting == "backslash" else ""
        quoted = f'"(?:{escaped}[^"]|"")*+"?'  # the next block may be the one to close it
        if self.separator == " ":
            pattern = rf"(?P<cell>(?<![^ \t\n]){quoted})|^[ \t]+|[ \t]+$|(?P<gap>[ \t]+)"
        else:
            gap = re.escape(self.separator)
            pattern = f"(?P<cell>(?:^|(?<={gap})|(?<={_STAND_IN})) *{quoted})|(?P<gap>{gap})"
        delimiter = self.delimiter
        return re.sub(
            pattern,
            lambda found: found["cell"] or (delimiter if found["gap"] else ""),
            text,
            flags=re.MULTILINE | re.DOTALL,
        )

    def reader(self, text: str, strict: bool) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * stream.MAX_LINE))
        return csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.quoting == "backslash" else None,
            skipinitialspace=self.delimiter != " ",
            strict=strict,
        )

    def first_rows(self, head: str, reading: Reading) -> list[Row]:
        reader = self.reader(self.tidy(head), strict=False)
        return not_blank(((reader.line_num, row) for row in reader), reading)


class _BackslashQuotes(Exception):
    """The quotes make no sense doubled, but there are backslashes before them."""


def find_dialect(head: str, reading: Reading, wanted: Collection[str]) -> Dialect:
    """The separator that gives known column names, or else the most rows of one width."""
    if reading.separator:
        separator = SEPARATORS.get(reading.separator, reading.separator)
        if set(separator) & set('"\r\n\\\0'):
            raise UnsettledError(
                f"{excerpt(separator)} cannot separate columns.",
                "Set data.separator to comma, semicolon, tab, pipe, space or other characters.",
            )
        return Dialect(separator, reading.quoting)

    def fit(dialect: Dialect) -> tuple[bool, float]:
        rows = [cells for _, cells in dialect.first_rows(head, reading)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        share = max(widths.values(), default=0) / max(1, len(rows))
        named = any(len(row) > 1 and header_strength(row, wanted) > 1 for row in rows[:30])
        if dialect.separator == " ":  # dates and titles hold spaces, so this is the last resort
            return named and share > 0.5, 0.25 * bool(widths)
        return named, share

    return max((Dialect(separator, reading.quoting) for separator in _LIKELY), key=fit)


def open_delimited(
    path: Path, reading: Reading, wanted: Collection[str], dialect: Dialect, rows: list[Row]
) -> Table:
    layout = find_layout(rows, reading, wanted, path.name)
    load = partial(_load, path, reading, dialect, layout)
    return Table(path.name, layout.names, layout.sample, load, layout.notes)


def _load(
    path: Path, reading: Reading, dialect: Dialect, layout: Layout, taken: Sequence[int]
) -> Cells:
    notes: list[str] = []
    try:
        blocks = _blocks(path, reading, dialect, layout, taken, notes)
        cells = Cells.join(blocks, len(taken), path.name)
    except _BackslashQuotes:
        return _load(path, reading, replace(dialect, quoting="backslash"), layout, taken)
    return replace(cells, notes=tuple(notes[:1]))


def _blocks(
    path: Path,
    reading: Reading,
    dialect: Dialect,
    layout: Layout,
    taken: Sequence[int],
    notes: list[str],
) -> Iterator[Cells]:
    open_row = ""  # the lines of a row whose quotes the last block did not close
    open_line = 0
    for line, block in chain(stream.text_blocks(path, reading), [(0, "")]):
        at_end = not block
        if not at_end and line < layout.first_line:
            block, line = block.split("\n", layout.first_line - line)[-1], layout.first_line
        text = dialect.tidy(open_row + block)
        line = open_line if open_row else line
        if not text:
            continue
        cells = _parse_regular(text, line, dialect, layout.width, taken)
        open_row = ""
        if cells is None:
            cells, used = _parse_by_row(text, line, dialect, layout, taken, path.name)
            notes += cells.notes
            open_row, open_line = text.split("\n", used)[-1], line + used
        if open_row and (at_end or len(open_row) > stream.MAX_LINE):
            raise _quote_error(open_row, open_line, dialect, path.name)
        yield cells


def _parse_regular(
    text: str, line: int, dialect: Dialect, width: int, taken: Sequence[int]
) -> Cells | None:
    """The cells, if every line is one row of the right width with nothing odd about it."""
    quoted = dialect.quoting != "none" and '"' in text
    if (dialect.quoting == "backslash" and "\\" in text) or text.startswith("\ufeff"):
        return None
    content = text.encode()
    if quoted:
        gap = f"\\x{ord(dialect.delimiter):02x}"
        cell = f'(?:"(?:[^"\\n]|"")*"| *(?:[^" \\n{gap}][^\\n{gap}]*)?)'
        lines = f"\\A(?:{cell}(?:{gap}{cell})*\\n)*\\z"
        if not pc.match_substring_regex(pa.scalar(content, pa.binary()), lines).as_py():
            return None
    names = [str(at) for at in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_PARSED),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, quote_char=quoted and '"'),
            pyarrow.csv.ConvertOptions(
                include_columns=[names[at] for at in taken],
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")):
        return None
    if pc.any(pc.equal(pc.utf8_trim_whitespace(table.column(0)), "")).as_py():
        return None  # perhaps a row of empty cells
    return Cells(table.columns, np.arange(line, line + len(table), dtype=np.uint32))


def _parse_by_row(
    text: str, line: int, dialect: Dialect, layout: Layout, taken: Sequence[int], file: str
) -> tuple[Cells, int]:
    """The cells of the complete rows, and how many lines those take up."""
    reader = dialect.reader(text, strict=True)
    columns: list[list[str]] = [[] for _ in taken]
    notes: list[str] = []
    lines, used = [], 0
    try:
        for row in reader:
            if filled_length(row):
                cells = row if len(row) == layout.width else layout.fit(row, line + used, file)
                for column, at in zip(columns, taken, strict=True):
                    column.append(cells[at])
                lines.append(line + used)
            if reader.line_num > used + 1 and not notes:
                notes.append(
                    f"In {file}, quoted text runs over several lines, first at line "
                    f"{line + used:,}. If quotes mean nothing there, set data.quoting=none."
                )
            used = reader.line_num
    except csv.Error as error:
        if "end of data" not in str(error):
            raise _quote_error(text.split("\n", used)[-1], line + used, dialect, file) from None
    return replace(Cells.of_text(columns, lines), notes=tuple(notes)), used


def _quote_error(rest: str, line: int, dialect: Dialect, file: str) -> Exception:
    first = rest.partition("\n")[0]
    if dialect.quoting is None and '\\"' in first:
        return _BackslashQuotes()
    return UnsettledError(
        f"{file}, line {line:,}: a quote opens a cell and does not close it: {excerpt(first)}.",
        "Mend the line, or set data.quoting=none if quotes are ordinary characters in this file.",
    )
