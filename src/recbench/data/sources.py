"""Which files a data setting stands for, and their interactions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from recbench.data.build import Loaded, Needs, load
from recbench.data.demo import demo_log
from recbench.data.download import find_files
from recbench.data.log import Log
from recbench.data.named import NAMED_SETS
from recbench.data.presplit import part_files, presplit_log, with_exported_ids
from recbench.data.settings import Columns, DataSettings
from recbench.data.split import TEST, TRAIN
from recbench.notes import Note
from recbench.readers.logs import read_log, require_rows, with_row_order
from recbench.readers.shards import with_siblings


def source_files(data: DataSettings) -> list[Path]:
    """A folder of shards counts as one file."""
    if data.source in NAMED_SETS:
        return find_files(data.source, NAMED_SETS[data.source])
    if data.path is None:
        return []
    if not data.is_folder_of_parts:
        return [data.path]
    return [shard for path in part_files(data).values() for shard in with_siblings(path)]


def load_source(data: DataSettings, needs: Needs) -> Loaded:
    return load(source_log(data), with_exported_ids(data), needs)


def source_log(data: DataSettings) -> Log:
    if data.source == "demo":
        return demo_log()
    if data.source in NAMED_SETS:
        return _named_log(data)
    assert data.path is not None
    if data.is_folder_of_parts:
        return with_row_order(presplit_log(with_exported_ids(data)), data)
    return with_row_order(require_rows(read_log(data.path, data), data.path.name), data)


def _named_log(data: DataSettings) -> Log:
    named = NAMED_SETS[data.source]
    files = source_files(data)
    if named.lists:
        data = data.model_copy(update={"format": named.lists})
    elif data.columns == Columns():
        data = data.model_copy(update={"columns": named.columns})
    logs = [read_log(path, data) for path in files]
    log = require_rows(Log.join(logs), files[0].name)
    if named.given:
        log = replace(
            log, parts=np.array([TRAIN, TEST], np.int8).repeat([len(one) for one in logs])
        )
    notes = [
        Note(
            "files_read",
            f"Read {', '.join(path.name for path in files)} in {files[0].parent.name}.",
        )
    ]
    notes += [note for note in log.notes if note.is_warning]
    if named.rows not in (None, rows := len(log) + log.dropped.total()):
        notes.append(
            Note.warning(
                "row_count",
                f"data={data.source} has {rows:,} rows here, not the published "
                f"{named.rows:,}. If that is not meant, remove {files[0].parent} and fetch it "
                "again.",
            )
        )
    return replace(log, notes=tuple(notes), lacks_valid=True)
