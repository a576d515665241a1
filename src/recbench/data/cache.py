"""Splits kept on disk, under a key of everything that they depend on."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from recbench.data.split import PART_NAMES, Part, Split
from recbench.errors import RecbenchError
from recbench.files import atomic

_SETTLED = 2 * 10**9  # nanoseconds: file times are coarse, so a younger file may change unseen


def files_digest(files: Iterable[Path]) -> str:
    """A hash of the files' names and contents."""
    digest = hashlib.sha256()
    for path in files:
        try:
            status = path.stat()
            young = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _SETTLED
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            content = _content(path) if young else _remembered(path.absolute(), stamp)
        except OSError as error:
            raise RecbenchError(f"Cannot read {path}: {error.strerror}.") from None
        digest.update(os.fsencode(path.name) + content)
    return digest.hexdigest()


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "blake2b").digest()


@lru_cache(maxsize=64)
def _remembered(path: Path, stamp: tuple[int, ...]) -> bytes:
    return _content(path)


@cache
def _code_digest() -> str:
    return files_digest(sorted(Path(__file__).parent.rglob("*.py")))


def entry(cache_dir: Path, *ingredients: object) -> Path:
    key = hashlib.sha256(ascii((_code_digest(), ingredients)).encode()).hexdigest()
    return cache_dir / "data" / f"{key[:32]}.npz"


def store(path: Path, split: Split) -> None:
    """A full or read-only disk only costs the next run some time."""
    with suppress(OSError):
        write(path, split)


def write(path: Path, split: Split) -> None:
    text = {
        "key": path.stem,
        "user_ids": split.user_ids.tolist(),
        "item_ids": split.item_ids.tolist(),
        "counts": split.counts,
        "notes": split.notes,
        "fingerprints": (split.data_fingerprint, split.fingerprint),
    }
    arrays: dict[str, Any] = {"text": np.frombuffer(json.dumps(text).encode(), np.uint8)}
    for name, part in split.parts.items():
        arrays |= {f"{name}_{key}": array for key, array in vars(part).items() if array is not None}
    listing = np.array(sorted(arrays))
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, listing=listing, **arrays)


def fetch(path: Path) -> Split | None:
    """None if the entry is absent or damaged."""
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            # Each array has a checksum, but NumPy may stop reading before it is compared.
            if file.zip is None or file.zip.testzip() is not None:
                return None
            arrays = {name: file[name] for name in file["listing"].tolist()}
        text = json.loads(arrays["text"].tobytes())
    except Exception:  # damage shows as errors of many kinds
        return None
    if text["key"] != path.stem:
        return None
    with suppress(OSError):
        os.utime(path)  # pruning goes by the last use
    train, valid, test = (
        Part(**{key.partition("_")[2]: arrays[key] for key in arrays if key.startswith(name)})
        for name in PART_NAMES
    )
    users, items = (np.array(text[key], object) for key in ("user_ids", "item_ids"))
    notes = tuple(text["notes"])
    return Split(users, items, train, valid, test, text["counts"], notes, *text["fingerprints"])
