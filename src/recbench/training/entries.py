"""Find a fit in the cache, though what a user's code uses is known only once it has run.

So `KEY.inputs` lists the names that the fits of one key have used, and an entry's name follows
from the key and the digests of those files.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from recbench.digests import hashed
from recbench.locks import locked
from recbench.plugins.inputs import digests_now
from recbench.training import storage

_SHARED = 16  # the first characters of a key, with which the names of all its entries begin


@contextmanager
def lock(stem: Path) -> Iterator[None]:
    """Keep two sweeps from making one fit."""
    with locked(stem.with_suffix(".lock")) as held:
        if held:
            for leftover in stem.parent.glob(f".{stem.name[:_SHARED]}*.part"):  # of a killed writer
                leftover.unlink(missing_ok=True)
        yield


def find(stem: Path, suffix: str) -> tuple[Path, dict[str, str]] | None:
    """The entry whose inputs are as they were, and those inputs. `stem` is the folder and key."""
    for names in [*_listed(stem), []]:
        inputs = digests_now(names)
        if (entry := _entry(stem, inputs).with_suffix(suffix)).exists():
            with suppress(OSError):  # pruning goes by the last use
                os.utime(entry)
                os.utime(stem.with_suffix(".inputs"))
            return entry, inputs
    return None


def store(stem: Path, inputs: dict[str, str], state: dict[str, Any], suffix: str) -> str | None:
    """Returns the reason if the disk refuses."""
    if names := sorted(inputs):
        listed = [names, *(other for other in _listed(stem) if other != names)]
        if reason := storage.save({"names": listed}, stem.with_suffix(".inputs")):
            return reason
    return storage.save(state, _entry(stem, inputs).with_suffix(suffix))


def _entry(stem: Path, inputs: dict[str, str]) -> Path:
    if not inputs:
        return stem
    return stem.with_name(stem.name[:_SHARED] + hashed([stem.name, inputs])[_SHARED:])


def _listed(stem: Path) -> list[list[str]]:
    stored = storage.load(stem.with_suffix(".inputs"))
    return stored["names"] if stored else []
