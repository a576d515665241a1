"""One table that was saved as several numbered files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.phrases import listed
from recbench.readers.table import SAMPLE_ROWS, FileTable, block

_ONE_OF = re.compile(r"(.*)-\d+-of-(\d+)(?:-[0-9a-f]{16})?(\..*|)")  # as Hugging Face names them
_ALONE = re.compile(r"(part[-_.]?)?\d+\b.*")  # a name that is a shard's even with no second one
_ASIDE = re.compile(r"(?i)[._~]|readme|licen")


def shards_in(folder: Path) -> list[Path]:
    """Its files, if their names differ in their numbers alone."""
    files = [path for path in folder.iterdir() if not _ASIDE.match(path.name)]
    if len({_family(path) for path in files}) != 1 or not all(map(Path.is_file, files)):
        return []
    if _ONE_OF.fullmatch(files[0].name):
        return with_siblings(files[0])
    return sorted(files, key=_numbers) if len(files) > 1 or _ALONE.fullmatch(files[0].name) else []


def with_siblings(path: Path) -> list[Path]:
    """All the shards of a file such as train-00000-of-00002.parquet. Any other file is alone."""
    if not (found := _ONE_OF.fullmatch(path.name)):
        return [path]
    files = sorted(one for one in path.parent.iterdir() if _family(one) == _family(path))
    if len(files) != int(found[2]):
        raise RecbenchError(
            f"{path.name} is one of {int(found[2])} shards, but {path.parent} has {len(files)}. "
            "Fetch the missing ones, and remove any of another version."
        )
    return files


def is_later_shard(path: Path) -> bool:
    return bool(_ONE_OF.fullmatch(path.name)) and any(
        one < path and _family(one) == _family(path) for one in path.parent.iterdir()
    )


def _family(path: Path) -> str:
    found = _ONE_OF.fullmatch(path.name)
    return "/".join(found.groups()) if found else re.sub(r"\d+", "0", path.name)


def _numbers(path: Path) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", path.name)]


def joined(tables: Sequence[FileTable]) -> FileTable:
    """Its rows are numbered through all the shards."""
    first, *others = [table for table in tables if table.sample] or tables[:1]
    for table in others:
        if (table.names, table.width) != (first.names, first.width):
            raise RecbenchError(
                f"{table.file} and {first.file} have different columns, so they are not shards of "
                "one table. Give both the same header, or name one file."
            )
    files = listed([table.file for table in tables], 2)
    notes = [Note("shards", f"Read {files} as one table."), *first.notes]

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        row, schema = 1, None
        for table in (first, *others):
            for found in table.blocks(taken):
                schema = schema or found.schema
                try:
                    columns = found.cast(schema).columns[:-1]
                except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                    raise RecbenchError(
                        f"The columns of {table.file} and of {first.file} have different types. "
                        "Save all the shards alike."
                    ) from None
                yield block(columns, pa.arange(row, row + len(found)))
                row += len(found)

    sample = [row for table in (first, *others) for row in table.sample][:SAMPLE_ROWS]
    file = f"{first.file} with its other shards"
    return replace(first, file=file, sample=sample, blocks=blocks, notes=notes, unit="row")
