"""Splits kept on disk, under a key of everything that they depend on."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from recbench.data.cases import CaseRule
from recbench.data.features import ItemFeatures
from recbench.data.part import Part
from recbench.data.split import PART_NAMES, Split
from recbench.digests import files_digest
from recbench.files import atomic
from recbench.notes import Note


@cache
def _code_digest() -> str:
    folders = (Path(__file__).parents[1] / name for name in ("data", "readers"))
    return files_digest(sorted(file for folder in folders for file in folder.glob("*.py")))


def entry(cache_dir: Path, *ingredients: object) -> Path:
    key = hashlib.sha256(ascii((_code_digest(), ingredients)).encode()).hexdigest()
    return cache_dir / "data" / f"{key[:32]}.npz"


def store(path: Path, split: Split) -> None:
    """A full or read-only disk only costs the next run some time."""
    with suppress(OSError):
        write(path, split)


def write(path: Path, split: Split) -> None:
    text = {
        "user_ids": split.user_ids.tolist(),
        "item_ids": split.item_ids.tolist(),
        "counts": split.counts,
        "notes": split.notes,
        "fingerprints": (split.data_fingerprint, split.fingerprint),
        "description": split.description,
        "code": split.code,
        "rule": split.rule,
    }
    arrays = split.features.to_arrays() if split.features else {}
    for name, part in split.parts.items():
        arrays |= {f"{name}_{key}": array for key, array in vars(part).items() if array is not None}
    write_arrays(path, text, arrays)


def write_arrays(path: Path, text: dict[str, Any], arrays: dict[str, Any]) -> None:
    encoded = json.dumps(text | {"key": path.stem}).encode()
    arrays = arrays | {"text": np.frombuffer(encoded, np.uint8)}
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, listing=np.array(sorted(arrays)), **arrays)


def fetch_arrays(path: Path) -> tuple[dict[str, Any], dict[str, Any]] | None:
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
    return text, arrays


def fetch(path: Path) -> Split | None:
    if (stored := fetch_arrays(path)) is None:
        return None
    text, arrays = stored
    train, valid, test = (
        Part(**{key.partition("_")[2]: arrays[key] for key in arrays if key.startswith(name)})
        for name in PART_NAMES
    )
    users, items = (np.array(text[key], object) for key in ("user_ids", "item_ids"))
    notes = tuple(Note(*note) for note in text["notes"])
    origin = *text["fingerprints"], text["description"], text["code"]
    split = Split(users, items, train, valid, test, text["counts"], notes, *origin)
    return replace(split, rule=CaseRule(*text["rule"]), features=ItemFeatures.from_arrays(arrays))
