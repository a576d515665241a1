"""Rows that are left out on request: those of other events, and those that lack a value."""

import pytest

from recbench.errors import RecbenchError
from tests.data.configs import make_split
from tests.data.logs import pairs
from tests.notes import said

SHOP = "user,item,event,rating\nu,a,view,\nu,b,buy,5\nu,c,view,\nu,d,cart,4\nu,e,buy,1\nv,a,view,\n"


def items(split):
    return sorted(item for part in pairs(split).values() for _, item in part)


def test_several_events_are_asked_about_with_their_counts(file):
    with pytest.raises(RecbenchError, match=r"'view' \(3\), 'buy' \(2\), 'cart' \(1\).*events=all"):
        make_split(path=file(SHOP), split="ro_ls")
    assert items(make_split(path=file(SHOP), split="ro_ls", events="all")) == [*"aabcde"]


def test_only_the_chosen_events_are_kept_and_need_a_rating(file):
    split = make_split(path=file(SHOP), split="ro_ls", events=["buy", "cart"], min_rating=3)
    assert items(split) == ["b", "d"]
    assert "Of 6 rows, dropped 3 of other events, 1 rated below 3." in said(split)
    assert not any(note.startswith("Warning") for note in said(split))


def test_events_may_be_numbers_in_a_column_of_any_name(file):
    path = file("user,item,kind\nu,a,1\nu,b,4\nu,c,4\n")
    assert items(make_split(path=path, split="ro_ls", events=4, columns={"event": 2})) == ["b", "c"]
    with pytest.raises(RecbenchError, match=r"data\.columns\.event"):
        make_split(path=path, split="ro_ls", events=4)


@pytest.mark.parametrize("events", [["Buy"], ["buy", "wish"]])
def test_an_event_that_no_row_has_is_refused(file, events):
    with pytest.raises(RecbenchError, match=r"No row .* 'view' \(3\)"):
        make_split(path=file(SHOP), split="ro_ls", events=events)


@pytest.mark.parametrize("row", [",c,3,5", "u, ,3,5", "u,c,,5", "u,c,NA,5", "u,c,3,"])
def test_an_incomplete_row_is_refused_or_counted(file, row):
    path = file(f"user,item,time,rating\nu,a,1,5\n{row}\nu,b,2,5\nNA,NA,4,5\n")
    with pytest.raises(RecbenchError, match=r"line 3.*data\.incomplete=drop"):
        make_split(path=path, min_rating=1)
    split = make_split(path=path, min_rating=1, incomplete="drop")
    assert items(split) == ["NA", "a", "b"]
    assert "Of 4 rows, dropped 1 with a missing value." in said(split)
