"""What was read is checked: the ids, and the columns that were left out."""

import re
import shlex

import pandas as pd
import pytest

from recbench.config.plan import make_plan
from recbench.data.frames import FrameRows
from recbench.data.prepare import prepare
from recbench.errors import RecbenchError
from recbench.readers import stream
from tests.data.configs import data_settings, filter_settings, make_split, split_settings
from tests.data.logs import pairs, read_rows, split_rows

PAIRS = [(str(user), str(10 + user + step)) for user in (1, 2, 3) for step in range(4)]
MANY = 400  # rows, which is more than the readers look at first


def log_with(name, values, rows=PAIRS):
    lines = (f"{user},{item},{value}\n" for (user, item), value in zip(rows, values, strict=True))
    return f"user,item,{name}\n{''.join(lines)}"


def offered_keys(path):
    """Those that the refusal names, as the command line takes them."""
    with pytest.raises(RecbenchError, match=r"begins:|read as:") as refusal:
        read_rows(path)
    return re.findall(r"set (data\.[\w.]+=\S+?)[.,]?(?:\s|$)", str(refusal.value))


def split_of(path, *keys):
    (job,) = make_plan(["data=file", f"data.path={path}", "filter=none", *keys]).jobs
    return prepare(job.data, job.filter, job.split, None)


@pytest.mark.parametrize("mark", ["NA", "\\N", "NULL", "None", "nan", "-1", "(not set)", "guest"])
def test_a_mark_among_codes_is_a_missing_user(file, mark):
    prefix = "U-" if len(mark) > 3 else ""
    known = [(prefix + user, item) for user, item in PAIRS]
    rows = [*known[:5], (mark, "11"), *known[5:]]
    path = file("user,item\n" + "".join(f"{user},{item}\n" for user, item in rows))
    assert offered_keys(path) == ["data.incomplete=drop", "data.ids=as_written"]
    assert read_rows(path, incomplete="drop") == known
    assert read_rows(path, incomplete="drop", ids="as_written") == rows


def test_among_names_only_a_mark_that_gathers_rows_is_one(file):
    rows = "user,item\nAnn,1\nNan,2\nBob,3\n"
    assert len(read_rows(file(rows))) == 3
    assert "data.incomplete=drop" in offered_keys(file(rows + "Nan,4\nNan,5\n"))


@pytest.mark.parametrize(
    "odd", ["movieId", "Item", "# more", "#later", "[12]", "12 13", "12:0.5", "4.5", "2024-01-31"]
)
def test_one_id_that_is_none_is_found_far_down(file, odd):
    rows = [(str(n // 5), str(n % 37)) for n in range(MANY)]
    rows[-9] = ("7", odd)
    path = file("user,item\n" + "".join(f"{user},{item}\n" for user, item in rows))
    with pytest.raises(RecbenchError, match=rf"line {MANY - 7}: .*data\.ids=as_written"):
        read_rows(path)
    assert read_rows(path, ids="as_written") == rows


@pytest.mark.parametrize(
    "items",
    [
        ["1.23457E+11", "2.5E+11", "77"],
        ["1,23E+11", "5", "6"],
        ["1234567890123450000", "2234567890123460000", "3234567890123470000"],
        ["N4-1", "N5-0", "N6-0"],
        ["Ann Lee", "ANN LEE", "Bob"],
        ["ann@example.org", "Ann@example.org", "bob@example.org"],
    ],
)
def test_ids_that_were_rounded_labelled_or_typed_twice(items):
    rows = [("u", item, time) for time, item in enumerate(items)]
    with pytest.raises(RecbenchError, match=r"data\.ids=as_written"):
        split_rows(rows)
    assert split_rows(rows, ids="as_written").n_items == 3


@pytest.mark.parametrize(
    "items",
    [
        ["Heat (1995)", "2012 (2009)", "[REC] (2007)", "Se7en", "12 Monkeys", "Up, Up", "Us"],
        [
            "85123A",
            "85123a",
            "POST",
            "BANK CHARGES",
            "gift_0001_20",
            "#oc-R11",
            *map(str, range(20)),
        ],
        ["{3F2504E0-4F89-11D3-9A0C-0305E82C3301}", "{4F2504E0-4F89-11D3-9A0C-0305E82C3301}"],
        ["spotify:track:6rqhFgbbKwnb9MLm", "https://example.org/p?id=5", "10.1000/182"],
        ["--9e1ONYQuAa-CB_Rrw7Tw", "aGVsbG8=", "a1+B/c==", "aB3x", "Ab3x"],
        ["10234.5678", "17850.0", "0-19-853453-1", "1.000000e+00", "-1", "-2"],
        ["#1001", "#1002", "#1003"],
    ],
)
def test_ids_as_people_have_them_pass(items):
    assert split_rows([("u", item, time) for time, item in enumerate(items)]).n_items == len(items)


@pytest.mark.parametrize(
    ("name", "yes", "no"),
    [
        ("is_recommended", "true", "false"),
        ("clicked", 1, 0),
        ("rating", "1.0", "-1.0"),
        ("feedback", "like", "dislike"),
    ],
)
def test_a_named_label_drops_its_negative_rows(file, name, yes, no):
    split = make_split(path=file(log_with(name, [yes, yes, yes, no] * 3)), split="ro_ls")
    assert set().union(*pairs(split).values()) == set(PAIRS) - set(PAIRS[3::4])
    assert split.counts["dropped_label"] == 3


def test_a_label_of_any_name_is_asked_about_though_the_first_rows_agree(file):
    rows = [(str(n % 20), str(n)) for n in range(MANY)]
    path = file(log_with("was good", ["Y"] * (MANY - 30) + ["N"] * 30, rows))
    keys = offered_keys(path)
    assert keys == ["data.columns.rating=2", "data.columns.rating=none"]
    counts = [split_of(path, key, "split=ro_ls").counts["interactions"] for key in keys]
    assert counts == [MANY - 30, MANY]


def test_a_label_beside_a_rating_is_asked_about_and_a_users_own_flag_is_not(file):
    path = file(log_with("stars,liked", ["5,1", "4,1", "4,1", "3,0"] * 3))
    assert offered_keys(path) == ["data.columns.rating=liked", "data.columns.rating=stars"]
    assert read_rows(file(log_with("vip", [0] * 4 + [1] * 8))) == PAIRS


@pytest.mark.parametrize(
    ("name", "values"), [("rating", [-9.5, 3, 7]), ("relevance", [0, 1, 2]), ("plays", [0, 4, 30])]
)
def test_other_values_of_zero_or_less_are_asked_about(file, name, values):
    path = file(log_with(name, values * 4))
    with pytest.raises(RecbenchError, match=rf"4 of the 12 .*data\.min_rating={values[1]} "):
        read_rows(path)
    assert make_split(path=path, split="ro_ls", min_rating=values[1]).counts["interactions"] == 8


def test_zero_on_a_scale_is_a_rating(file):
    assert len(read_rows(file(log_with("rating", [0, 5, 10] * 4)))) == 12


def test_events_are_told_by_their_values_and_a_category_is_no_rating(file):
    events = ["pv", "pv", "cart", "buy"] * 3
    lines = [f"{u},{i},900,{e},1700000000\n" for (u, i), e in zip(PAIRS, events, strict=True)]
    with pytest.raises(RecbenchError, match=r"'pv' \(6\).*data\.events=all"):
        read_rows(path := file("".join(lines)))
    assert read_rows(path, events=["buy"]) == [(*pair, 1_700_000_000) for pair in PAIRS[3::4]]


def test_a_session_is_the_user_only_where_nothing_else_may_be(file):
    assert read_rows(file("session_id,user_pseudo_id,item\n5,1.25e,7\n")) == [("1.25e", "7")]
    with pytest.raises(RecbenchError, match=r"'session_id', 'app_user_hash'.*data\.columns\.user"):
        read_rows(file("session_id,app_user_hash,item\n5,1,7\n"))


@pytest.mark.parametrize(
    ("name", "values", "more"),
    [
        ("x_label", [2, 1, 0, 0], ""),
        ("usage", ["Test", "dev", "train", "train"], ""),
        ("fold", ["c", "b", "a", "a"], "data.parts=[a,b,c]"),
    ],
)
def test_a_column_that_holds_a_split(file, name, values, more):
    path = file(log_with(name, values * 3))
    given, afresh = offered_keys(path)
    parts = pairs(split_of(path, given, *shlex.split(more)))
    assert (parts["test"], parts["valid"]) == (set(PAIRS[::4]), set(PAIRS[1::4]))
    assert split_of(path, afresh, "split=ro_ls").counts["interactions"] == 12
    if more:
        with pytest.raises(RecbenchError, match=r"holds 'a' \(6\).*data\.parts="):
            split_of(path, given)


def test_a_column_of_train_and_test_gets_its_validation_from_train():
    rows = [("u", str(n), n, n >= 10) for n in range(12)]
    frame = FrameRows(pd.DataFrame(rows, columns=["user", "item", "time", "is_test"]))
    data = data_settings(columns={"part": "is_test"}, parts=[False, True])
    split = frame.prepare(data, filter_settings(), split_settings("given"))
    assert [sorted(int(i) for _, i in part) for part in pairs(split).values()] == [
        [*range(9)],
        [9],
        [10, 11],
    ]


def test_ids_that_pandas_saved_as_floats_are_the_whole_numbers(file):
    text = pd.DataFrame([*PAIRS, (None, "9")], columns=["user", "item"]).astype(float).to_csv()
    assert read_rows(file(text), incomplete="drop") == PAIRS


def test_a_date_alone_ends_with_its_day():
    times = ["2024-01-30 10:00", "2024-01-31 00:00", "2024-01-31 23:59:59.5", "2024-02-01 00:00"]
    rows = [("u", str(n), time) for n, time in enumerate(times)]
    assert split_rows(rows, max_timestamp="2024-01-31").n_items == 3
    assert split_rows(rows, max_timestamp="2024-01-31T00:00").n_items == 2


def test_an_encoding_that_shows_only_late_is_refused_with_its_key(file, monkeypatch):
    monkeypatch.setattr(stream, "ENCODING_SAMPLE", 20)
    text = "user,item\n" + "ann,1\n" * 9 + "Zoë,2\n"
    assert read_rows(file(text))[-1] == ("Zoë", "2")
    with pytest.raises(RecbenchError, match=r"Zo.*data\.encoding"):
        read_rows(path := file(text.encode("cp1252")))
    assert read_rows(path, encoding="cp1252")[-1] == ("Zoë", "2")


@pytest.mark.parametrize("end", ["", "3,c\n"])
def test_a_backslash_may_first_escape_a_quote_on_any_line(file, monkeypatch, end):
    monkeypatch.setattr(stream, "BLOCK", 20)
    path = file("user,item\n" + '"1","a"\n' * MANY + '"2","12\\" single \\"b\\""\n' + end)
    assert read_rows(path)[MANY] == ("2", '12" single "b"')


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("feedback", ["thumbs_up"], "thumbs_down"),
        ("reaction", ["like", "neutral"], "dislike"),
        ("status", ["delivered", "on its way"], "Cancelled"),
        ("skipped", ["0"], "1"),
        ("returned", ["no"], "yes"),
        ("quantity", ["1", "12"], "-2"),
    ],
)
def test_dislikes_skips_and_returns_are_asked_about_and_both_answers_work(file, name, good, bad):
    values = [bad if at % 3 == 1 else good[at % len(good)] for at in range(len(PAIRS))]
    path = file(log_with(name, values))
    with pytest.raises(RecbenchError) as refusal:
        read_rows(path)
    answers = re.findall(r"set ('?data\..*?)\.(?:\s|$)", str(refusal.value))
    dropped, kept = (split_of(path, "split=ro_ls", *shlex.split(keys)) for keys in answers)
    assert (dropped.counts["interactions"], kept.counts["interactions"]) == (8, 12)
