"""Tables whose cells have types: Parquet files, workbooks and DataFrames."""

import warnings
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.layout import Row, filled_length, find_layout
from recbench.readers.stream import unpacked
from recbench.readers.table import SAMPLE_ROWS, FileTable, UnsettledError, block, cell_text

if TYPE_CHECKING:
    import pandas as pd

_BATCH_BYTES = 2**24


@contextmanager
def damage_explained(path: Path, kind: str) -> Iterator[None]:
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


def open_parquet(path: Path, reading: Reading) -> FileTable:
    """A file, or a folder of parts as Spark writes them."""
    # Slow to import.
    import pyarrow.dataset
    import pyarrow.parquet

    def batches(size: int, columns: list[str] | None = None) -> Generator[Any, None, None]:
        options = {"batch_size": size, "columns": columns, "use_threads": False}
        if path.is_dir():
            with damage_explained(path, "Parquet"):
                parts = pyarrow.dataset.dataset(path.absolute(), partitioning="hive")
                yield from parts.to_batches(**options)
                yield pa.RecordBatch.from_pylist([], parts.schema)
            return
        with unpacked(path, reading) as (stream, _), damage_explained(path, "Parquet"):
            # With a buffer, Arrow does not hold a whole group of rows, which may be the whole file.
            file = pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            yield from file.iter_batches(**options)
            yield pa.RecordBatch.from_pylist([], file.schema_arrow)

    first_rows = []
    with closing(batches(SAMPLE_ROWS)) as stream:
        for batch in stream:  # the last is empty, so that a file with no rows has its names too
            first_rows.append(batch)
            if sum(map(len, first_rows)) >= SAMPLE_ROWS:
                break
    head = pa.Table.from_batches(first_rows)[:SAMPLE_ROWS]
    sample = [[cell_text(value) for value in row.values()] for row in head.to_pylist()]

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        first, names = 1, [head.column_names[at] for at in taken]
        row_bytes = 1 + head.select(names).nbytes // max(1, len(head))  # vectors are large
        for batch in filter(len, batches(min(2**17, 1 + _BATCH_BYTES // row_bytes), names)):
            yield _numbered(batch.select(names).columns, first)
            first += len(batch)

    return FileTable(path.name, head.column_names, sample, blocks, unit="row", typed=True)


def open_frame(frame: "pd.DataFrame") -> FileTable:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    unnamed = len(frame) > 0 and list(frame.columns) == list(range(frame.shape[1]))
    names = None if unnamed else [str(name) for name in frame.columns]
    sample = [[cell_text(v) for v in row] for row in frame.head(SAMPLE_ROWS).to_numpy(object)]

    def column(series: "pd.Series") -> Any:
        if getattr(series.dtype, "categories", series).dtype.name.startswith("interval"):
            series = series.astype(str).where(series.notna())
        if series.dtype == object and isinstance(next(iter(series.dropna()), None), np.ndarray):
            kind = series.dropna().iloc[0].dtype  # Arrow takes no mixture of float32 and float64
            if kind.kind == "f":
                series = series.map(lambda one: np.asarray(one, kind), na_action="ignore")
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):  # mixed types, or huge integers
            return pa.array(map(cell_text, series.where(series.notna(), None)), pa.string())

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        yield _numbered([column(frame.iloc[:, at]) for at in taken])

    return FileTable("the DataFrame", names, sample, blocks, unit="row", typed=True)


def open_workbook(path: Path, reading: Reading, wanted: Collection[str]) -> FileTable:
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

    notes = (
        [Note("sheet", f"Read the sheet {found[0]!r} of {path.name}.")] if len(sheets) > 1 else []
    )
    return FileTable(path.name, layout.names, layout.sample, blocks, notes + layout.notes, "row")


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl  # slow to import, and seldom needed

    with (
        damage_explained(path, "an xlsx workbook"),
        path.open("rb") as file,
        warnings.catch_warnings(),
    ):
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
