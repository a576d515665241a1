"""Write a run folder, and find and read run folders."""

import dataclasses
import json
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from recbench.errors import RecbenchError
from recbench.files import atomic
from recbench.runs.layout import (
    HISTORY,
    MODEL,
    MODEL_FILES,
    RERUN,
    RESULT,
    TRIALS,
    USERS,
)
from recbench.runs.run import Run
from recbench.runs.stored import StoredRun, parse_result


def write_run(folder: Path, run: Run) -> Run:
    """Replace the run in `folder`, and return it with the time at which it was written.

    result.json goes first and comes back last, so a folder that has one is always whole.
    """
    record = run.record.but(finished=datetime.now(UTC).isoformat(timespec="microseconds"))
    text = json.dumps(record.plain(), indent=2, allow_nan=False)

    for name in (RESULT, USERS, HISTORY, TRIALS):
        (folder / name).unlink(missing_ok=True)
    for name in MODEL_FILES if (folder / MODEL / MODEL_FILES[0]).is_file() else ():
        (folder / MODEL / name).unlink(missing_ok=True)
    if run.save_model is not None:
        run.save_model(folder / MODEL)
    for name in (USERS, HISTORY, TRIALS):
        if (content := run.file(name)) is not None:
            with atomic(folder / name) as scratch:
                scratch.write_bytes(content)
    with atomic(folder / RESULT) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")
    return dataclasses.replace(run, record=record, save_model=None)


def read_runs(paths: Sequence[Path]) -> list[StoredRun]:
    """Read each run in or under `paths`, once. A folder with no result.json adds nothing."""
    seen: set[tuple[int, int]] = set()
    try:
        roots = [path.parent if path.name == RESULT else path for path in paths]
        found = (_current_run(folder) for root in roots for folder in _run_folders(root, seen))
        return [run for run in found if run]
    except OSError as error:
        raise RecbenchError(f"Cannot read runs from {error.filename}: {error.strerror}.") from error


def _run_folders(folder: Path, seen: set[tuple[int, int]]) -> Iterator[Path]:
    status = folder.stat()
    identity = (status.st_dev, status.st_ino)  # links may repeat a folder, or form a loop
    if identity in seen:
        return
    seen.add(identity)
    with os.scandir(folder) as listing:
        is_folder = {entry.name: entry.is_dir() for entry in listing}
    if RESULT in is_folder or RERUN in is_folder:
        yield folder
    for name in sorted(is_folder):
        if is_folder[name] and name != "wandb" and not name.startswith("."):
            yield from _run_folders(folder / name, seen)


def _current_run(folder: Path) -> StoredRun | None:
    """A sweep's failed job hides the result of an earlier sweep, which may be stale."""
    if (folder / RERUN / RESULT).is_file():
        later = _read_run(folder / RERUN)
        if later.record.supersedes:
            return later
    return _read_run(folder) if os.path.lexists(folder / RESULT) else None


def _read_run(folder: Path) -> StoredRun:
    path = folder / RESULT
    result = parse_result(path.read_bytes(), str(path))
    return StoredRun(str(folder), result, partial(_read_file, folder))


def _read_file(folder: Path, name: str) -> bytes | None:
    try:
        return (folder / name).read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise RecbenchError(f"Cannot read {folder / name}: {error.strerror}.") from error
