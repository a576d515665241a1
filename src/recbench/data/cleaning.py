"""From a log to interactions: thresholds, then repeats, then the k-core filter."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from recbench.data.hashing import Index, fingerprint, index_ids
from recbench.data.log import Log, Times
from recbench.data.moments import first_tick_from, last_tick_until, time_range
from recbench.data.part import ends_pair
from recbench.data.settings import ALL_EVENTS, DataSettings, FilterSettings
from recbench.data.split import ROLES, ROLES_IN_ORDER
from recbench.errors import RecbenchError
from recbench.readers.unused import list_values


@dataclass(frozen=True, eq=False)
class CleanLog:
    """Rows sorted as a `Part`'s are. Every index is used."""

    user_index: Index
    item_index: Index
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    times: Times | None
    parts: NDArray[np.int8] | None  # as the user's files say, under split=given
    file_rows: NDArray[np.intp] | None = None  # where each was read, under split.ties=file

    @property
    def timestamps(self) -> NDArray[np.int64] | None:
        return None if self.times is None else self.times.ticks

    def __len__(self) -> int:
        return len(self.users)

    def select(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "CleanLog":
        user_index, users = self.user_index.only(self.users[rows])
        item_index, items = self.item_index.only(self.items[rows])
        times = self.times and replace(self.times, ticks=self.times.ticks[rows])
        file_rows = None if self.file_rows is None else self.file_rows[rows]
        parts = None if self.parts is None else self.parts[rows]
        return CleanLog(user_index, item_index, users, items, times, parts, file_rows)

    def fingerprint(self) -> str:
        """The same for the same pairs and times, whichever unit the times were written in."""
        arrays: list[NDArray[np.integer]] = [self.user_index.hashes, self.item_index.hashes]
        arrays += [self.users, self.items]
        if self.timestamps is not None:
            arrays.append(self.timestamps // max(1, np.gcd.reduce(self.timestamps)))
        return fingerprint(arrays)


def clean(
    log: Log, data: DataSettings, overlap: str | None, keep_order: bool = False
) -> tuple[CleanLog, dict[str, int]]:
    """Apply the thresholds and merge a pair's rows. Also count what each step drops."""
    _check_events(log, data)
    keep = _rated_enough(log, data)
    rated = int(keep.sum())
    if (data.min_timestamp, data.max_timestamp) != (None, None):
        keep = _in_period(log, data, keep)
    user_index, users = index_ids(log.users)
    item_index, items = index_ids(log.items)
    parts = log.parts if overlap else None

    rows = np.flatnonzero(keep)
    keys = users[rows].astype(np.int64) * len(item_index) + items[rows]
    if parts is not None:  # repeats are merged within each file only
        keys = keys * len(ROLES) + np.argsort(ROLES_IN_ORDER)[parts[rows]]
    keys, rows = _sort_by_key(keys, rows)
    opens = np.r_[True, keys[1:] != keys[:-1]]
    if data.repeats == "keep":
        if log.times is None:
            raise RecbenchError(
                f"data.repeats=keep tells a pair's rows apart by their times, and {data.label} has "
                "none. Name a column with data.columns.timestamp, or leave data.repeats out."
            )
        rows = rows[np.lexsort((log.times.ticks[rows], keys))]
        opens[1:] |= np.diff(log.times.ticks[rows]) != 0
    starts = np.flatnonzero(opens)
    del keys, opens
    earliest = file_rows = None
    if log.times is not None:
        earliest = replace(log.times, ticks=np.minimum.reduceat(log.times.ticks[rows], starts))
        if keep_order:
            is_later = log.times.ticks[rows] > earliest.ticks.repeat(
                np.diff(starts, append=len(rows))
            )
            file_rows = np.minimum.reduceat(np.where(is_later, len(log), rows), starts)

    first = rows[starts]
    user_index, users = user_index.only(users[first])
    item_index, items = item_index.only(items[first])
    parts = None if parts is None else parts[first]
    interactions = CleanLog(user_index, item_index, users, items, earliest, parts, file_rows)
    dropped = dict(+log.dropped)
    if parts is not None and len(repeats := _overlap(interactions, overlap, data)):
        interactions = interactions.select(np.delete(np.arange(len(interactions)), repeats))
        dropped["dropped_overlap"] = len(repeats)
    return interactions, {
        "rows_read": len(log) + log.dropped.total(),
        **dropped,
        "dropped_rating": len(log) - rated,
        "dropped_timestamp": rated - len(rows),
        "dropped_duplicates": len(rows) - len(starts),
    }


def k_core(interactions: CleanLog, filter: FilterSettings) -> CleanLog:
    kept = in_core(interactions, filter)
    return interactions if kept.all() else interactions.select(kept)


def in_core(interactions: CleanLog, filter: FilterSettings) -> NDArray[np.bool_]:
    """[rows]: what is left once users and items with too few pairs are dropped, again and again."""
    users, items = interactions.users, interactions.items
    pairs = ends_pair(users, items)
    users, items = users[pairs], items[pairs]
    while len(users):
        enough_items, enough_users = (
            np.bincount(side, minlength=len(index)) >= max(1, least)
            for side, index, least in (
                (users, interactions.user_index, filter.min_user),
                (items, interactions.item_index, filter.min_item),
            )
        )
        if (keep := enough_items[users] & enough_users[items]).all():
            return enough_items[interactions.users] & enough_users[interactions.items]
        users, items = users[keep], items[keep]
    raise RecbenchError(
        f"filter={filter.name} leaves nothing: among {len(interactions.user_index):,} users, "
        f"{len(interactions.item_index):,} items and {len(interactions):,} interactions, there is "
        f"no group whose users all have {filter.min_user} items and whose items all have "
        f"{filter.min_item} users. Use filter=none, or lower filter.min_user and filter.min_item."
    )


def _sort_by_key(
    keys: NDArray[np.int64], rows: NDArray[np.intp]
) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """Sorting values is several times as fast as argsort, so pack both in one where they fit.

    >>> for top in (9, 2**62):
    ...     print(_sort_by_key(np.array([top, 1, 5]), np.array([0, 3, 4]))[1])
    [3 4 0]
    [3 4 0]
    """
    bits = int(rows.max()).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        order = np.argsort(keys)
        return keys[order], rows[order]
    packed = keys << bits | rows
    packed.sort()
    return packed >> bits, packed & ((1 << bits) - 1)


def _check_events(log: Log, data: DataSettings) -> None:
    absent = [event for event in data.events or () if event not in log.events]
    if absent and data.events != ALL_EVENTS:
        raise RecbenchError(
            f"No row of {data.label} has the event {absent[0]!r}. Choose data.events from "
            f"{list_values(dict(log.events.most_common()))}."
        )
    if len(log) == 0:
        raise RecbenchError(f"Every row of {data.label} lacks a value. Check data.columns.")


def _rated_enough(log: Log, data: DataSettings) -> NDArray[np.bool_]:
    if data.min_rating is None:
        return np.ones(len(log), bool)
    if log.ratings is None:
        raise RecbenchError(
            f"data.min_rating is set, but {data.label} has no rating column. Set "
            "data.min_rating=null, or name a file's column with data.columns.rating."
        )
    keep = log.ratings >= data.min_rating
    if not keep.any():
        raise RecbenchError(
            f"data.min_rating={data.min_rating:g} leaves nothing: the highest rating in "
            f"{data.label} is {log.ratings.max():g}. Lower it."
        )
    return keep


def _in_period(log: Log, data: DataSettings, kept: NDArray[np.bool_]) -> NDArray[np.bool_]:
    bounds = {"data.min_timestamp": data.min_timestamp, "data.max_timestamp": data.max_timestamp}
    bounds = {key: moment for key, moment in bounds.items() if moment is not None}
    if (times := log.times) is None:
        key = next(iter(bounds))
        raise RecbenchError(
            f"{key} is set, but {data.label} has no timestamp column. Set {key}=null, or name a "
            "file's column with data.columns.timestamp."
        )
    keep = kept.copy()
    if data.min_timestamp is not None:
        keep &= times.ticks >= first_tick_from(data.min_timestamp, times, "data.min_timestamp")
    if data.max_timestamp is not None:
        keep &= times.ticks <= last_tick_until(data.max_timestamp, times, "data.max_timestamp")
    if not keep.any():
        typed = " ".join(f"{key}={moment}" for key, moment in bounds.items())
        span = time_range(replace(times, ticks=times.ticks[kept]))
        raise RecbenchError(f"{typed} leaves nothing: {data.label} runs {span}. Widen the period.")
    return keep


def _overlap(rows: CleanLog, overlap: str | None, data: DataSettings) -> NDArray[np.intp]:
    """The rows whose pair is also in an earlier part, if they are to be dropped."""
    assert rows.parts is not None
    is_same = ~ends_pair(rows.users, rows.items)[:-1]
    if data.repeats == "keep" and rows.timestamps is not None:
        is_same &= np.diff(rows.timestamps) == 0
    repeats = np.flatnonzero(is_same)
    if len(repeats) == 0 or overlap == "drop":
        return repeats + 1
    count = 1 + int((np.diff(repeats) > 1).sum())  # a pair in all three parts counts once
    at = repeats[0]
    user, item = rows.user_index.ids[rows.users[at]], rows.item_index.ids[rows.items[at]]
    raise RecbenchError(
        f"The parts overlap: {count:,} (user, item) {'pair is' if count == 1 else 'pairs are'} in "
        f"more than one. For example, user {user.as_py()!r} has item {item.as_py()!r} in "
        f"{ROLES[rows.parts[at]]} and in {ROLES[rows.parts[at + 1]]}. Set "
        "split.overlap=drop to keep each pair in its earliest part, or split the rows afresh with "
        "split=ro_rs."
    )
