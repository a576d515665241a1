"""The files in a run folder's model/, and how they are written and read."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from recbench.errors import RecbenchError
from recbench.files import atomic
from recbench.runs.layout import MODEL, MODEL_FILES
from recbench.runs.upgrade import check_undigested_model
from recbench.saving import checks

FORMAT = 1
EXTENDED = 2  # of a model with repeats or features, which an earlier recbench would misread
INDEX, IDS, ROWS, WEIGHTS = MODEL_FILES
_CHECKS = {IDS: checks.check_ids, ROWS: checks.check_rows, WEIGHTS: checks.check_weights}


class _Index(BaseModel, strict=True):
    name: str = Field(min_length=1)
    target: str
    params: dict[str, Any]
    seed: int = Field(ge=0, lt=2**63)
    tie_seed: int = Field(ge=0, lt=2**63)
    repeats: bool = False
    min_rating: float | None = None
    events: list[str] | None = None
    sha256: dict[str, str]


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
    # Through JSON, so that the digest is of the values that a reader will see.
    whole = json.loads(json.dumps({"format": FORMAT, **index, "sha256": digests}))
    whole["sha256"][INDEX] = _index_digest(whole)
    with atomic(folder / INDEX) as scratch:
        text = json.dumps(whole, indent=2)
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
    with damage_named(folder / INDEX):
        checks.check_index(folder / INDEX)
        index = json.loads((folder / INDEX).read_bytes())
        if index["format"] > EXTENDED:
            raise RecbenchError(f"{folder} was saved by a later recbench. Upgrade recbench.")
        _Index.model_validate(index)
        digests = {name: index["sha256"][name] for name in _CHECKS}
        if INDEX not in index["sha256"]:
            check_undigested_model(index, folder)
        elif index["sha256"][INDEX] != _index_digest(index):
            raise ValueError("its checksum is not the saved one")
    for name, check in _CHECKS.items():
        with damage_named(folder / name):
            check(folder / name)
            if _digest(folder / name) != digests[name]:
                raise ValueError("its checksum is not the saved one")
    with damage_named(folder / IDS):
        return index, json.loads((folder / IDS).read_bytes())


def read_arrays(folder: Path, name: str) -> dict[str, np.ndarray]:
    with damage_named(folder / name), np.load(folder / name, allow_pickle=False) as file:
        return dict(file)


@contextmanager
def damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        RecursionError,
        zipfile.BadZipFile,
    ) as error:
        cause = str(error)
        if isinstance(error, ValidationError):
            cause = f"its {error.errors()[0]['loc'][0]!r} is missing or not allowed"
        elif isinstance(error, KeyError):
            cause = f"it lacks {error}"
        raise RecbenchError(
            f"{path} is damaged or missing ({cause}). Copy the run folder again, or repeat the run."
        ) from None


def _index_digest(index: Mapping[str, Any]) -> str:
    others = {name: digest for name, digest in index["sha256"].items() if name != INDEX}
    text = json.dumps({**index, "sha256": others}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
