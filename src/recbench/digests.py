"""Digests of files and of plain values."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from recbench.errors import RecbenchError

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


def hashed(parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
