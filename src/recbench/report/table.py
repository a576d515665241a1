"""A table of the report, before it becomes HTML, LaTeX or terminal text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from recbench.consistency.names import OVERLAPS
from recbench.report.text import decimal

CLEAR, SHORT, READ_MORE = "*", "\N{DOUBLE DAGGER}", "\N{SECTION SIGN}"
_WRAPPED = 18  # characters


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    mark: str = ""  # any of CLEAR, SHORT and READ_MORE
    rank: str = ""  # the range of ranks that the model may have
    underlined: bool = False
    spread: str = ""  # a standard deviation, shown after a plus-minus sign
    shade: float = 0.0  # from -1, against, to 1, in favour; always beside a number that says so


@dataclass(frozen=True)
class Table:
    name: str  # of its LaTeX file
    title: str
    caption: str
    header: list[str]  # a line break in one starts its next line
    rows: list[list[Cell]]
    words: Sequence[int] = (0,)  # the columns that are aligned left
    folded: bool = False  # on the page, until it is clicked
    spans: Sequence[tuple[str, int]] = ()  # headings over so many columns each, from the second on
    footer: int = 0  # how many of the last rows stand below a rule
    continued: bool = False  # it goes on with the table before it, in the same file

    @property
    def width(self) -> int:
        """In characters, where text wraps and numbers stay whole."""
        total = 0
        for index, cells in enumerate(zip(*self.rows, strict=True)):
            head = max(map(len, self.header[index].split()), default=0)
            body = max(len(cell.text + cell.mark + cell.spread + cell.rank) for cell in cells)
            total += max(min(head, _WRAPPED), min(body, _WRAPPED) if index in self.words else body)
        return total + 2 * len(self.header)


Column = tuple[str, str, Callable[..., str]]  # its heading, the frame's column, its format


def from_frame(
    name: str, title: str, caption: str, frame: pd.DataFrame, columns: Iterable[Column]
) -> Table:
    """Show those of the columns that hold anything."""
    shown = [
        column
        for column in columns
        if column[1] in frame and (frame[column[1]].notna() & (frame[column[1]] != "")).any()
    ]
    cells = [[Cell(form(value)) for value in frame[key]] for _, key, form in shown]
    return Table(
        name=name,
        title=title,
        caption=caption,
        header=[heading for heading, _, _ in shown],
        rows=[list(row) for row in zip(*cells, strict=True)],
        words=[at for at, (_, key, _) in enumerate(shown) if isinstance(frame[key].iloc[0], str)],
    )


def agreement_columns(models: float) -> list[Column]:
    """SRC, and each OR@k with its chance level."""
    return [
        ("SRC", "src", decimal),
        *(
            (f"{name.upper()}\nchance {decimal(int(name[3:]) / models)}", name, decimal)
            for name in OVERLAPS
        ),
    ]
