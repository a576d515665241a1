"""A run into a folder that holds one already. The earlier run stays until the new one is whole."""

import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from recbench.errors import RecbenchError
from recbench.runs.layout import (
    CONFIG,
    HISTORY,
    LOG,
    MODEL,
    MODEL_FILES,
    RERUN,
    RESULT,
    TRIALS,
    USERS,
)

_SAVED = [f"{MODEL}/{name}" for name in MODEL_FILES]
_FILES = [CONFIG, LOG, USERS, HISTORY, TRIALS]


def attempt_folder(folder: Path) -> Path:
    """Where a run writes: into its folder, or into a hidden one there if that has work to lose."""
    return folder / RERUN if _has_model(folder) or _has_result(folder) else folder


def refuse_to_drop_model(folder: Path, save: str) -> None:
    if save == "none" and _has_model(folder):
        raise RecbenchError(
            f"{folder} holds a saved model, and this run would replace it with none. Choose "
            f"another folder, add save=tested or save=all, or delete {folder / MODEL}."
        )


def replace_earlier_run(folder: Path, attempt: Path, also: Sequence[str] = ()) -> None:
    """Put the finished `attempt` in the folder, with those names of `also` that it has."""
    if attempt != folder:
        names = [*_FILES, *(name for name in also if (attempt / name).exists())]
        names += _SAVED if _has_model(folder) or _has_model(attempt) else []
        aside = attempt / "replaced"
        shutil.rmtree(aside, ignore_errors=True)
        # result.json goes first and comes last, so a folder that has one is always whole.
        moves = [(folder / name, aside / name) for name in (RESULT, *names)]
        moves += [(attempt / name, folder / name) for name in (*names, RESULT)]
        with ExitStack() as undo:
            for source, target in moves:
                if source.exists():
                    undo.callback(_move_back, source, target)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.replace(target)
            undo.pop_all()
    shutil.rmtree(folder / RERUN, ignore_errors=True)


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.replace(source)


def _has_model(folder: Path) -> bool:
    return (folder / _SAVED[0]).is_file()


def _has_result(folder: Path) -> bool:
    """Any but a failure. One that cannot be read here may be whole to a later recbench."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return bool(json.loads((folder / RESULT).read_bytes())["status"] != "failed")
    return (folder / RESULT).is_file()
