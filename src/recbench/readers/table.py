"""What every format's reader offers: a look at the table, then the columns asked for."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from recbench.errors import RecbenchError
from recbench.memory import free_host_bytes
from recbench.notes import Note

SAMPLE_ROWS = 300
SHOWN_ROWS = 3  # in a message
_BYTES_PER_ROW = 64  # the least that sorting and splitting need, on top of the text


class UnsettledError(RecbenchError):
    """A file that reads in more than one way, or not in the way taken. Its args: problem, fix."""

    def __str__(self) -> str:
        return " ".join(self.args)


@dataclass(frozen=True, eq=False)
class FileTable:
    file: str  # for messages
    names: Sequence[str] | None  # None without a header
    sample: Sequence[Sequence[str]]  # the first rows, all of one width
    blocks: Callable[[Sequence[int]], Iterable[pa.Table]]  # of the columns at these positions
    notes: list[Note] = field(default_factory=list)  # loading may add to them
    unit: str = "line"
    from_lists: bool = False
    from_baskets: bool = False  # its times are places in a list
    typed: bool = False  # a cell may be a list or a record, and not only text

    @property
    def width(self) -> int:
        return len(self.sample[0] if self.names is None else self.names)

    def title(self, at: int) -> str:
        return excerpt(self.names[at]) if self.names and self.names[at] else f"column {at}"

    def cells(self, at: int) -> list[str]:
        """The first values of a column."""
        return [cell for row in self.sample if (cell := row[at].strip())]

    def load(self, taken: Sequence[int]) -> pa.Table:
        """These columns, and last the number of each row's line."""
        blocks, rows = [], 0
        for found in self.blocks(taken):
            blocks.append(found)
            rows += len(found)
            if (needed := rows * _BYTES_PER_ROW) > (free := free_host_bytes()):
                raise RecbenchError(
                    f"Too little memory for {self.file}: {rows:,} rows need {needed / 2**30:.1f} "
                    f"GiB more, and {free / 2**30:.1f} GiB is free. Use a larger machine, or a "
                    "part of the log."
                )
        return pa.concat_tables(blocks or [block([pa.array([], pa.string())] * len(taken), [])])


def block(columns: Sequence[Any], lines: Any) -> pa.Table:
    names = [*map(str, range(len(columns))), "line"]
    return pa.table([*columns, np.asarray(lines, np.uint32)], names=names)


def cell_text(value: object) -> str:
    """A typed cell as a CSV file would hold it.

    >>> [cell_text(value) for value in (7.0, 2.5, None, float("nan"), "007")]
    ['7', '2.5', '', '', '007']
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value).encode(errors="backslashreplace").decode()  # JSON allows lone surrogates


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows for the terminal: indented, in columns, and cut to a few short cells.

    >>> print(aligned([["user", "item"], ["7", "a\\nb"]]))
      user  item
      7     a b
    """
    cells = [[" ".join(cell[:200].split()) for cell in row[:10]] for row in rows]
    cells = [[cell if len(cell) <= 26 else cell[:23] + "..." for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(f"  {'  '.join(map(str.ljust, row, widths))}".rstrip() for row in cells)


def excerpt(text: object) -> str:
    """A user's text for a message: quoted, on one line, and short."""
    shown = str(text)
    return repr(shown if len(shown) <= 60 else shown[:57] + "...")
