"""From a log to a split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recbench.data.accounts import account, count, no_test_error
from recbench.data.cases import CaseRule
from recbench.data.cleaning import CleanLog, clean, in_core, k_core
from recbench.data.cutting import cut
from recbench.data.hashing import fingerprint
from recbench.data.log import Log
from recbench.data.log_checks import check_log, log_warnings
from recbench.data.part import Part
from recbench.data.presplit import without_marks
from recbench.data.settings import DataSettings, FilterSettings
from recbench.data.split import LEFT_OUT, ROLES, TEST, TEST_IN, TRAIN, VALID, VALID_IN, Split
from recbench.data.split_frames import Parts
from recbench.data.splitter import Splitter
from recbench.data.time_order import users_out_of_order
from recbench.errors import RecbenchError
from recbench.notes import Note

NAME_THE_TIME = "If a column holds the time, name it with data.columns.timestamp."


@dataclass(frozen=True, eq=False)
class Loaded:
    """A source's interactions before the filter. Every filter and split starts from these."""

    interactions: CleanLog
    counts: dict[str, int]
    notes: tuple[Note, ...]
    fingerprint: str
    lacks_valid: bool = False  # its given parts have no validation part
    marked: bool = False  # its user ids start with their parts, as presplit.py explains


class Needs(NamedTuple):
    """What a split asks of the loading. Splits with equal needs share it."""

    overlap: str | None = None  # that of split=given. With None, given parts are pooled
    keep_order: bool = False

    @classmethod
    def of(cls, split: Splitter) -> "Needs":
        return cls(split.params["overlap"] if split.is_given else None, split.ties_by_file)


def load(log: Log, data: DataSettings, needs: Needs) -> Loaded:
    check_log(log, data)
    interactions, counts = clean(log, data, *needs)
    notes = (*log.notes, *log_warnings(log, data))
    return Loaded(
        interactions, counts, notes, interactions.fingerprint(), log.lacks_valid, log.marked
    )


def no_time_error(data: DataSettings, split: Splitter, own_file: bool) -> RecbenchError:
    need, splits = f"split={split.name} needs timestamps", "split=ro_rs, split=ro_ls or split=kfold"
    message = f"{need}, and {data.label} has none. Use a random split: {splits}."
    if own_file:
        message = (
            f"{need}, and none were found in {data.label}. {NAME_THE_TIME} If the rows are in time "
            f"order, set data.columns.timestamp=row_order. Otherwise use a random split: {splits}."
        )
    return RecbenchError(message)


def check_protocol(data: DataSettings, filter: FilterSettings, split: Splitter) -> None:
    """Refuse the choices that do not go together."""
    if data.repeats == "keep" and not (split.keeps_time or split.is_given):
        raise RecbenchError(
            f"data.repeats=keep needs a temporal split, since split={split.name} would hold out a "
            "row and train on its later repeat. Use split=to_ls, to_rs or gt_rs."
        )
    if filter.rows == "train" and split.order != "timeline":
        raise RecbenchError(
            f"filter.rows=train filters after the cut of one timeline, and split={split.name} has "
            "none. Use split=gt_rs or split=windows."
        )


def build(loaded: Loaded, data: DataSettings, filter: FilterSettings, split: Splitter) -> Split:
    check_protocol(data, filter, split)
    if split.needs_time and loaded.interactions.timestamps is None:
        raise no_time_error(data, split, own_file=True)
    with split.function.traced() as code:
        rows, roles, dropped = _filter_and_cut(loaded, filter, split)
    train, valid, test = _parts(rows, roles, split)
    together = split.own("ties") == "together"
    rule = CaseRule(
        split.own("target", "all"),
        split.own("new_users", False),
        data.repeats == "keep",
        together,
        split.seed,
        split.own_candidates,
    )
    users, items = (
        index.ids.to_numpy(zero_copy_only=False) for index in (rows.user_index, rows.item_index)
    )
    made = Split(users, items, train, valid, test, rule=rule, code=code)
    counts, notes = count(made) | loaded.counts | dropped, list(loaded.notes)
    from_train = split.is_given and split.validates and loaded.lacks_valid and len(train) > 0
    if from_train:
        notes.append(_about_validation_from_train(made, split, data))
    if split.keeps_time or rule.repeats:
        _refuse_older_targets(made, split)
    if split.keeps_time:
        counts["tied_cut_share"] = _tied_share([train, valid, test], made.n_users)
    elif from_train and rows.timestamps is not None:
        counts["tied_cut_share"] = _tied_share([train, valid], made.n_users)
    if len(valid) and not split.validates:
        raise RecbenchError(f"split={split.name} has `validates: false`, but gave validation rows.")
    if split.validates and not (len(valid) or split.built_in):
        text = (
            f"split={split.name} gave no validation rows, so no model is tuned. If that is meant, "
            "add `validates: false` to its file."
        )
        notes.append(Note.warning("no_validation_rows", text))
    if counts["test_users"] == 0:
        raise no_test_error(counts, split)
    return replace(
        made,
        user_ids=without_marks(made.user_ids)
        if loaded.marked and split.is_given
        else made.user_ids,
        counts=counts,
        notes=(*notes, *account(counts, data, filter, split)),
        data_fingerprint=loaded.fingerprint,
        fingerprint=_fingerprint(rows, made),
        description=split.described(from_train, split.is_given and test.is_history is not None),
    )


def _filter_and_cut(
    loaded: Loaded, filter: FilterSettings, split: Splitter
) -> tuple[CleanLog, Parts, dict[str, int]]:
    """The rows that remain, the role of each, and the counts of the others."""
    rows = loaded.interactions
    if filter.rows == "all":
        rows = k_core(rows, filter)
    roles = cut(rows, split, not loaded.lacks_valid)
    kept = roles != LEFT_OUT
    if (left_out := int((~kept).sum())) == len(rows):
        raise RecbenchError(f"split={split.name} has left out every row. Give some a part.")
    if filter.rows == "train":
        kept &= _kept_by_train(rows, roles == TRAIN, filter, split.own("new_users"))
    if not kept.all():
        rows, roles = rows.select(kept), roles[kept]
    dropped = {"dropped_filter": len(loaded.interactions) - len(rows) - left_out}
    if split.own("window") is not None:
        dropped["dropped_window"] = left_out
    elif left_out:
        dropped["dropped_split"] = left_out
    return rows, roles, dropped


def _kept_by_train(
    rows: CleanLog, in_train: NDArray[np.bool_], filter: FilterSettings, new_users: bool
) -> NDArray[np.bool_]:
    """[rows]: the core of the train rows, and all the held-out rows of its users."""
    core = in_train.copy()
    core[in_train] = in_core(rows.select(in_train), filter)
    before, after = (
        np.bincount(rows.users[some], minlength=len(rows.user_index)) for some in (in_train, core)
    )
    stays = (after >= filter.min_user) | ((before == 0) & new_users)
    return np.where(in_train, core, stays[rows.users])


def _parts(rows: CleanLog, roles: Parts, split: Splitter) -> Iterator[Part]:
    whole = Part(rows.users, rows.items, rows.timestamps, rows.file_rows)
    yield whole.only(roles == TRAIN)
    for role, history in ((VALID, VALID_IN), (TEST, TEST_IN)):
        if not (is_history := roles == history).any():
            yield whole.only(roles == role)
            continue
        own = is_history | (roles == role)
        if len(both := np.intersect1d(rows.users[own], rows.users[~own])):
            raise RecbenchError(
                f"split={split.name} gives {ROLES[history]} rows, so that part's users must be "
                f"new. But user {rows.user_index.ids[both[0]].as_py()!r} is in another part too."
            )
        yield replace(whole, is_history=is_history).only(own)


def _fingerprint(rows: CleanLog, split: Split) -> str:
    parts = split.parts.values()
    arrays: list[np.ndarray] = [rows.user_index.hashes, rows.item_index.hashes]
    arrays += [column for part in parts for column in (part.users, part.items)]
    arrays += [np.flatnonzero(part.is_history) for part in parts if part.is_history is not None]
    if split.rule.repeats or split.rule.target != "all":  # the parts alone do not decide the cases
        arrays += [*split.valid_cases().defining, *split.test_cases.defining]
    return fingerprint([*arrays, np.ones(1, int)] if split.rule.own_candidates else arrays)


def _about_validation_from_train(made: Split, split: Splitter, data: DataSettings) -> Note:
    how = "at random" if made.train.timestamps is None else "the newest"
    what = f"each user's train rows, {how}," if made.valid.is_history is None else "the train users"
    share, given = split.params["valid_ratio"], "part" if data.has_part_column else "file"
    text = f"There is no validation {given}, so {share:g} of {what} became validation."
    return Note("validation_from_train", text)


def _refuse_older_targets(made: Split, split: Splitter) -> None:
    if not (early := made.users_out_of_order()).any():
        return
    whose = f"{early.sum():,} users, such as {made.user_ids[early.argmax()]!r}"
    if split.is_given:
        raise RecbenchError(
            f"data.repeats=keep needs a temporal split, but the files hold out older rows of "
            f"{whose}. Leave data.repeats out, or split the rows afresh with split=to_ls."
        )
    raise RecbenchError(
        f"split={split.name} has `keeps_time: true`, but leaks the future of {whose}: a held-out "
        "row is older than a row of an earlier part. If you sort the rows, return a Series with "
        "their index."
    )


def _tied_share(parts: list[Part], n_users: int) -> float:
    """The share of these parts' users for whom a cut falls among equal times."""
    present = np.zeros(n_users, bool)
    for part in parts:
        present[part.users] = True
    return int(users_out_of_order(parts, n_users, ties=True).sum()) / int(present.sum())
