"""From a path to bytes or text: unpacking and decoding, within limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import chardet

from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.progress import Pace
from recbench.readers.table import UnsettledError, excerpt

MAX_LINE = 32 * 2**20  # characters
MAX_RATIO = 200  # unpacked to packed; real logs reach about 20
FREE_UNPACKED = 32 * 2**20  # bytes. Up to here any ratio passes
BLOCK = 4 * 2**20  # characters parsed at once
ENCODING_SAMPLE = 16 * 2**20  # bytes
WORKBOOK = "xl/workbook.xml"  # the member that makes a zip archive a workbook
SPARSE = "format.npy"  # likewise, a SciPy matrix

# What Excel and Notepad save. A log has too few words to tell one 8-bit code page from another.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_UNPACKERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGED = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


@contextmanager
def unpacked(path: Path, reading: Reading) -> Iterator[tuple[Any, Callable[[], int]]]:
    """The content, and a function that tells how many packed bytes have been read."""
    try:
        with ExitStack() as stack:
            stream: Any
            stream = file = stack.enter_context(path.open("rb"))
            if re.match(rb"PK(\x03\x04|\x05\x06)", stream.peek(4)):
                archive = stack.enter_context(zipfile.ZipFile(file))
                stream = stack.enter_context(archive.open(_member(path, archive, reading.member)))
            for magic, unpack in _UNPACKERS.items():
                if re.match(magic, stream.peek(10)):
                    stream = stack.enter_context(unpack(stream))
            yield stream, file.tell
    except _DAMAGED as error:
        if reason := getattr(error, "strerror", None):
            raise RecbenchError(f"Cannot read {path}: {reason}.") from None
        raise RecbenchError(
            f"{path.name} cannot be unpacked ({error}). It may be damaged or cut short: "
            "fetch it again, or unpack it with the tool that made it."
        ) from None


def _member(path: Path, archive: zipfile.ZipFile, wanted: str | None) -> str:
    _check_size(path, sum(member.file_size for member in archive.infolist()), path.stat().st_size)
    for member in {WORKBOOK, SPARSE}.intersection(archive.namelist()):
        return member
    aside = r"(?i)/$|(^|/)(\.|readme|licen)[^/]*$"
    files = [name for name in archive.namelist() if not re.search(aside, name)]
    found = [name for name in files if wanted in (None, name, PurePosixPath(name).name)]
    if len(found) != 1:
        raise UnsettledError(
            f"{path.name} holds {', '.join(files[:20]) or 'no data file'}.",
            "Name the file to read with data.member.",
        )
    return found[0]


def encoding_of(path: Path, reading: Reading) -> str:
    with unpacked(path, reading) as (stream, _):
        start = stream.read(ENCODING_SAMPLE)
    found = chardet.detect(start, max_bytes=ENCODING_SAMPLE, include_encodings=_ENCODINGS)
    return (found["encoding"] or "ascii").replace("ascii", "utf-8")  # accents may come later


def text_blocks(path: Path, reading: Reading, first: int = 1) -> Iterator[tuple[int, str]]:
    """Blocks of whole lines, each with its first line's number, from `first` or `skip_rows` on."""
    first = max(first, 1 + (reading.skip_rows or 0))
    with unpacked(path, reading) as (stream, packed), _decoding(path, reading):
        text = io.TextIOWrapper(stream, reading.encoding)
        line, size, pace, whole = 1, 0, Pace(f"reading {path.name}"), path.stat().st_size
        while lines := text.read(BLOCK):
            lines += text.readline(MAX_LINE)
            size += len(lines)
            _check_size(path, size, packed())
            _check_text(path, lines, line)
            # Files that were joined keep their byte-order marks. Old Windows tools end with \x1a.
            lines = lines.replace("\n\ufeff", "\n").removeprefix("\ufeff").removesuffix("\x1a")
            lines += "" if lines.endswith("\n") else "\n"
            if rest := lines.split("\n", first - line)[-1] if line < first else lines:
                yield max(line, first), rest
            line += lines.count("\n")
            pace.reached(packed() / max(1, whole))


@contextmanager
def _decoding(path: Path, reading: Reading) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        place = ""
        if isinstance(error, UnicodeDecodeError):
            near = error.object[max(0, error.start - 25) : error.end + 10]
            place = f", as {excerpt(near.decode('ascii', 'replace'))} shows"
        raise UnsettledError(
            f"{path.name} is not a text file in {reading.encoding}{place}.",
            "Name its encoding with data.encoding, such as cp1252, cp1251 or shift_jis.",
        ) from None


def _check_text(path: Path, lines: str, line: int) -> None:
    if (at := lines.find("\0")) >= 0:
        line += lines.count("\n", 0, at)
        raise RecbenchError(
            f"{path.name} is not a text file, or is damaged: line {line:,} holds a zero byte. "
            "Save it as CSV, JSON lines, Parquet or xlsx, plain or in a gzip or zip file."
        )
    if len(lines) - lines.rfind("\n", 0, -1) > MAX_LINE:  # only the last line can be this long
        line += lines.count("\n", 0, -1)
        raise RecbenchError(
            f"{path.name}, line {line:,}: longer than the limit of {MAX_LINE:,} characters. "
            "Save the file with one interaction per line."
        )


def _check_size(path: Path, size: int, packed: int) -> None:
    if size > FREE_UNPACKED + MAX_RATIO * packed:
        raise RecbenchError(
            f"{path.name} is past the limit on unpacked size, {MAX_RATIO} times the packed size. "
            "If it is a real log, unpack it first."
        )
