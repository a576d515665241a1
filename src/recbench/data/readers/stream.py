"""From a path to bytes or text: unpacking and decoding, within limits."""

import bz2
import gzip
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from recbench.data.readers.table import UnsettledError
from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.progress import Pace

MAX_LINE = 32 * 2**20  # characters
MAX_UNPACKED = 64 * 2**30  # bytes
MAX_RATIO = 200  # unpacked to packed; real logs reach about 20
FREE_UNPACKED = 32 * 2**20  # up to here any ratio passes
BLOCK = 4 * 2**20  # characters parsed at once

_UNPACKERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


def is_workbook(path: Path) -> bool:
    with _errors(path):
        if not _is_zip(path):
            return False
        with zipfile.ZipFile(path) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return False
            _check_size(path, sum(m.file_size for m in archive.infolist()), path.stat().st_size)
    return True


def first_bytes(path: Path, reading: Reading) -> bytes:
    with _unpacked(path, reading) as (stream, _):
        return stream.read(512)


def all_bytes(path: Path, reading: Reading) -> bytes:
    content = io.BytesIO()
    with _unpacked(path, reading) as (stream, packed):
        while block := stream.read(BLOCK):
            content.write(block)
            _check_size(path, content.tell(), packed())
    return content.getvalue()


def text_blocks(path: Path, reading: Reading) -> Generator[tuple[int, str], None, None]:
    """Blocks of whole lines, each ending in a line feed, with the number of their first line."""
    # JSON's rule tells UTF-8, -16 and -32 apart, with or without a byte-order mark.
    encoding = reading.encoding or json.detect_encoding(first_bytes(path, reading))
    with _unpacked(path, reading) as (stream, packed):
        try:
            text = io.TextIOWrapper(stream, encoding)
        except LookupError:
            raise RecbenchError(
                f"data.encoding={encoding} is unknown. Use a name such as utf-8 or cp1251."
            ) from None
        line, size, pace, whole = 1, 0, Pace(f"reading {path.name}"), path.stat().st_size
        while block := text.read(BLOCK):
            block += text.readline(MAX_LINE)
            size += len(block)
            _check_size(path, size, packed())
            _check_text(path, block, line)
            if line == 1:
                block = block.removeprefix("\ufeff")
            block = block.removesuffix("\x1a")  # the end mark of old Windows tools
            yield line, block if block.endswith("\n") else block + "\n"
            line += block.count("\n")
            pace.reached(packed() / max(1, whole))


def _check_text(path: Path, block: str, line: int) -> None:
    if (at := block.find("\0")) >= 0:
        line += block.count("\n", 0, at)
        raise RecbenchError(
            f"{path.name} is not a text file, or is damaged: line {line:,} holds a zero byte. "
            "Save it as CSV, JSON lines, Parquet or xlsx, plain or in a gzip or zip file."
        )
    if len(block) - block.rfind("\n", 0, -1) > MAX_LINE:  # only the last line can be this long
        line += block.count("\n", 0, -1)
        raise RecbenchError(
            f"{path.name}, line {line:,}: longer than the limit of {MAX_LINE:,} characters. "
            "Save the file with one interaction per line."
        )


def _check_size(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > min(MAX_UNPACKED, FREE_UNPACKED + MAX_RATIO * packed):
        raise RecbenchError(
            f"{path.name} is past the limit on unpacked size: {MAX_UNPACKED // 2**30} GiB, and "
            f"{MAX_RATIO} times the packed size. If it is a real log, unpack it or take a part."
        )


def _is_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *_DAMAGED) as error:
        if isinstance(error, OSError) and error.strerror:
            raise RecbenchError(f"Cannot read {path}: {error.strerror}.") from None
        raise RecbenchError(
            f"{path.name} cannot be unpacked ({error}). It may be damaged or cut short: "
            "fetch it again, or unpack it with the tool that made it."
        ) from None


@contextmanager
def _unpacked(path: Path, reading: Reading) -> Iterator[tuple[IO[bytes], Any]]:
    """The content, and a function that tells how many packed bytes have given what was read."""
    with _errors(path), ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        stream: Any = file
        if _is_zip(path):
            archive = stack.enter_context(zipfile.ZipFile(file))
            member = _member(path, archive, reading.member)
            _check_size(path, member.file_size, member.compress_size)
            stream = stack.enter_context(archive.open(member))
        start = stream.peek(10)
        for magic, unpack in _UNPACKERS.items():
            if re.match(magic, start):
                stream = stack.enter_context(unpack(stream))
        yield stream, file.tell


def _member(path: Path, archive: zipfile.ZipFile, wanted: str | None) -> zipfile.ZipInfo:
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir()
        and not PurePosixPath(member.filename).name.lower().startswith((".", "readme", "licen"))
    ]
    if not files:
        raise RecbenchError(f"{path.name} is empty: the archive holds no data file.")
    found = [m for m in files if wanted in (None, m.filename, PurePosixPath(m.filename).name)]
    if len(found) != 1:
        names = ", ".join(member.filename for member in files[:20])
        raise UnsettledError(
            f"{path.name} holds {names}.", "Name the one to read with data.member."
        )
    if found[0].flag_bits & 1:
        raise RecbenchError(f"{path.name} is locked with a password. Unpack it first.")
    return found[0]
