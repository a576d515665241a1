"""Tell a file's format from its content, and open it as a table."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers import delimited, grouped, json_records, matrices, shards, stream, typed
from recbench.readers.layout import find_layout
from recbench.readers.table import SAMPLE_ROWS, FileTable, UnsettledError, excerpt

T = TypeVar("T")
# It may start below a comment or a code fence, which the JSON reader then points out.
_JSON = re.compile(r"""\s*((//|#|```).*+\s++)*+(\{\s*["'}]|\[\s*[\[{\]])""")
_NETFLIX = re.compile(r"\s*\d+: *\n\s*\d+(,|\n)")
_HEAD = 2**17  # characters looked at to tell the layout
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old .xls workbook, or has a password. Save it as .xlsx or CSV",
    rb"\x93NUMPY": "a dense NumPy array. Save it with scipy.sparse.save_npz, or as a table",
    rb"(?s).{257}ustar": "a tar archive. Unpack it, and name the file inside",
}


def require_file(path: Path) -> None:
    if not path.exists():
        raise RecbenchError(f"There is no file {path.absolute()}. Check the path.")
    if path.is_dir() and not is_one_table(path):
        raise RecbenchError(f"{path} is a folder. Give the path of one file in it.")
    if not (path.is_file() or path.is_dir()):
        raise RecbenchError(f"{path} is not a regular file. Save its content to one first.")


def is_one_table(folder: Path) -> bool:
    return folder.is_dir() and (_is_parquet_folder(folder) or bool(shards.shards_in(folder)))


def _is_parquet_folder(path: Path) -> bool:
    """Whether it holds the parts of one table, under the names that Spark and Arrow give them."""
    return any(any(path.glob(parts)) for parts in ("part*.parquet", "*=*/**/*.parquet")) or (
        path.suffix == ".parquet" and any(path.glob("*.parquet"))
    )


def read(
    path: Path | Sequence[Path],
    reading: Reading,
    wanted: Collection[str],
    use: Callable[[FileTable], T],
    lists_from: int | None = None,
) -> T:
    """Call `use` on the table of a file, or of its shards.

    `wanted` are the column names that are looked for. Where item lists are expected, `lists_from`
    is the number of cells from which lines of one length are taken for them.
    """
    files = [path] if isinstance(path, Path) else path
    require_file(files[0])
    if files[0].is_dir() and not _is_parquet_folder(files[0]):
        files = shards.shards_in(files[0])
    tables = [_open(file, reading, wanted, lists_from) for file in files]
    return use(shards.joined(tables) if len(tables) > 1 else tables[0])


def _open(
    path: Path, reading: Reading, wanted: Collection[str], lists_from: int | None
) -> FileTable:
    if path.is_dir() or reading.format == "parquet":
        return typed.open_parquet(path, reading)
    with stream.unpacked(path, reading) as (content, _):
        start, member = content.read(512), getattr(content, "name", None)
    if member == stream.WORKBOOK or reading.format == "xlsx":
        return typed.open_workbook(path, reading, wanted)
    if member == stream.SPARSE or start.startswith(matrices.MATRIX_MARKET):
        return matrices.open_sparse(path, reading, is_text=member != stream.SPARSE)
    if start.startswith(b"PAR1") and not reading.format:
        return typed.open_parquet(path, reading)
    for magic, problem in _UNSUPPORTED.items():
        if re.match(magic, start):
            raise RecbenchError(f"{path.name} is {problem}.")
    encoding = reading.encoding or stream.encoding_of(path, reading)
    is_guess = not (reading.encoding or encoding.lower().startswith("utf"))
    reading = reading.model_copy(update={"encoding": encoding})
    head = _head(path, reading)
    try:
        table = _open_text(path, reading, wanted, lists_from, head)
    except UnsettledError as error:
        lines = " / ".join(excerpt(line) for line in head.strip().split("\n")[:3])
        raise UnsettledError(f"{error.args[0]} It begins {lines}.", error.args[1]) from None
    if is_guess:
        text = f"{path.name} was read as {encoding}. If its ids look wrong, set data.encoding."
        table.notes.insert(0, Note.warning("guessed_encoding", text))
    return table


def _open_text(
    path: Path, reading: Reading, wanted: Collection[str], lists_from: int | None, head: str
) -> FileTable:
    kind: str | None = reading.format
    if head.strip() and (kind in ("json", "baskets") or (not kind and _JSON.match(head))):
        return json_records.open_json(path, reading, head)
    if kind == "netflix" or (not kind and _NETFLIX.match(head)):
        return grouped.open_netflix(path, reading)
    if hint := re.match(r'"?sep=([^"\\])"?\n', head):  # Excel's way to state the separator
        head = "\n" + head[hint.end() :]
        reading = reading.model_copy(update={"separator": reading.separator or hint[1]})
    head = head[: 2 * _HEAD]  # a huge line would be parsed once for each likely separator
    dialect = delimited.find_dialect(head, reading, wanted, path.name)
    rows, _ = dialect.rows(head, 1 + (reading.skip_rows or 0), strict=False)
    if not rows:
        return FileTable(path.name, None, [], lambda _: [])
    colons = kind in (None, "lists") and not reading.separator and grouped.has_user_colons(head)
    if not (kind or wanted or reading.header):
        kind = (
            "lists"
            if colons
            else grouped.list_format(rows, dialect.separator, lists_from, path.name)
        )
    if kind in ("lists", "counted"):
        reading = reading.model_copy(update={"format": kind})
        return grouped.open_lists(path, reading, dialect.separator, rows, colons)
    layout = find_layout(rows, reading, wanted, path.name)
    return delimited.open_delimited(path, reading, dialect, layout)


def _head(path: Path, reading: Reading) -> str:
    """The file's first lines, whole."""
    text = ""
    for _, lines in stream.text_blocks(path, reading):
        if len(text := text + lines) >= _HEAD:
            break
    head = "\n".join(text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]) + "\n"
    return head[: head.find("\n", _HEAD) + 1 or None]
