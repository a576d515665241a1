"""Find a named set's files, fetching them where the publisher allows it."""

import gzip
import logging
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from recbench.data.named import NamedSet
from recbench.errors import RecbenchError
from recbench.files import atomic
from recbench.locks import locked

_TIMEOUT = 30  # seconds of silence from the server


def find_files(name: str, named: NamedSet) -> list[Path]:
    """The set's files, downloaded first if they are absent."""
    if files := present_files(named):
        return files
    if named.manual:
        raise manual_error(name, named)
    folders = _folders(named)
    folder = next((folder for folder in folders if _is_writable(folder)), None)
    if folder is None:
        raise _failure(name, named, f"{folders[0]} cannot be written to")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder / ".lock"):  # two commands may start together
            if not present_files(named):
                _download(named, folder)
    except (OSError, ValueError, EOFError, zlib.error, zipfile.BadZipFile) as error:
        raise _failure(name, named, _cause(error)) from None
    return [folder / file for file in named.files]


def present_files(named: NamedSet) -> list[Path]:
    for folder in _folders(named):
        for names in (named.files, named.also):
            if names and all(os.access(folder / name, os.F_OK) for name in names):
                return [folder / name for name in names]
    return []


def manual_error(name: str, named: NamedSet) -> RecbenchError:
    return RecbenchError(
        f"data={name} must be fetched by hand, under its publisher's terms. Get "
        f"{', '.join(named.files)} from {named.url} and put "
        f"{'them' if len(named.files) > 1 else 'it'} in {_folders(named)[0]}."
    )


def _folders(named: NamedSet) -> list[Path]:
    """The set's folder, then the user's cache, which takes downloads if that is read-only."""
    import pooch  # slow to import

    roots = [Path(pooch.os_cache("recbench"))]
    if chosen := os.environ.get("RECBENCH_DATA_DIR"):
        root = Path(chosen).expanduser().absolute()
        roots = [root] if _is_writable(root / named.folder) else [root, *roots]
    return [root / named.folder for root in roots]


def _is_writable(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def _download(named: NamedSet, folder: Path) -> None:
    with (
        tempfile.TemporaryDirectory(prefix=".download-", dir=folder) as scratch,
        ExitStack() as kept,
    ):
        rows = 0
        for name in named.files:
            file = kept.enter_context(atomic(folder / name))
            fetched = _fetch(named, name, scratch)
            if named.url.endswith(".zip"):
                _extract(fetched, name, file)
                if named.features and (table := named.features.path):
                    _extract(fetched, table.name, kept.enter_context(atomic(folder / table)))
            else:
                fetched.replace(file)
            rows += 0 if named.checksum else _count_rows(file, bool(named.lists)) - named.header
        if named.checksum is None and rows != named.rows:
            raise ValueError(f"it has {rows:,} rows, not the published {named.rows:,}")


def _fetch(named: NamedSet, name: str, folder: str) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT)

    def fetch_from(address: str) -> Path:
        url = f"{address}/{name}" if named.given else address
        return Path(pooch.retrieve(url, named.checksum, name, folder, None, downloader))

    try:
        return fetch_from(named.url)
    except (OSError, ValueError) as error:
        if named.mirror is None:
            raise
        print(
            f"Could not download {named.url}: {_cause(error)}. Trying the copy at {named.mirror}.",
            file=sys.stderr,
        )
    return fetch_from(named.mirror)


def _cause(error: Exception) -> str:
    altered = isinstance(error, ValueError) and "known hash" in str(error)  # pooch's words
    return "its checksum is not the published one" if altered else str(error)


def _extract(archive: Path, name: str, target: Path) -> None:
    """Copy out one file, found by its name in any folder of the archive."""
    with zipfile.ZipFile(archive) as packed:
        found = [member for member in packed.namelist() if PurePosixPath(member).name == name]
        if not found:
            raise ValueError(f"the archive holds no {name}")
        with packed.open(found[0]) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)


def _count_rows(path: Path, as_lists: bool) -> int:
    with path.open("rb") as file:
        packed = file.peek(2).startswith(b"\x1f\x8b")
        lines = gzip.GzipFile(fileobj=file) if packed else file
        return sum(len(line.split()[1:]) if as_lists else 1 for line in lines)


def _failure(name: str, named: NamedSet, cause: str) -> RecbenchError:
    addresses = " or ".join(filter(None, [named.url, named.mirror]))
    return RecbenchError(
        f"Could not download data={name} from {addresses}: {cause}. Fetch it by hand, and put "
        f"{' and '.join(named.files)} in {_folders(named)[0]}. "
        "RECBENCH_DATA_DIR chooses the data folder."
    )
