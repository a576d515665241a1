"""From a log to a split, with the counts and the notes that account for every row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recbench.data import cuts
from recbench.data.hashing import fingerprint
from recbench.data.interactions import Interactions, clean, k_core
from recbench.data.log import Log
from recbench.data.log_warnings import log_warnings
from recbench.data.settings import DataSettings, FilterSettings, SplitSettings
from recbench.data.split import TEST, TRAIN, VALID, Part, Split
from recbench.data.timeline import cut_timeline
from recbench.errors import RecbenchError

NAME_THE_TIME = "If a column holds the time, name it with data.columns.timestamp."


@dataclass(frozen=True, eq=False)
class Loaded:
    """A source's interactions before the filter. Every filter and split starts from these."""

    interactions: Interactions
    counts: dict[str, int]
    notes: tuple[str, ...]
    fingerprint: str
    lacks_valid: bool = False  # presplit files with no validation file among them


class Needs(NamedTuple):
    """What a split asks of the loading. Splits with equal needs share it."""

    overlap: str | None = None  # that of split=given. With None, given parts are pooled
    keep_order: bool = False

    @classmethod
    def of(cls, split: SplitSettings) -> "Needs":
        return cls(split.overlap if split.name == "given" else None, split.ties == "file")


def load(log: Log, data: DataSettings, needs: Needs, lacks_valid: bool = False) -> Loaded:
    interactions, counts = clean(log, data, *needs)
    notes = (*log.notes, *log_warnings(log, data))
    return Loaded(interactions, counts, notes, interactions.fingerprint(), lacks_valid)


def no_time_error(data: DataSettings, split: SplitSettings, own_file: bool) -> RecbenchError:
    need, splits = f"split={split.name} needs timestamps", "split=ro_rs, split=ro_ls or split=kfold"
    message = f"{need}, and {data.label} has none. Use a random split: {splits}."
    if own_file:
        message = (
            f"{need}, and none were found in {data.label}. {NAME_THE_TIME} If the rows are in time "
            f"order, set data.columns.timestamp=row_order. Otherwise use a random split: {splits}."
        )
    return RecbenchError(message)


def build(
    loaded: Loaded, data: DataSettings, filter: FilterSettings, split: SplitSettings
) -> Split:
    if split.needs_time and loaded.interactions.timestamps is None:
        raise no_time_error(data, split, own_file=True)
    rows = k_core(loaded.interactions, filter)
    notes, filtered = list(loaded.notes), len(rows)
    if split.name in ("gt_rs", "windows"):
        rows, parts = cut_timeline(rows, split)
        cut = cuts.Cut(parts, tied_share=0.0)
    elif rows.parts is None:
        cut = cuts.cut(rows, split)
    elif not split.validates:
        if (rows.parts == VALID).any():
            raise RecbenchError(
                f"split.valid_ratio=0 means that there is no validation, but {data.label} has a "
                "validation file. Leave the key out. To learn from that file too, add refit=true."
            )
        cut = cuts.Cut(rows.parts)
    elif loaded.lacks_valid and (rows.parts == TRAIN).any():
        cut = cuts.cut_validation(rows, rows.parts, split)
        notes.append(
            f"There is no validation file, so {split.valid_ratio:g} of each user's train rows, "
            f"{'at random' if rows.timestamps is None else 'the newest'}, became validation."
        )
    else:
        cut = cuts.Cut(rows.parts)
    train, valid, test = (_part(rows, cut.parts == part) for part in (TRAIN, VALID, TEST))

    counts = _count(rows, train, valid, test) | loaded.counts
    counts["dropped_filter"] = len(loaded.interactions) - filtered
    if split.windows:
        counts["dropped_window"] = filtered - len(rows)
    if cut.tied_share is not None:
        counts["tied_cut_share"] = cut.tied_share
    if counts["test_users"] == 0:
        raise _no_test_error(counts, split)
    pairs = [column for part in (train, valid, test) for column in (part.users, part.items)]
    return Split(
        rows.user_index.ids.to_numpy(zero_copy_only=False),
        rows.item_index.ids.to_numpy(zero_copy_only=False),
        train,
        valid,
        test,
        counts,
        (*notes, *_account(counts, data, filter, split)),
        loaded.fingerprint,
        fingerprint([rows.user_index.hashes, rows.item_index.hashes, *pairs]),
    )


def _part(rows: Interactions, chosen: NDArray[np.bool_]) -> Part:
    timestamps = None if rows.timestamps is None else rows.timestamps[chosen]
    file_rows = None if rows.file_rows is None else rows.file_rows[chosen]
    return Part(rows.users[chosen], rows.items[chosen], timestamps, file_rows)


def _count(rows: Interactions, train: Part, valid: Part, test: Part) -> dict[str, int | float]:
    n_users, n_items = len(rows.user_index), len(rows.item_index)
    trained, in_valid, in_test = (
        np.bincount(part.users, minlength=n_users) > 0 for part in (train, valid, test)
    )
    return {
        "users": n_users,
        "items": n_items,
        "interactions": len(rows),
        "train": len(train),
        "valid": len(valid),
        "test": len(test),
        "valid_users": int((trained & in_valid).sum()),
        "test_users": int((trained & in_test).sum()),
        "users_without_train": int((~trained).sum()),
        "items_without_train": int((np.bincount(train.items, minlength=n_items) == 0).sum()),
        "density": len(rows) / (n_users * n_items),
        "user_gini": _gini(np.bincount(rows.users)),
        "item_gini": _gini(np.bincount(rows.items)),
    }


def _gini(sizes: NDArray[np.intp]) -> float:
    """0 where all are equally active, and near 1 where one has everything.

    >>> _gini(np.array([1, 3]))
    0.25
    """
    n = len(sizes)
    weights = 2 * np.arange(1, n + 1) - n - 1
    return int(weights @ np.sort(sizes)) / (n * int(sizes.sum()))


def _no_test_error(counts: Mapping[str, float], split: SplitSettings) -> RecbenchError:
    causes = {
        "gt_rs": "No user has rows both before the first cut and after the second. "
        "Use a split that cuts each user's own rows, such as split=to_rs.",
        "given": "No user of the test file is in the train file. Check that both spell ids alike.",
    }
    cause = causes.get(
        "gt_rs" if split.windows else split.name,
        "A user needs two interactions or more to be tested. Check that the user and item "
        "columns are the right ones (data.columns).",
    )
    return RecbenchError(
        f"split={split.name} leaves no user to test, of {counts['users']:,} users with "
        f"{counts['interactions']:,} interactions. {cause}"
    )


def _account(
    counts: Mapping[str, float], data: DataSettings, filter: FilterSettings, split: SplitSettings
) -> Iterator[str]:
    bounds = {"before": data.min_timestamp, "after": data.max_timestamp}
    outside = " or ".join(f"{side} {time}" for side, time in bounds.items() if time is not None)
    reasons = {
        "dropped_event": "of other events",
        "dropped_incomplete": "with a missing value",
        "dropped_rating": f"rated below {data.min_rating or 0:g}",
        "dropped_timestamp": f"from {outside}",
        "dropped_duplicates": "that repeat a (user, item) pair",
        "dropped_overlap": "whose pair is in an earlier part",
        "dropped_filter": f"by filter={filter.name}",
        "dropped_window": "from after the window",
    }
    if dropped := [f"{counts[key]:,} {why}" for key, why in reasons.items() if counts.get(key)]:
        yield f"Of {counts['rows_read']:,} rows, dropped {', '.join(dropped)}."
    if outside and not counts["dropped_timestamp"]:
        yield f"Warning: no row is from {outside}. Check that this is in the unit of the times."
    if count := counts["users_without_train"]:
        yield f"Users with no training interaction, who are not evaluated: {count:,}."
    if count := counts["items_without_train"]:
        yield f"Items with no training interaction, which stay in the catalogue: {count:,}."
    if share := counts.get("tied_cut_share"):
        rule = "split.seed" if split.ties == "hash" else "the file"
        yield f"For {share:.1%} of users a cut falls among equal times, ordered by {rule}."
    if split.ties == "file":
        yield "Equal times keep the order of the file's rows, so reordering it may change results."
