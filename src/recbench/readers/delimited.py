"""Tables in text: CSV, TSV, `::` and the like.

Arrow parses the blocks in which every line is one full row, which is nearly all of them. Python's
csv module takes the others, since it is strict about quotes and knows each row's line.
DuckDB's sniffer cannot replace this: it skips short first rows and takes a row of text ids for a
header, both in silence.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recbench.data.settings import Reading
from recbench.notes import Note
from recbench.readers import stream
from recbench.readers.layout import TITLE_ROWS, Layout, Row
from recbench.readers.names import ID_LIST, header_strength
from recbench.readers.table import FileTable, UnsettledError, block, excerpt

_NAMED = {"tab": "\t", "\\t": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_LIKELY = ("\t", "::", ";", "|", ",", " ")  # of two that fit equally, the earlier is likelier
_STAND_IN = "\x1f"  # for a separator of several bytes, which neither parser takes
_PARSED = 2**18  # bytes that Arrow takes at once: they fit the CPU's cache


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoting: str | None

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    def delimited(self, text: str) -> str:
        """The text with the delimiter for each separator outside quotes. Spaces include tabs."""
        gap = "\t" if self.separator == " " else self.separator
        if gap == self.delimiter:
            return text
        if self.quoting == "none" or '"' not in text:
            return text.replace(gap, self.delimiter)
        gap, escaped = re.escape(gap), r"\\.|" * (self.quoting == "backslash")
        quoted = rf'(?:^|(?<={gap})|(?<=[ {_STAND_IN}]))"(?:{escaped}[^"]|"")*+"?'
        return re.sub(f"(?ms)({quoted})|{gap}", lambda found: found[1] or self.delimiter, text)

    def may_escape(self, unread: str) -> bool:
        """Whether quotes that make no sense doubled have backslashes before them."""
        return self.quoting is None and '\\"' in unread.partition("\n")[0]

    def rows(self, text: str, line: int, strict: bool = True) -> tuple[list[Row], str]:
        """The rows that are not blank, and the text from the first fault in its quotes on."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * stream.MAX_LINE))
        reader = csv.reader(
            io.StringIO(self.delimited(text), newline="\n"),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if self.quoting == "backslash" else None,
            skipinitialspace=True,
            strict=strict,
        )
        rows, used = [], 0
        with suppress(csv.Error):
            for cells in reader:
                if "".join(cells).strip():
                    rows.append((line + used, cells))
                used = reader.line_num
        return rows, text.split("\n", used)[-1]


def find_dialect(head: str, reading: Reading, wanted: Collection[str], file: str) -> Dialect:
    """The separator that gives known column names, or else the most rows of one width."""
    if reading.separator:
        return Dialect(_NAMED.get(reading.separator, reading.separator), reading.quoting)
    named, share, width = {}, {}, {}
    for gap in _LIKELY:
        rows = [cells for _, cells in Dialect(gap, reading.quoting).rows(head, 1, strict=False)[0]]
        wide = [row for row in rows if len(row) > 1]
        [(width[gap], count)] = Counter(map(len, wide)).most_common(1) or [(1, 0)]
        share[gap] = count / max(1, len(rows))
        named[gap] = any(header_strength(row, wanted) > 1 for row in wide[:TITLE_ROWS])
    # Dates and titles hold spaces, so those are the last resort.
    fit = {gap: (named[gap], share[gap]) for gap in _LIKELY}
    fit[" "] = named[" "] and share[" "] > 0.5, 0.25 * bool(share[" "])
    best = max(_LIKELY, key=fit.__getitem__)
    is_list = re.match(rf"\w+[:{best}]{ID_LIST}\n", head[:1000])
    for gap in _LIKELY[2:] if best in ";|," and not (named[best] or is_list) else ():
        fits = gap != best and share[gap] >= share[best] and width[gap] >= width[best]
        if fits and (gap != " " or width[best] == 2):
            raise UnsettledError(
                f"The columns of {file} may be separated by {best!r} or by {gap!r}.",
                "Set data.separator to comma, semicolon, pipe or space.",
            )
    return Dialect(best, reading.quoting)


def open_delimited(path: Path, reading: Reading, first: Dialect, layout: Layout) -> FileTable:
    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        dialect = first
        rest, line = "", 0  # a row whose quotes are still open, and where it starts
        spans: list[int] = []
        for start, lines in stream.text_blocks(path, reading, layout.first_line):
            text, line = rest + lines, line if rest else start
            if (regular := _parse_regular(text, line, dialect, layout.width, taken)) is not None:
                yield regular
                continue
            rows, rest = dialect.rows(text, line)
            # A cell that is only open at the end of the block would be mended by a quote.
            if dialect.may_escape(rest) and not dialect.rows(rest + '"\n', line)[0]:
                dialect = replace(dialect, quoting="backslash")
                rows, rest = dialect.rows(text, line)
            spans = spans or [at for at, cells in rows if "\n" in "".join(cells)]
            line += text.count("\n") - rest.count("\n")
            yield layout.block(rows, taken)
            if len(rest) > stream.MAX_LINE:
                break
        if dialect.may_escape(rest):
            rows, rest = replace(dialect, quoting="backslash").rows(rest, line)
            yield layout.block(rows, taken)
        if faulty := rest.partition("\n")[0]:
            raise UnsettledError(
                f"{path.name}, line {line:,}: a quote opens a cell and does not close it: "
                f"{excerpt(faulty)}.",
                "Mend the line, or set data.quoting=none if quotes are ordinary characters here.",
            )
        if spans:
            layout.notes.append(
                Note(
                    "quoted_lines",
                    f"In {path.name}, quoted text runs over several lines, first at line "
                    f"{spans[0]:,}. If quotes mean nothing there, set data.quoting=none.",
                )
            )

    return FileTable(path.name, layout.names, layout.sample, blocks, layout.notes)


def _parse_regular(
    text: str, line: int, dialect: Dialect, width: int, taken: Sequence[int]
) -> pa.Table | None:
    """The cells, if every line is one row of the right width with nothing odd about it."""
    content, gap = dialect.delimited(text).encode(), f"\\x{ord(dialect.delimiter):02x}"
    quoted = dialect.quoting != "none" and '"' in text
    if dialect.quoting == "backslash" and "\\" in text:
        return None
    if quoted or dialect.separator == " ":
        plain = f'[^" \\n{gap}][^\\n{gap}]*'
        cell = '(?:"(?:[^"\\n]|"")*"|' + (f"{plain})" if gap == "\\x20" else f" *(?:{plain})?)")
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
    first = table.column(0)
    may_be_blank = (
        not pc.min(pc.binary_length(first)).as_py() or pc.any(pc.utf8_is_space(first)).as_py()
    )
    if may_be_blank or len(table) != np.count_nonzero(
        np.frombuffer(content, np.uint8) == ord("\n")
    ):
        return None
    return block(table.columns, np.arange(line, line + len(table)))
