"""A folder that holds a user's own train, validation and test files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.log import Ids, Log
from recbench.data.log_checks import refuse_short_lists
from recbench.data.settings import DataSettings
from recbench.data.split import PART_NAMES, ROLES, ROLES_IN_ORDER
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.formats import is_one_table, require_file
from recbench.readers.logs import read_log, require_rows
from recbench.readers.names import PART_WORDS
from recbench.readers.shards import is_later_shard, with_siblings

_PART_WORDS = {
    part: {word for word, own in PART_WORDS.items() if own == part} for part in PART_NAMES
}
_PART_WORDS["train"].add("base")
_HISTORY_WORDS = {"in", "tr"}
_NEGATIVES = {"negative", "negatives", "neg"}  # sampled ones, as in NCF's toy.test.negative
_EXPORTED = "counts.json"


def part_files(data: DataSettings) -> dict[str, Path]:
    """By part: the files of `data.files`, else train.tsv, or a name such as books.train.inter.

    The first of a part's shards stands for them all.
    """
    assert data.path is not None
    folder, files = data.path, _files_in(data.path)
    parts = {part: folder / name for part, name in data.files if name}
    for path in parts.values():
        require_file(path)
    for part in ("valid", "test"):
        if f"{part}_in" not in parts and (history := _history_file(part, files, parts, folder)):
            parts[f"{part}_in"] = history
    for part in _PART_WORDS:
        if part in parts:
            continue
        found = _candidates(part, [path for path in files if path not in parts.values()])
        if len(found) == 1:
            parts[part] = found[0]
        elif found or part != "valid":
            problem = f"Cannot tell the {part} file of {folder}" if found else None
            names = ", ".join(path.name for path in (found or files)[:20]) or "no files"
            raise RecbenchError(
                f"{problem or f'{folder} has no {part} file, such as {part}.tsv'}. It holds "
                f"{names}. Name the files with data.files.train, data.files.test and, if there "
                "is one, data.files.valid."
            )
    if len(set(parts.values())) < len(parts):
        raise RecbenchError("data.files names one file twice. Give each part its own.")
    if "valid_in" in parts and "valid" not in parts:
        raise RecbenchError(
            f"{parts['valid_in'].name} has histories, but {folder} has no file with their targets. "
            "Name it with data.files.valid."
        )
    return {ROLES[role]: parts[ROLES[role]] for role in ROLES_IN_ORDER if ROLES[role] in parts}


def _history_file(
    part: str, files: list[Path], named: dict[str, Path], folder: Path
) -> Path | None:
    """Such as test_in.txt beside test.txt, or MultiVAE's test_tr.csv beside test_te.csv."""
    own = [path for path in files if _PART_WORDS[part] & {*_words(path)}]
    found = [p for p in own if _HISTORY_WORDS & {*_words(p)} and p not in named.values()]
    if len(found) == len(own) and part not in named:  # as in books.test.in
        return None
    if len(found) > 1:
        raise RecbenchError(
            f"Cannot tell the history file of the {part} users in {folder}. It holds "
            f"{', '.join(path.name for path in found)}. Name it with data.files.{part}_in."
        )
    return found[0] if found else None


def _words(path: Path) -> list[str]:
    return re.split(r"[^a-z]+", path.name.lower())


def _files_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise RecbenchError(
            f"data=presplit needs a folder with train and test files, and {folder.absolute()} "
            f"{'is a file. For one file, use data=file' if folder.exists() else 'does not exist'}."
        )
    try:
        entries = sorted(path for path in folder.iterdir() if path.name[0] not in ".~")
        tables = (path for path in entries if path.is_file() or is_one_table(path))
        return [path for path in tables if not is_later_shard(path)]
    except OSError as error:
        raise RecbenchError(f"Cannot read {folder}: {error.strerror}.") from None


def _candidates(part: str, files: list[Path]) -> list[Path]:
    """The files whose names fit a part best: those that start with its word come first."""
    words = {path: _words(path) for path in files}
    others = set().union(*_PART_WORDS.values()) - _PART_WORDS[part] - {"base"}
    own = _PART_WORDS[part] - ({"base"} if any("train" in w for w in words.values()) else set())
    found = [path for path in files if path.name.lower().split(".")[0] in own]
    found = found or [p for p in files if own & {*words[p]} and not others & {*words[p]}]
    return [path for path in found if not _NEGATIVES & {*words[path]}] or found


def with_exported_ids(data: DataSettings) -> DataSettings:
    """The ids of recbench's own export have passed the check, or were taken as written."""
    if data.is_folder_of_parts and data.path and (data.path / _EXPORTED).is_file():
        return data.model_copy(update={"ids": "as_written"})
    return data


def presplit_log(data: DataSettings) -> Log:
    files = part_files(data)
    train = require_rows(read_log(with_siblings(files["train"]), data), files["train"].name)
    refuse_short_lists(train, files["train"].name, data)
    logs = {
        p: train if p == "train" else read_log(with_siblings(path), data, train)
        for p, path in files.items()
    }
    require_rows(logs["test"], files["test"].name)
    if "test_in" in logs:
        require_rows(logs["test_in"], files["test_in"].name)
    logs = _with_baskets_in_order(logs)
    marked = _with_users_apart(logs)
    log = Log.join(list((marked or logs).values()))
    filled = {files[part].name: one for part, one in logs.items() if len(one)}
    notes = (*log.notes, *_about_unused_files(files, data), *_about_uneven_columns(filled, data))
    if "valid" in logs and not len(logs["valid"]):
        notes += (
            Note(
                "empty_validation",
                f"{files['valid'].name} has no rows, so there is no validation part.",
            ),
        )
    roles = np.array([ROLES.index(part) for part in logs], np.int8)
    parts = roles.repeat([len(one) for one in logs.values()])
    return replace(
        log, parts=parts, notes=notes, lacks_valid="valid" not in logs, marked=bool(marked)
    )


def _with_baskets_in_order(logs: dict[str, Log]) -> dict[str, Log]:
    """Each file counts its baskets from 1, so a later part's go on after the earlier ones."""
    found, before = dict(logs), 0
    for role, log in logs.items():
        if log.from_baskets and log.times is not None and len(log):
            ticks = log.times.ticks + before
            found[role], before = replace(log, times=replace(log.times, ticks=ticks)), ticks.max()
    return found


def _with_users_apart(logs: dict[str, Log]) -> dict[str, Log] | None:
    """A part with a history file has new users. Where ids meet, each starts with its part.

    >>> without_marks(np.array(["train:7", "test:7"], object)).tolist()
    ['7', '7']
    """
    owners = {role: role.removesuffix("_in") for role in logs}
    owners = {role: one if f"{one}_in" in logs else "train" for role, one in owners.items()}
    if len(set(owners.values())) == 1:
        return None
    users = {
        (owners[role], user) for role in logs for user in logs[role].users.distinct.to_pylist()
    }
    if len({user for _, user in users}) == len(users):
        return None
    return {
        role: replace(log, users=replace(log.users, distinct=_marked(log.users, owners[role])))
        for role, log in logs.items()
    }


def _marked(users: Ids, owner: str) -> pa.Array:
    return pc.binary_join_element_wise(owner, users.distinct, ":")


def without_marks(user_ids: NDArray[np.object_]) -> NDArray[np.object_]:
    return np.array([user.partition(":")[2] for user in user_ids], object)


def _about_unused_files(files: dict[str, Path], data: DataSettings) -> Iterator[Note]:
    assert data.path is not None
    found = [path for path in _files_in(data.path) if path not in files.values()]
    if unused := [path.name for path in found if path.name != _EXPORTED]:
        more = f" and {len(unused) - 10:,} more" if len(unused) > 10 else ""
        yield Note(
            "unused_files",
            f"Files in {data.path.name} that were not used: {', '.join(unused[:10])}{more}.",
        )


def _about_uneven_columns(logs: dict[str, Log], data: DataSettings) -> Iterator[Note]:
    """Times and ratings are dropped where only some files have them. `logs` are by file name."""
    untimed = [file for file, log in logs.items() if log.times is None]
    if 0 < len(untimed) < len(logs):
        yield Note.warning(
            "uneven_times", f"no timestamps are used, as {' and '.join(untimed)} has none."
        )
    unrated = " and ".join(file for file, log in logs.items() if log.ratings is None)
    rated = {file: log.ratings for file, log in logs.items() if log.ratings is not None}
    if not (unrated and rated):
        return
    if data.min_rating is not None:
        raise RecbenchError(
            f"data.min_rating is set, but {unrated} has no rating column. Add one, or remove the "
            f"unwanted rows from {' and '.join(rated)} and set data.min_rating=null."
        )
    yield Note.warning("uneven_ratings", f"no ratings are used, as {unrated} has none.")
