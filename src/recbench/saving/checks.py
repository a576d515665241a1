"""What a saved model's files must look like. Each check runs before the file is read whole."""

import mmap
import re
import zipfile
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from recbench.data.features import ARRAYS
from recbench.data.part import Part

_INDEX_BYTES = 2**24
_ROWS = {f"{part}.{column.name}" for part in ("train", "valid", "seen") for column in fields(Part)}
_ROWS |= {"top.items", "top.scores", *(f"features.{name}" for name in ARRAYS)}
_NEEDED_ROWS = {f"{part}.{side}" for part in ("train", "seen") for side in ("users", "items")}
_WEIGHT = re.compile(r"(dense|coo|csr|csc|indices|shape):.+")
_TEXT = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_TEXTS = rb"\[%b(?:, %b)*+\]" % (_TEXT, _TEXT)
_IDS = re.compile(rb'\{"users": %b, "items": %b\}' % (_TEXTS, _TEXTS))


def check_index(path: Path) -> None:
    if path.stat().st_size > _INDEX_BYTES:
        raise ValueError(f"it is larger than {_INDEX_BYTES >> 20} MiB")


def check_ids(path: Path) -> None:
    """Without parsing it, since JSON can take thirty times its size in memory."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if _IDS.fullmatch(content) is None:
            raise ValueError("it is not a list of users and a list of items")


def check_rows(path: Path) -> None:
    if missing := _NEEDED_ROWS - _array_names(path, _ROWS.__contains__):
        raise ValueError(f"it lacks the array {min(missing)!r}")


def check_weights(path: Path) -> None:
    _array_names(path, _WEIGHT.fullmatch)


def _array_names(path: Path, is_known: Callable[[str], object]) -> set[str]:
    """recbench compresses no array, so together they take no more memory than their file."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    names = {member.filename.removesuffix(".npy") for member in members}
    if unknown := sorted(name for name in names if not is_known(name)):
        raise ValueError(f"it has an unknown array, {unknown[0][:80]!r}")
    if sum(member.file_size for member in members) > path.stat().st_size:
        raise ValueError("its arrays are larger than the file")
    return names
