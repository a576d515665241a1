"""The table of rows that a split is given, and the parts that it gives back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from recbench.data.cleaning import CleanLog
from recbench.data.hashing import index_ids
from recbench.data.log import SEVERAL_ZONES, Ids, Times
from recbench.data.split import LEFT_OUT, ROLES, VALID
from recbench.errors import RecbenchError

Parts = NDArray[np.int8]

_UNITS = {1: "s", 10**3: "ms", 10**6: "us", 10**9: "ns"}
_WANTED = 'Return "train", "valid", "test" or None for each row.'


class _Source:
    """The rows that a frame was made of. pandas copies a frame's attrs, but not these with them."""

    def __init__(self, rows: CleanLog) -> None:
        self.rows = rows

    def __deepcopy__(self, memo: object) -> "_Source":
        return self


def frame_of(rows: CleanLog, has_valid_file: bool, stays_whole: bool) -> pd.DataFrame:
    """Ids are categories, which cost no more than their indices do.

    A frame that `stays_whole`, as with a built-in split, shares the rows' arrays, and spares
    `indexed` from hashing every id.
    """
    columns: dict[str, Any] = {
        "user": pd.Categorical.from_codes(rows.users, rows.user_index.ids.to_pandas()),
        "item": pd.Categorical.from_codes(rows.items, rows.item_index.ids.to_pandas()),
    }
    if rows.times is not None:
        columns |= {"timestamp": _as_written(rows.times), "tick": rows.times.ticks}
    if rows.file_rows is not None:
        columns["file_row"] = rows.file_rows
    if rows.parts is not None:
        parts = named(rows.parts)
        columns["part"] = parts if has_valid_file else parts.remove_categories(ROLES[VALID])
    frame = pd.DataFrame(columns, copy=not stays_whole)
    if rows.times is not None:
        frame.attrs = {"scale": rows.times.scale, "zone": rows.times.zone}
    if stays_whole:
        frame.attrs["source"] = _Source(rows)
    return frame


def indexed(frame: pd.DataFrame) -> CleanLog:
    """The reverse of `frame_of`."""
    parts = _codes(frame["part"]) if "part" in frame else None
    if source := frame.attrs.get("source"):
        return replace(source.rows, parts=parts)
    (user_index, users), (item_index, items) = (
        index_ids(Ids(pa.array(column.categories, pa.string()), column.codes.to_numpy()))
        for column in (frame["user"].cat, frame["item"].cat)
    )
    file_rows = frame["file_row"].to_numpy() if "file_row" in frame else None
    return CleanLog(user_index, item_index, users, items, times_of(frame), parts, file_rows)


def times_of(frame: pd.DataFrame) -> Times | None:
    if "tick" not in frame:
        return None
    unit = {key: frame.attrs[key] for key in ("scale", "zone") if key in frame.attrs}
    return Times(frame["tick"].to_numpy(), **unit)


def named(parts: Parts) -> pd.Categorical:
    return pd.Categorical.from_codes(parts, ROLES)


def read_parts(answer: Any, frame: pd.DataFrame, rows: CleanLog, split: str) -> Parts:
    """A Series is matched to the rows by its index, and anything else by its place in `frame`."""
    is_column = isinstance(answer, pd.Series | pd.Index | pd.api.extensions.ExtensionArray)
    if isinstance(answer, np.ndarray):
        is_column = answer.ndim == 1
    elif isinstance(answer, Sequence) and not isinstance(answer, str):
        is_column = all(map(pd.api.types.is_scalar, answer))
    if not is_column:
        raise RecbenchError(f"split={split} returned {_kind_of(answer)}. {_WANTED}")
    if not isinstance(answer, pd.Series):
        if len(answer) != len(frame):
            raise RecbenchError(
                f"split={split} returned {len(answer):,} parts for {len(frame):,} rows. {_WANTED}"
            )
        answer = pd.Series(answer, frame.index)
    codes, places = _codes(answer, split), pd.RangeIndex(len(rows))
    if answer.index.equals(places) and _is_as_given(frame, rows):
        return codes
    at = None if isinstance(answer.index, pd.MultiIndex) else places.get_indexer(answer.index)
    if at is None or (at < 0).any() or not _is_as_given(frame, rows):
        raise RecbenchError(
            f"split={split} has changed the index of its rows, by which their parts are matched "
            "to them. Keep it, as with group_keys=False and without reset_index."
        )
    at, codes = at[codes != LEFT_OUT], codes[codes != LEFT_OUT]
    parts = np.full(len(rows), LEFT_OUT, np.int8)
    parts[at] = codes
    if len(leaked := np.flatnonzero(parts[at] != codes)):
        row = at[leaked[0]]
        user, item = rows.user_index.ids[rows.users[row]], rows.item_index.ids[rows.items[row]]
        first, second = sorted((codes[leaked[0]], parts[row]))
        raise RecbenchError(
            f"split={split} leaks: {len(np.unique(at[leaked])):,} of its pairs are in more than "
            f"one part. For example, user {user.as_py()!r} has item {item.as_py()!r} in "
            f"{ROLES[first]} and in {ROLES[second]}. Give each row one part."
        )
    return parts


def _is_as_given(frame: pd.DataFrame, rows: CleanLog) -> bool:
    """Whether a sample of the index still names the same pairs. It may be sorted in place."""
    sample = frame.iloc[:: max(1, len(frame) // 100)]
    at = pd.RangeIndex(len(rows)).get_indexer(sample.index.to_flat_index())
    sides = ("user", rows.user_index, rows.users), ("item", rows.item_index, rows.items)
    return bool((at >= 0).all()) and all(
        sample[name].tolist() == index.ids.take(codes[at]).to_pylist()
        for name, index, codes in sides
        if isinstance(sample.dtypes.get(name), pd.CategoricalDtype)
    )


def _codes(parts: pd.Series, split: str = "") -> Parts:
    found, values = pd.factorize(parts)
    if unknown := [value for value in values.tolist() if value not in ROLES]:
        raise RecbenchError(f"split={split} gave a row the part {unknown[0]!r}. {_WANTED}")
    return np.array([*map(ROLES.index, values), LEFT_OUT], np.int8)[found]


def _kind_of(answer: Any) -> str:
    if answer is None:
        return "nothing"
    shape = f" of shape {list(answer.shape)}" if hasattr(answer, "shape") else ""
    return f"one {type(answer).__name__}{shape}"


def _as_written(times: Times) -> Any:
    """Dates where the file has dates, and else its numbers."""
    if times.zone is None:
        return times.ticks if times.scale == 1 else times.ticks / times.scale
    dates = pd.DatetimeIndex(times.ticks.view(f"M8[{_UNITS[times.scale]}]"), tz="UTC")
    return dates if times.zone == SEVERAL_ZONES else dates.tz_convert(times.zone)
