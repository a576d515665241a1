"""Give a split the features of its catalogue."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recbench.data import cache, text_vectors
from recbench.data.download import present_files
from recbench.data.features import ItemFeatures
from recbench.data.named import NAMED_SETS
from recbench.data.settings import FRAME, DataSettings, FeatureSettings, Reading
from recbench.data.split import Split
from recbench.digests import files_digest, hashed
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.phrases import counted
from recbench.readers import formats
from recbench.readers.feature_table import KEY, FeatureRows, read_rows
from recbench.readers.table import excerpt
from recbench.readers.typed import open_frame

_FEWEST = 0.5  # of the items, that a table must match
_READING_KEYS = re.compile(rf"\bdata\.({'|'.join(Reading.model_fields)})\b")
_OF_LOGS = re.compile(
    r", or set data\.(incomplete=drop to leave such rows out|features\.\w+=none)"
    r"| If each line is a user and its items, set data\.format=lists\."
)


def has_features(data: DataSettings) -> bool:
    """Whether it has any, once a named set is downloaded."""
    named = NAMED_SETS.get(data.source)
    comes_along = named and named.features and not present_files(named)
    return bool(comes_along or _table_of(data))


def _table_of(data: DataSettings) -> FeatureSettings | None:
    if data.features.path:
        return data.features
    named = NAMED_SETS.get(data.source)
    if not (named and named.features and named.features.path and (files := present_files(named))):
        return None
    own = {"path": files[0].parent / named.features.path}
    own |= data.features.model_dump(include={"encoder", "dim"})
    return named.features.model_copy(update=own) if own["path"].is_file() else None


def with_features(
    split: Split, data: DataSettings, cache_dir: Path | None, frame: pd.DataFrame | None = None
) -> Split:
    """A DataFrame's features wait for the call that has it as `frame`."""
    if (settings := _table_of(data)) is None or (settings.path == FRAME) != (frame is not None):
        return split
    if frame is not None and frame.index.name is None and frame.index.dtype.kind == "O":
        frame = frame.rename_axis("Unnamed: 0")  # it may hold the ids
    if frame is None:
        features, notes = _of_file(settings, split.item_ids, cache_dir)
    else:
        features, notes = _encoded(
            read_rows(open_frame(frame), settings, split.item_ids),
            settings,
            split.item_ids,
            cache_dir,
        )
    # A named set's own table is known to be sound.
    return replace(
        split, features=features, notes=(*split.notes, *(notes if data.features.path else ()))
    )


def _of_file(
    settings: FeatureSettings, item_ids: np.ndarray, cache_dir: Path | None
) -> tuple[ItemFeatures, list[Note]]:
    assert settings.path is not None
    formats.require_file(path := settings.path)
    files = [file for file in sorted(path.rglob("*")) if file.is_file()] or [path]
    encoder = settings.encoder and text_vectors.encoder_identity(settings.encoder)
    content = files_digest(files), encoder, item_ids.tolist()
    entry = cache_dir and cache.entry(cache_dir, settings, content)
    if entry and (stored := cache.fetch_arrays(entry)):
        text, arrays = stored
        if features := ItemFeatures.from_arrays(arrays):
            return features, [Note(*note) for note in text["notes"]]
    columns = (settings.item, *settings.tags, *settings.numbers, *settings.text)
    wanted = [name for name in columns if isinstance(name, str) and not name.isdecimal()]
    try:
        rows = formats.read(path, settings, wanted, lambda t: read_rows(t, settings, item_ids))
    except RecbenchError as error:  # the readers speak of a log and its keys
        raise RecbenchError(_READING_KEYS.sub(rf"{KEY}.\1", _OF_LOGS.sub("", str(error)))) from None
    features, notes = _encoded(rows, settings, item_ids, cache_dir)
    if entry and files_digest(files) == content[0]:
        with suppress(OSError):
            cache.write_arrays(entry, {"notes": notes}, features.to_arrays())
    return features, notes


def _encoded(
    rows: FeatureRows, settings: FeatureSettings, item_ids: np.ndarray, cache_dir: Path | None
) -> tuple[ItemFeatures, list[Note]]:
    _refuse_few_matches(rows, item_ids)
    notes, values = list(_about(rows)), _without_gaps(rows)
    vocabulary = sorted({(column, tag) for _, column, tag in rows.tags})
    numbered = {tag: number for number, tag in enumerate(vocabulary)}
    pairs = sorted((item, numbered[column, tag]) for item, column, tag in rows.tags)
    owners, tags = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
    starts = np.searchsorted(owners, np.arange(len(item_ids) + 1))
    given: list[object] = [
        hashlib.sha256(one.ravel().data).hexdigest() for one in (starts, tags, values)
    ]
    origin = rows.roles
    if rows.texts is not None:
        if settings.encoder:
            given += [rows.texts, text_vectors.encoder_identity(settings.encoder)]
            origin += f", encoded by {Path(settings.encoder).name}"
            encoded = text_vectors.by_encoder(rows.texts, settings.encoder, cache_dir)
        else:
            given += [rows.texts, settings.dim]
            origin += f", as TF-IDF reduced to at most {settings.dim} numbers"
            encoded = text_vectors.by_tf_idf(rows.texts, settings.dim)
        values = np.concatenate([values, encoded], axis=1)
    features = ItemFeatures(starts, tags, len(vocabulary), values, origin, hashed(given))
    if not features.shape[1]:
        raise RecbenchError(f"The chosen columns of {rows.file} are empty. Name other ones.")
    width = counted(features.shape[1], "feature")
    text = f"From {rows.file}, took ids from {rows.ids}; {origin}. That is {width}."
    return features, [Note("features", text), *notes]


def _refuse_few_matches(rows: FeatureRows, item_ids: np.ndarray) -> None:
    if rows.has_row.mean() >= _FEWEST:
        return
    ours = f"The log has {excerpt(item_ids[rows.has_row.argmin()])}"
    theirs = excerpt(rows.stranger or item_ids[rows.has_row.argmax()])
    raise RecbenchError(
        f"{rows.file} has a row for only {rows.has_row.sum():,} of the {len(item_ids):,} items. "
        f"{ours}, and the table has {theirs}. Spell the ids alike, name their column with "
        f"{KEY}.item, or add the missing items with empty cells."
    )


def _about(rows: FeatureRows) -> Iterator[Note]:
    if missing := int((~rows.has_row).sum()):
        text = f"Items with no row in {rows.file}, whose features are zeros: {missing:,}."
        yield Note("items_without_features", text)
    if gaps := int(np.isnan(rows.numbers.sum(1))[rows.has_row].sum()):
        text = f"Items in {rows.file} that lack a number, and get its column's mean: {gaps:,}."
        yield Note("missing_features", text)


def _without_gaps(rows: FeatureRows) -> NDArray[np.float32]:
    """A gap gets its column's mean. An item with no row has no features, and so only zeros."""
    numbers = rows.numbers
    numbers[~rows.has_row] = 0
    for at in np.flatnonzero(np.isnan(numbers.sum(0))):
        gaps = np.isnan(numbers[:, at])
        given = numbers[rows.has_row & ~gaps, at]
        is_ticked = (given == 1).all()  # a column of ones and blanks says yes and no
        numbers[gaps, at] = 0 if is_ticked else given.mean(dtype=np.float64)
    return numbers
