"""Tables whose cells have types: Parquet files, workbooks and DataFrames."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from recbench.data.readers.layout import Row, filled_length, find_layout
from recbench.data.readers.stream import unpacked
from recbench.data.readers.table import SAMPLE_ROWS, Table, UnsettledError, block, cell_text
from recbench.data.settings import Reading
from recbench.errors import RecbenchError

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def _damage(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise errors of many kinds on a damaged file."""
    try:
        yield
    except (RecbenchError, MemoryError):
        raise
    except Exception as error:
        raise RecbenchError(
            f"{path.name} cannot be read as {kind} ({str(error).strip()}). "
            "It may be damaged or cut short: save or fetch it again."
        ) from None


def _numbered(columns: Sequence[Any], first: int = 1) -> pa.Table:
    """With categorical columns decoded, so that they are read by the type of their values."""
    plain = [c.cast(c.type.value_type) if pa.types.is_dictionary(c.type) else c for c in columns]
    return block(plain, pa.arange(first, first + len(columns[0])))


def open_parquet(path: Path, reading: Reading) -> Table:
    """A file, or a folder of parts as Spark writes them."""
    import pyarrow.dataset  # slow to import

    @contextmanager
    def opened() -> Iterator[Any]:
        if path.is_dir():
            with _damage(path, "Parquet"):
                yield pyarrow.dataset.dataset(path.absolute(), partitioning="hive")
        else:
            with unpacked(path, reading) as (stream, _), _damage(path, "Parquet"):
                yield pyarrow.dataset.ParquetFileFormat().make_fragment(stream)

    with opened() as source:
        head = source.head(SAMPLE_ROWS, use_threads=False)
        sample = [[cell_text(value) for value in row.values()] for row in head.to_pylist()]

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        first, names = 1, [head.column_names[at] for at in taken]
        with opened() as source:
            for batch in source.to_batches(columns=names, use_threads=False):
                yield _numbered(batch.columns, first)
                first += len(batch)

    return Table(path.name, head.column_names, sample, blocks, unit="row")


def open_frame(frame: "pd.DataFrame") -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    unnamed = len(frame) > 0 and list(frame.columns) == list(range(frame.shape[1]))
    names = None if unnamed else [str(name) for name in frame.columns]
    sample = [[cell_text(v) for v in row] for row in frame.head(SAMPLE_ROWS).to_numpy(object)]

    def column(series: "pd.Series") -> Any:
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):  # mixed types, or huge integers
            return pa.array(map(cell_text, series.where(series.notna(), None)), pa.string())

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        yield _numbered([column(frame.iloc[:, at]) for at in taken])

    return Table("the DataFrame", names, sample, blocks, unit="row")


def open_workbook(path: Path, reading: Reading, wanted: Collection[str]) -> Table:
    with _workbook(path) as book:
        sheets = {s.title: list(islice(_rows(s, reading), SAMPLE_ROWS)) for s in book.worksheets}
    widths = {name: max((filled_length(r) for _, r in sheets[name]), default=0) for name in sheets}
    found = [name for name in sheets if widths[name] > 1 and reading.sheet in (None, name)]
    if len(found) != 1:
        raise UnsettledError(
            f"{path.name} has the sheets {', '.join(sheets)}.",
            "Name one that holds a table with data.sheet.",
        )

    def padded(rows: Any) -> list[Row]:
        return [(line, cells + [""] * (widths[found[0]] - len(cells))) for line, cells in rows]

    layout = find_layout(padded(sheets[found[0]]), reading, wanted, path.name)

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        with _workbook(path) as book:
            rows = (row for row in _rows(book[found[0]], reading) if row[0] >= layout.first_line)
            yield layout.block(padded(rows), taken)

    notes = [f"Read the sheet {found[0]!r} of {path.name}."] if len(sheets) > 1 else []
    return Table(path.name, layout.names, layout.sample, blocks, notes + layout.notes, "row")


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl  # slow to import, and seldom needed

    with _damage(path, "an xlsx workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            yield book


def _rows(sheet: Any, reading: Reading) -> Iterator[Row]:
    sheet.reset_dimensions()  # some tools record too small a size, which would hide rows
    for line, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        if line > (reading.skip_rows or 0) and filled_length(cells):
            yield line, cells


def _shown(cell: Any) -> str:
    """A cell's text. A failed formula has none, and a format such as 000 gives leading zeros."""
    text = "" if cell.data_type == "e" else cell_text(cell.value)
    if cell.data_type == "n" and text.isdecimal() and set(cell.number_format or "") == {"0"}:
        return text.zfill(len(cell.number_format))
    return text
