"""The data stage's entry point: from settings to a split."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from recbench.data import cache
from recbench.data.build import Loaded, Needs, build, check_protocol, no_time_error
from recbench.data.download import manual_error, present_files
from recbench.data.named import NAMED_SETS
from recbench.data.presplit import part_files
from recbench.data.settings import FRAME, ROW_ORDER, DataSettings, FilterSettings
from recbench.data.sources import load_source, source_files
from recbench.data.split import Split
from recbench.data.splitter import Splitter
from recbench.data.with_features import with_features
from recbench.digests import files_digest
from recbench.errors import RecbenchError
from recbench.readers.formats import is_one_table, require_file
from recbench.readers.logs import file_has_time

_OWN = ("file", "presplit")


def prepare(
    data: DataSettings,
    filter: FilterSettings,
    split: Splitter,
    cache_dir: Path | None,
    content: str | None = None,
) -> Split:
    """Read, clean, filter and split.

    With `content`, an earlier `content_digest`, the split is of the files as they were then.
    """
    check(data, filter, split)
    with _memory_explained(data):
        content = content or content_digest(data)
        entry = None  # for a user's function, which may have been edited
        if cache_dir and split.built_in:
            entry = cache.entry(cache_dir, data, filter, split, content)
        if (made := cache.fetch(entry) if entry else None) is None:
            made = build(_load(data, Needs.of(split), content), data, filter, split)
            if entry:
                cache.store(entry, made)
        return with_features(made, data, cache_dir)


class KeptRows:
    """Reads each data set once. Later splits are of those rows, whatever becomes of the files."""

    def __init__(self) -> None:
        self._rows = lru_cache(None)(lambda data, needs: _load(data, needs, content_digest(data)))

    def prepare(
        self, data: DataSettings, filter: FilterSettings, split: Splitter, cache_dir: Path | None
    ) -> Split:
        with _memory_explained(data):
            made = build(self._rows(data, Needs.of(split)), data, filter, split)
            return with_features(made, data, cache_dir)


@contextmanager
def _memory_explained(data: DataSettings) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise RecbenchError(
            f"Too little memory to read and split {data.label}. Allow about 150 bytes for each "
            "row: use a larger machine, or a part of the log."
        ) from None


def content_digest(data: DataSettings) -> str:
    _check_source(data)
    files = [sorted(p.rglob("*")) if p.is_dir() else [p] for p in source_files(data)]
    return files_digest(file for group in files for file in group if not file.is_dir())


def check(data: DataSettings, filter: FilterSettings, split: Splitter) -> None:
    """Refuse what can be seen to fail without reading any file."""
    if split.is_given and not has_parts(data):
        raise RecbenchError(
            f"split=given takes the parts from your files, and data={data.source} has none. "
            "Use data=presplit data.path=FOLDER, name a column with data.columns.part, or use "
            "another split."
        )
    check_protocol(data, filter, split)
    _check_source(data)
    split.function.check(seed=split.seed)
    if data.features.path not in (None, FRAME):
        require_file(data.features.path)
    if data.source not in _OWN and split.needs_time and not has_time(data):
        raise no_time_error(data, split, own_file=False)


def has_parts(data: DataSettings) -> bool:
    """Whether split=given is possible."""
    is_named = data.source in NAMED_SETS and NAMED_SETS[data.source].given
    return data.source == "presplit" or data.has_part_column or is_named


def tests_new_users(data: DataSettings, split: Splitter) -> bool:
    """As far as that is known without reading a file, or calling a user's split."""
    if split.is_given and data.is_folder_of_parts:
        _check_source(data)
        return any(role.endswith("_in") for role in part_files(data))
    return split.tests_new_users


def has_time(data: DataSettings) -> bool:
    """Whether temporal splits are possible. It reads the first rows of a user's files."""
    if data.source not in _OWN:
        return data.source not in NAMED_SETS or NAMED_SETS[data.source].has_time
    _check_source(data)
    if data.columns.timestamp == ROW_ORDER:
        return True
    return all(file_has_time(path, data) for path in source_files(data))


def _check_source(data: DataSettings) -> None:
    if data.source in _OWN:
        _check_path(data)
        return
    if data.source != "demo" and data.source not in NAMED_SETS:
        known = ", ".join(("demo", *_OWN, *NAMED_SETS))
        raise RecbenchError(f"data.source={data.source} is unknown. Choose from {known}.")
    if data.path is not None:
        raise RecbenchError(
            f"data={data.source} does not read data.path. Add data=file for a file, or "
            "data=presplit for a folder of train and test files."
        )
    named = NAMED_SETS.get(data.source)
    if named and named.manual and not present_files(named):
        raise manual_error(data.source, named)


def _check_path(data: DataSettings) -> None:
    if data.path is None:
        what = "FILE" if data.source == "file" else "FOLDER"
        raise RecbenchError(f"data={data.source} needs a path: add data.path={what}.")
    try:
        if data.is_folder_of_parts:
            part_files(data)
        elif data.path.is_dir() and not is_one_table(data.path):
            raise RecbenchError(
                f"{data.path} is a folder. Name a file in it, or use data=presplit if it holds "
                "train and test files."
            )
        else:
            require_file(data.path)
    except OSError as error:
        raise RecbenchError(f"Cannot read {data.path}: {error.strerror}.") from None


@lru_cache(maxsize=1)
def _load(data: DataSettings, needs: Needs, content: str) -> Loaded:
    loaded = load_source(data, needs)
    if content_digest(data) != content:
        raise RecbenchError(
            f"{data.label} changed while it was being read. Run again once it is complete."
        )
    return loaded
