from itertools import combinations, permutations

import pandas as pd
import pytest

from recbench.errors import RecbenchError
from tests.data.configs import filter_settings, make_split
from tests.data.logs import pairs, split_rows, write_rows
from tests.notes import said

RATED = ["user", "item", "rating", "timestamp"]


def test_a_repeat_cannot_leak_into_test():
    split = split_rows([("u", "a", 1), ("u", "b", 2), ("u", "a", 3)], "to_ls")
    assert pairs(split) == {"train": {("u", "a")}, "valid": set(), "test": {("u", "b")}}


@pytest.mark.parametrize("base", [1_000_000_000, 1_700_000_000_000_000_000])
def test_times_keep_their_full_precision(tmp_path, base):
    for rows in permutations([("u", "c", base + 3), ("u", "a", base + 1), ("u", "b", base + 2)]):
        parts = pairs(make_split(path=write_rows(tmp_path / "log.csv", rows), split="to_ls"))
        assert (parts["valid"], parts["test"]) == ({("u", "b")}, {("u", "c")})


def test_k_core_repeats_until_nothing_changes():
    histories = {"u1": "ab", "u2": "ab", "u3": "bc", "u4": "cd", "u5": "aa"}
    rows = [(user, item, 0) for user, items in histories.items() for item in items]
    split = split_rows(rows, filter=filter_settings(min_user=2, min_item=2))
    assert set.union(*pairs(split).values()) == {(u, i) for u in ("u1", "u2") for i in "ab"}
    with pytest.raises(RecbenchError, match=r"5 users, 4 items and 9 interactions.* 3 items"):
        split_rows(rows, filter=filter_settings(min_user=3, min_item=3))


def test_every_dropped_row_is_counted_at_its_step():
    rows = [("u", "a", 1, 10), ("u", "a", 3, 30), ("u", "a", 5, 40), ("u", "b", 4, 20)]
    rows += [("u", "c", 5, 9), ("v", "a", 5, 10)]
    filter = filter_settings(min_user=2)
    split = split_rows(rows, "to_ls", filter, RATED, min_rating=3, min_timestamp=10)
    assert pairs(split)["test"] == {("u", "a")}  # its earliest row that passes the threshold
    steps = ("rating", "timestamp", "duplicates", "filter")
    assert [split.counts[f"dropped_{step}"] for step in steps] == [1, 1, 1, 1]
    assert (split.counts["rows_read"], split.counts["interactions"]) == (6, 2)


def test_density_and_ginis():
    split = split_rows([("u", "a", 1), ("u", "b", 2), ("u", "c", 3), ("v", "a", 1)])
    traits = [split.counts[key] for key in ("density", "user_gini", "item_gini")]
    assert traits == pytest.approx([4 / 6, 1 / 4, 1 / 6])


@pytest.mark.parametrize("labels", ["0,1,1,0", "false,TRUE,true,False"])
def test_zero_labels_are_never_silently_positives(file, labels):
    rows = [f"u,{item},{label}" for item, label in zip("abcd", labels.split(","), strict=True)]
    path = file("\n".join(["user,item,label", *rows]))
    split = make_split(path=path, split="ro_ls")
    assert set(split.item_ids) == {"b", "c"}
    assert "Of 4 rows, dropped 2 with a negative label." in said(split)
    assert make_split(path=path, split="ro_ls", min_rating=0).n_items == 4

    split = make_split(path=path, split="ro_ls", min_rating=1)
    assert set(split.item_ids) == {"b", "c"}
    assert not any(note.startswith("Warning:") for note in said(split))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("u", "7", 1), ("u", "7.0", 2)], "look alike"),
        ([("u", "a b", 1), ("u", "a\u00a0b", 2)], "look alike"),
        ([("u", "9.78E+12", 1), ("u", "b", 2)], "spreadsheet"),
        ([("u", "7", 1), ("u", '"7"', 2), ("v", "8", 1), ("v", "9", 2)], "look alike"),
    ],
)
def test_ids_that_may_be_split_or_merged_are_refused(rows, expected):
    with pytest.raises(RecbenchError, match=rf"{expected}.*data\.ids=as_written"):
        split_rows(rows)
    assert split_rows(rows, ids="as_written").n_items == len(rows)


@pytest.mark.parametrize(("one", "other"), [*combinations([1, 10**3, 10**6, 10**9], 2)])
def test_times_in_two_units_are_refused(one, other):
    rows = [("u", "a", 1_700_000_000 * one), ("u", "b", 1_600_000_000 * other)]
    with pytest.raises(RecbenchError, match=r"mix \w*seconds, such as 17.*timestamp=none"):
        split_rows(rows)
    assert split_rows([rows[0], ("u", "b", 0)]).n_items == 2  # a time of 0 has no unit


@pytest.mark.parametrize(
    ("columns", "data", "message"),
    [
        (["user", "item", "x", "time"], {"min_rating": 3}, "no rating column"),
        (["user", "item", "rating", "x"], {"min_timestamp": 3}, "no timestamp column"),
        (["user", "item", "rating", "x"], {}, r"columns.timestamp.*row_order.*split=ro_rs"),
        (RATED, {"min_rating": 6}, r"highest rating .* is 5"),
        (RATED, {"min_timestamp": 10**30}, r"runs from 1 to 2"),
    ],
)
def test_refusals(columns, data, message):
    with pytest.raises(RecbenchError, match=message):
        split_rows([("u", "a", 4, 1), ("u", "b", 5, 2)], columns=columns, **data)


def test_a_threshold_on_dates_is_in_unix_seconds():
    rows = [("u", i, pd.Timestamp(t, unit="ms")) for i, t in (("a", 999), ("b", 1000), ("c", 1001))]
    assert set(split_rows(rows, min_timestamp=1).item_ids) == {"b", "c"}
