"""The files in a run folder's model/, and how they are written and read."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from recbench.errors import RecbenchError
from recbench.files import atomic
from recbench.runs.record import MODEL, MODEL_FILES

FORMAT = 1
INDEX, IDS, ROWS, WEIGHTS = MODEL_FILES


def write(
    folder: Path,
    index: Mapping[str, Any],
    ids: Mapping[str, list[str]],
    arrays: Mapping[str, Mapping[str, Any]],
) -> None:
    """`arrays` has those of ROWS and of WEIGHTS. The index comes last, with every file's digest."""
    with atomic(folder / IDS) as scratch:
        scratch.write_text(json.dumps(ids), encoding="utf-8")
    for name, content in arrays.items():
        with atomic(folder / name) as scratch, scratch.open("wb") as file:
            np.savez(file, **content)
    digests = {name: _digest(folder / name) for name in (IDS, ROWS, WEIGHTS)}
    with atomic(folder / INDEX) as scratch:
        text = json.dumps({"format": FORMAT, **index, "sha256": digests}, indent=2)
        scratch.write_text(text + "\n", encoding="utf-8")


def find(path: Path) -> Path:
    """The model's folder, from that or from its run folder."""
    for folder in (path / MODEL, path):
        if (folder / INDEX).is_file():
            return folder
    if not path.exists():
        raise RecbenchError(f"{path} does not exist. Give the folder of a run with a saved model.")
    if saved := sorted(file.parents[1].name for file in path.glob(f"*/{MODEL}/{INDEX}")):
        raise RecbenchError(
            f"{path} holds a sweep. Give one of its runs, such as {path / saved[0]}."
        )
    raise RecbenchError(f"{path} has no saved model. Run it again with save=tested or save=all.")


def read(folder: Path) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The index and the ids, once every file is known to be as it was written."""
    name = INDEX
    try:
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] > FORMAT:
            raise RecbenchError(f"{folder} was saved by a later recbench. Upgrade recbench.")
        if missing := {"name", "target", "params", "seed", "tie_seed"} - index.keys():
            raise KeyError(*missing)
        for name, digest in [(name, index["sha256"][name]) for name in (IDS, ROWS, WEIGHTS)]:
            if _digest(folder / name) != digest:
                raise ValueError("its checksum is not the saved one")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise RecbenchError(
            f"{folder / name} is damaged or missing ({error}). Copy the run folder again, or "
            "repeat the run."
        ) from None
    return index, json.loads((folder / IDS).read_bytes())


def read_arrays(folder: Path, name: str) -> dict[str, np.ndarray]:
    with np.load(folder / name, allow_pickle=False) as file:
        return dict(file)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
