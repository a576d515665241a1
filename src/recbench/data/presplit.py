"""A folder that holds a user's own train, validation and test files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from recbench.data.log import Log
from recbench.data.readers.formats import is_parquet_folder, require_file
from recbench.data.readers.logs import read_log, require_rows
from recbench.data.settings import DataSettings
from recbench.data.split import PART_NAMES
from recbench.errors import RecbenchError

_PART_WORDS = {
    "train": {"train", "training", "base"},
    "valid": {"valid", "validation", "validate", "val", "vali", "dev"},
    "test": {"test", "testing"},
}
_NEGATIVES = {"negative", "negatives", "neg"}  # sampled ones, as in NCF's toy.test.negative
_EXPORTED = "counts.json"


def part_files(data: DataSettings) -> dict[str, Path]:
    """By part: the files of `data.files`, else train.tsv, or a name such as books.train.inter."""
    assert data.path is not None
    folder, files = data.path, _files_in(data.path)
    parts = {part: folder / name for part, name in data.files if name}
    for path in parts.values():
        require_file(path)
    if not parts and {"test_tr", "test_te"} <= {path.stem for path in files}:
        raise RecbenchError(
            f"{folder} has test_tr and test_te files: the layout of MultiVAE's paper, which tests "
            "on users who are not in the train file. recbench does not support that protocol. "
            "Split the whole log with data=file instead."
        )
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
    return {part: parts[part] for part in _PART_WORDS if part in parts}


def _files_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise RecbenchError(
            f"data=presplit needs a folder with train and test files, and {folder.absolute()} "
            f"{'is a file. For one file, use data=file' if folder.exists() else 'does not exist'}."
        )
    try:
        entries = sorted(path for path in folder.iterdir() if path.name[0] not in ".~")
        return [path for path in entries if path.is_file() or is_parquet_folder(path)]
    except OSError as error:
        raise RecbenchError(f"Cannot read {folder}: {error.strerror}.") from None


def _candidates(part: str, files: list[Path]) -> list[Path]:
    """The files whose names fit a part best: those that start with its word come first."""
    words = {path: re.split(r"[^a-z]+", path.name.lower()) for path in files}
    others = set().union(*_PART_WORDS.values()) - _PART_WORDS[part] - {"base"}
    own = _PART_WORDS[part] - ({"base"} if any("train" in w for w in words.values()) else set())
    found = [path for path in files if path.name.lower().split(".")[0] in own]
    found = found or [p for p in files if own & {*words[p]} and not others & {*words[p]}]
    return [path for path in found if not _NEGATIVES & {*words[path]}] or found


def presplit_log(data: DataSettings) -> Log:
    files = part_files(data)
    train = require_rows(read_log(files["train"], data), files["train"].name)
    _refuse_short_lists(train, files["train"], data)
    logs = {p: train if p == "train" else read_log(path, data, train) for p, path in files.items()}
    require_rows(logs["test"], files["test"].name)
    log = Log.join(list(logs.values()))
    filled = {files[part].name: one for part, one in logs.items() if len(one)}
    notes = (*log.notes, *_about_unused_files(files, data), *_about_uneven_columns(filled, data))
    if "valid" in logs and not len(logs["valid"]):
        notes += (f"{files['valid'].name} has no rows, so there is no validation part.",)
    parts = np.array([PART_NAMES.index(part) for part in logs], np.int8)
    return replace(log, parts=parts.repeat([len(one) for one in logs.values()]), notes=notes)


def _refuse_short_lists(train: Log, path: Path, data: DataSettings) -> None:
    """Lists of two items each look like a table with ratings, but for one row to a user."""
    if train.ratings is None or train.times is not None or data.format or data.columns.rating:
        return
    unnamed = any("It has no header" in note for note in train.notes)
    if unnamed and 1 < len(train.users.distinct) == len(train) and not (train.ratings % 1).any():
        raise RecbenchError(
            f"Each line of {path.name} may be a user, an item and a rating, or a user and two "
            "items. Set data.format=table for the first, or data.format=lists for the second."
        )


def _about_unused_files(files: dict[str, Path], data: DataSettings) -> Iterator[str]:
    assert data.path is not None
    found = [path for path in _files_in(data.path) if path not in files.values()]
    if unused := [path.name for path in found if path.name != _EXPORTED]:
        more = f" and {len(unused) - 10:,} more" if len(unused) > 10 else ""
        yield f"Files in {data.path.name} that were not used: {', '.join(unused[:10])}{more}."


def _about_uneven_columns(logs: dict[str, Log], data: DataSettings) -> Iterator[str]:
    """Times and ratings are dropped where only some files have them. `logs` are by file name."""
    untimed = [file for file, log in logs.items() if log.times is None]
    if 0 < len(untimed) < len(logs):
        yield f"Warning: no timestamps are used, as {' and '.join(untimed)} has none."
    unrated = " and ".join(file for file, log in logs.items() if log.ratings is None)
    rated = {file: log.ratings for file, log in logs.items() if log.ratings is not None}
    if not (unrated and rated):
        return
    if data.min_rating is not None:
        raise RecbenchError(
            f"data.min_rating is set, but {unrated} has no rating column. Add one, or remove the "
            f"unwanted rows from {' and '.join(rated)} and set data.min_rating=null."
        )
    yield f"Warning: no ratings are used, as {unrated} has none."
    for file, ratings in rated.items():  # such as a test file that lists its sampled negatives
        if count := int((ratings <= 0).sum()):
            yield (
                f"Warning: {count:,} of the {len(ratings):,} rows of {file} have a rating or label "
                "of 0 or less, and count as positives. Remove them, or give every file a rating "
                "column and set data.min_rating."
            )
