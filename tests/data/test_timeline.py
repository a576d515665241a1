"""Dates, windows, ties and no validation, on timelines that are worked out by hand."""

import pandas as pd
import pytest

from recbench.data.time_order import time_order
from recbench.errors import RecbenchError
from tests.data.configs import make_split, split_settings
from tests.data.logs import pairs, split_rows, write_rows
from tests.notes import said

DAY, NEW_YEAR = 86_400, 1_704_067_200  # 2024-01-01 in UTC
# Two users take turns over twenty days. The item of day n is called n.
ROWS = [("ab"[day % 2], str(day), NEW_YEAR + (day - 1) * DAY) for day in range(1, 21)]


def days(split):
    return [sorted(int(item) for _, item in part) for part in pairs(split).values()]


def through(*ends):
    return [list(range(start + 1, end + 1)) for start, end in zip((0, *ends), ends, strict=False)]


@pytest.mark.parametrize(
    ("window", "ends"), [*enumerate([(12, 14, 16), (14, 16, 18), (16, 18, 20)])]
)
def test_a_window_rolls_forward_and_leaves_out_what_follows(window, ends):
    split = split_rows(ROWS, split_settings("windows", window=window))
    assert days(split) == through(*ends)
    assert (split.n_items, split.counts["dropped_window"]) == (ends[2], 20 - ends[2])


def test_the_last_window_is_the_global_split_also_with_ties():
    tied = [(user, item, (time - NEW_YEAR + DAY) // (2 * DAY)) for user, item, time in ROWS]
    last = split_rows(tied, split_settings("windows", window=2))
    assert last.fingerprint == split_rows(tied, "gt_rs").fingerprint


def spelled(clock):
    return [(u, i, clock(pd.Timestamp(time, unit="s"))) for u, i, time in ROWS]


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        spelled(lambda time: time.value // 10**6),
        spelled(lambda time: f"{time:%Y-%m-%d}"),
        spelled(lambda time: f"{time:%d %b %Y %H:%M}"),
        spelled(lambda time: f"{time:%Y-%m-%dT%H:%M:%S}+09:00"),
        spelled(lambda time: f"{time:%Y-%m-%d %H:%M:%S.000}-0500"),
        spelled(lambda time: time.tz_localize("America/New_York")),
    ],
)
def test_a_date_means_what_it_does_in_the_column_and_its_rows_go_later(rows):
    cuts = split_settings("gt_rs", valid_from="2024-01-11", test_from="2024-01-15T00:00")
    assert days(split_rows(rows, cuts, max_timestamp="2024-01-18")) == through(10, 14, 18)
    later = split_settings("gt_rs", valid_from="2024-01-11T00:01", test_from="2024-01-14T23:59")
    assert days(split_rows(rows, later)) == through(11, 14, 20)


def test_numbers_zones_and_one_date_beside_a_ratio():
    number = split_settings("gt_rs", test_from=NEW_YEAR + 14 * DAY)
    assert days(split_rows(ROWS, number)) == through(12, 14, 20)
    zoned = split_settings("gt_rs", test_from="2024-01-14T23:30-01:00", valid_ratio=0)
    assert days(split_rows(ROWS, zoned)) == through(15, 15, 20)


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (ROWS, {"test_from": "2025-01-01"}, "test part empty.* from 2024-01-01 .* to 2024-01-20"),
        (ROWS, {"valid_from": "2023-01-01"}, "train part empty"),
        (ROWS, {"valid_from": "2024-01-15", "test_from": "2024-01-10"}, "validation part empty"),
        (
            spelled(lambda time: time.day),
            {"test_from": "2024-01-15"},
            "from 1 to 20. Give a number",
        ),
        (
            spelled(lambda time: f"{time:%Y-%m-%dT%H:%M:%S}+0{time.day % 2}:00"),
            {"test_from": "2024-01-15"},
            "has no time zone",
        ),
    ],
)
def test_a_cut_that_cannot_be_made_says_why(rows, keys, message):
    with pytest.raises(RecbenchError, match=message):
        split_rows(rows, split_settings("gt_rs", **keys))


@pytest.mark.parametrize("name", ["ro_rs", "to_rs", "gt_rs"])
def test_without_validation_its_rows_are_train(name):
    usual, none = (pairs(split_rows(ROWS, split_settings(name, valid_ratio=r))) for r in (0.1, 0))
    assert none == {"train": usual["train"] | usual["valid"], "valid": set(), "test": usual["test"]}


def test_a_validation_file_is_never_dropped_in_silence(tmp_path):
    for name, rows in ("train", ROWS[:16]), ("valid", ROWS[16:18]), ("test", ROWS[18:]):
        write_rows(tmp_path / f"{name}.csv", rows)
    with pytest.raises(RecbenchError, match="is a validation file"):
        make_split("presplit", split=split_settings("given", valid_ratio=0), path=tmp_path)


def test_ties_can_keep_the_order_of_the_file():
    rows = [("a", item, 7) for item in "qwertz"]
    rows = [("a", "z", 9), *rows, ("a", "q", 7)]  # of a repeated pair, the earliest counts
    for ordered, last_two in (rows, "tz"), (rows[::-1], "ew"):
        split = split_rows(ordered, split_settings("to_ls", ties="file"))
        assert (pairs(split)["valid"], pairs(split)["test"]) == tuple({("a", i)} for i in last_two)
        assert "order of the file's rows" in said(split)[-1]
    order = time_order(split.train, split.user_ids, split.item_ids, seed=0)
    assert "".join(split.item_ids[split.train.items[order]]) == "qztr"


@pytest.mark.parametrize("seed", range(3))
def test_a_sequence_has_the_order_in_which_the_split_cuts(seed):
    rows = [(user, str(item), item // 6) for user in "ab" for item in range(12)]
    longer = split_rows(rows, split_settings("to_rs", seed=seed, valid_ratio=0, test_ratio=0.1))
    shorter = split_rows(rows, split_settings("to_ls", seed=seed))
    order = time_order(longer.train, longer.user_ids, longer.item_ids, seed)
    assert longer.train.items[order][[10, 21]].tolist() == shorter.valid.items.tolist()


def test_rows_after_the_test_date_move_no_cut():
    cut = split_settings("gt_rs", test_from="2024-01-15")
    more = [("a", str(day), NEW_YEAR + day * DAY) for day in range(21, 99)]
    assert days(split_rows(ROWS + more, cut))[:2] == days(split_rows(ROWS, cut))[:2]


def test_calendar_digits_are_not_taken_for_unix_times():
    rows = spelled(lambda time: int(f"{time:%Y%m%d%H%M}"))
    with pytest.raises(RecbenchError, match="Give a number"):
        split_rows(rows, max_timestamp="2024-01-10")
    assert "no row is from before 20240110" in str(said(split_rows(ROWS, min_timestamp=20240110)))
