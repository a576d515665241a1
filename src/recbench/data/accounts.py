"""The counts and the notes that account for every row of a split."""

from collections.abc import Iterator, Mapping

import numpy as np

from recbench.data.gini import gini_of
from recbench.data.part import Part
from recbench.data.settings import DataSettings, FilterSettings
from recbench.data.split import Split
from recbench.data.splitter import Splitter
from recbench.errors import RecbenchError
from recbench.notes import Note


def count(split: Split) -> dict[str, int | float]:
    rows = Part.end_to_end(*(Part(part.users, part.items) for part in split.parts.values()))
    valid, test = _valid_users(split), split.test_cases
    counts: dict[str, int | float] = {
        "users": split.n_users,
        "items": split.n_items,
        "interactions": len(rows),
        **{name: len(part.targets) for name, part in split.parts.items()},
        "valid_users": _count_users(valid),
        "test_users": _count_users(test.users),
        "users_without_train": split.n_users - _count_users(split.train.users),
        "items_without_train": int((split.item_counts == 0).sum()),
        "density": len(rows) / (split.n_users * split.n_items),
        "user_gini": gini_of(np.bincount(rows.users)),
        "item_gini": gini_of(np.bincount(rows.items)),
    }
    for name, part in split.parts.items():
        if part.is_history is not None:
            counts[f"{name}_in"] = int(part.is_history.sum())
    if test.excluded is not None:
        counts["candidates"] = split.n_items - len(test.excluded)
    if _is_handed_histories(split):
        counts["valid_cases"] = len(valid)
    if test.handed:
        counts |= {"test_cases": len(test), "cases_without_history": test.dropped}
    if test.has_new_users:
        counts["new_users"] = len(np.setdiff1d(test.users, split.train.users))
    return counts


def _is_handed_histories(split: Split) -> bool:
    return split.valid.is_history is not None or (
        split.rule.target != "all" and len(split.valid) > 0
    )


def _valid_users(split: Split) -> np.ndarray:
    """The user of each validation case. Where that is plain, no history is gathered for it."""
    if _is_handed_histories(split):
        return split.valid_cases().users
    trained, held_out = (
        np.bincount(part.users, minlength=split.n_users) > 0 for part in (split.train, split.valid)
    )
    return np.flatnonzero(trained & held_out)


def _count_users(users: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(users)))


def no_test_error(counts: Mapping[str, float], split: Splitter) -> RecbenchError:
    causes = {
        "timeline": "No user has rows both before the first cut and after the second. "
        "Use a split that cuts each user's own rows, such as split=to_rs.",
        None: "A user needs a train row and a test row to be tested.",
        "given": "No user of the test file is in the train file. Check that both spell ids alike.",
    }
    cause = causes.get(
        split.order,
        "A user needs two interactions or more to be tested. Check that the user and item "
        "columns are the right ones (data.columns).",
    )
    if split.own("ties") == "together" and split.order == "time":
        cause = "Under split.ties=together, a user needs rows at two different times to be tested."
    return RecbenchError(
        f"split={split.name} leaves no user to test, of {counts['users']:,} users with "
        f"{counts['interactions']:,} interactions. {cause}"
    )


def dropped_rows(
    counts: Mapping[str, float], data: DataSettings, filter: FilterSettings, split: Splitter
) -> Iterator[Note]:
    bounds = {"before": data.min_timestamp, "after": data.max_timestamp}
    outside = " or ".join(f"{side} {time}" for side, time in bounds.items() if time is not None)
    at_once = " at one time" if data.repeats == "keep" else ""
    reasons = {
        "dropped_event": "of other events",
        "dropped_incomplete": "with a missing value",
        "dropped_label": "with a negative label",
        "dropped_rating": f"rated below {data.min_rating or 0:g}",
        "dropped_timestamp": f"from {outside}",
        "dropped_duplicates": "that repeat a (user, item) pair" + at_once,
        "dropped_overlap": "whose pair is in an earlier part",
        "dropped_filter": f"by filter={filter.name}",
        "dropped_window": "from after the window",
        "dropped_split": f"by split={split.name}",
    }
    if dropped := [f"{counts[key]:,} {why}" for key, why in reasons.items() if counts.get(key)]:
        yield Note(
            "dropped_rows", f"Of {counts['rows_read']:,} rows, dropped {', '.join(dropped)}."
        )
    if outside and not counts["dropped_timestamp"]:
        yield Note.warning(
            "period_drops_nothing",
            f"no row is from {outside}. Check that this is in the unit of the times.",
        )


def account(
    counts: Mapping[str, float], data: DataSettings, filter: FilterSettings, split: Splitter
) -> Iterator[Note]:
    yield from dropped_rows(counts, data, filter, split)
    if count := counts.get("new_users"):
        yield Note(
            "new_users", f"Tested users who are not in train, and bring a history: {count:,}."
        )
    elif count := counts["users_without_train"]:
        yield Note(
            "users_without_train",
            f"Users with no training interaction, who are not evaluated: {count:,}.",
        )
    if count := counts.get("cases_without_history"):
        yield Note(
            "cases_without_history", f"Test cases left out for want of a history: {count:,}."
        )
    if count := counts["items_without_train"]:
        yield Note(
            "items_without_train",
            f"Items with no training interaction, which stay in the catalogue: {count:,}.",
        )
    if share := counts.get("tied_cut_share"):
        rule = "the file" if split.ties_by_file else "split.seed"
        yield Note(
            "tied_cuts",
            f"For {share:.1%} of users a cut falls among equal times, ordered by {rule}.",
        )
    if split.ties_by_file:
        yield Note(
            "ties_by_file",
            "Equal times keep the order of the file's rows, so reordering it may change results.",
        )
