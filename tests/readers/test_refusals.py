"""A file that cannot be read rightly is refused, with its line and the key that settles it."""

import gzip
import re
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

from recbench.errors import RecbenchError
from recbench.readers import stream
from tests.data.configs import make_split
from tests.data.logs import read_rows
from tests.notes import said
from tests.readers.test_formats import binary, zipped

DAY = 86_400


def two_sheets(file):
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        for year in (2023, 2024):
            pd.DataFrame({"user": [1], "item": [year]}).to_excel(book, sheet_name=str(year))


AMBIGUOUS = [
    ("user,item,date\n1,2,02/01/1970\n", "date_format", "day_first", ("1", "2", DAY)),
    ("user,item,date\n1,2,02/01/1970\n", "date_format", "month_first", ("1", "2", 31 * DAY)),
    ("user,item,date\n1,2,70-01-03\n", "date_format", "%y-%m-%d", ("1", "2", 2 * DAY)),
    ("user,item,date\n1,2,day 2 of 1970\n", "date_format", "day %j of %Y", ("1", "2", DAY)),
    ("user,asin,parent_asin\n1,2,3\n", "columns.item", "parent_asin", ("1", "3")),
    ("user,item,item\n1,2,3\n", "columns.item", 1, ("1", "2")),
    ("user,item,rating,label\n1,2,5,1\n", "columns.rating", "label", ("1", "2", 1)),
    ("user,item,rating\n1,2,5\n1,3,good\n", "columns.rating", "none", ("1", "2")),
    ("user,thing\n1,2\n", "columns.item", "Thing", ("1", "2")),
    ("1,1970-01-02T00:00:00.000Z,214500000,0\n", "columns.item", 2, ("1", "214500000", DAY)),
    ("user;item;plays\n1;2;1,234\n", "decimal", "comma", ("1", "2", 1.234)),
    ("user;item;plays\n1;2;1,234\n", "decimal", "point", ("1", "2", 1234)),
    ("ann,pear\nbob,plum\n", "header", False, ("ann", "pear")),
    ("1,2|3,5\n", "separator", "comma", ("1", "2|3", 5)),
    ("1~2\n", "separator", "~", ("1", "2")),
    ('user\titem\n1\t"Heroes\n2\t"Low" again\n', "quoting", "none", ("1", '"Heroes')),
    ("1 2 3 4 5 6\n2 3 4 5 6 7\n", "format", "lists", ("1", "2")),
    ("1 2 3\n2 3\n3 4 5\n", "format", "lists", ("1", "2")),
    ("1 5\n2 5 6\n3 6 7 8\n", "format", "counted", ("0", "5")),
    ("5,6\nuser,item\n1,2\n", "skip_rows", 1, ("1", "2")),
    ("user,item\n1,Ђ\u0403\n".encode("cp1251"), "encoding", "cp1251", ("1", "Ђ\u0403")),
    (zipped({"a.csv": "1,2\n", "x/b.csv": "1,3\n"}), "member", "b.csv", ("1", "3")),
    (binary(two_sheets), "sheet", 2024, ("1", "2024")),
]


@pytest.mark.parametrize(
    ("content", "key", "value", "first"),
    AMBIGUOUS,
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_the_key_that_is_named_settles_it(file, content, key, value, first):
    path = file(content)
    with pytest.raises(RecbenchError, match=re.escape(f"data.{key}")):
        read_rows(path)
    group, _, role = key.partition(".")
    keys = {group: {role: value} if role else value}
    if re.search('[|"]', first[1]):  # which the check of the ids asks about next
        keys["ids"] = "as_written"
    assert read_rows(path, **keys)[0] == first


def test_the_item_may_come_first(file):
    path = file("B01,A7,5.0,1005177600\n")
    assert read_rows(path, columns={"item": 0}) == [("A7", "B01", 5, 1005177600)]


GOOD = 'Title\n\nuser,item,rating,time,text\n1,2,3,4,"two\nlines"\n\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("user,item\n", "is empty"),
        (GOOD + "1,3,five,4,x\n", r"line 7: the rating .* 'five'"),
        (GOOD + "1,3,inf,4,x\n", r"line 7: the rating .* 'inf'"),
        (GOOD + "1,3,3,,x\n", r"line 7: the timestamp .* empty"),
        (GOOD + "1,3,3,soon,x\n1,4,3,5,x\n", r"line 7: the timestamp .* 'soon'"),
        (GOOD + "1,3,3,99999999999999999999,x\n", r"line 7: .* too large"),
        (GOOD + " ,3,3,4,x\n", r"line 7: the user .* empty"),
        (GOOD + "1,3,3,4,x,y\n", r"line 7: the table has 5 cells"),
        (GOOD + '1,3,3,4,"open\n1,4,3,4,x\n', "line 7: a quote"),
        (GOOD + '1,3,3,4,"open\n1,4,3,4,"shut"\n', "line 7: a quote"),
        pytest.param('{"user": ' + "[" * 10**6, "nested too deeply", id="deep"),
        ("user,item,date\n1,2,2024-02-28\n1,3,2024-02-30\n", "line 3"),
        ("user,item,date\n1,2,2024-02-28\n1,3,now\n", "line 3"),
        ("user,item,date\n1,2,2024-02-28\n1,3,0001-01-01\n", "line 3"),
        ("user,item,date\n1,2,13/01/2024\n1,3,01/13/2024\n", "day or the month"),
        ("user,item,date\n1,2,2024-02-28T10:00Z\n1,3,2024-02-28T10:00\n", r"line 3.*no time zone"),
        (
            "user,item,date\n1,2,Wed Jan 31 10:00:00 +0100 2024\n1,3,Wed Jan 31 10:00:00 2024\n",
            r"line 3.*no time zone",
        ),
        ("user,item,date\n1,2,2024-02-28 10:00:00 PST\n", r"line 2.*not a date"),
        ("1700000000000,5,6\n1700000000001,5,7\n", r"data\.columns\.user"),
        ('{"user": 1, "item": 2}\n\n{"user": 1, "item": \n', "line 3: not JSON"),
        ('{"user": 1, "item": 2}\n{"user": 1}\n', r"line 2: the item .* empty"),
        ('{"user": 1, "item": 2}\n{"user": 1, "item": [3]}\n', r"line 2: .* not a single value"),
        ("a,b\na,c\nuser,item\na,d\n", r"line 1: .* may be data"),
        ("user\titems\n1\tStar Wars\n", r"data\.columns\.item"),
        pytest.param("1," * 10**5, "limit of 10,000 columns", id="wide"),
        ("1:\n5,3,2005-01-01\n5,3\n", "line 3"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        (b"\xd0\xcf\x11\xe0 old workbook", r"Save it as \.xlsx"),
        (b"PAR1 and no more", "cannot be read as Parquet"),
        (gzip.compress(b"1,2\n" * 99, mtime=0)[:-9], "cut short"),
        (zipped({"a.csv": "1,2\n"})[:-30], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_bad_files(file, content, message):
    with pytest.raises(RecbenchError, match=message):
        make_split(path=file(content), split="ro_ls")


def test_a_missing_rating_is_refused_only_where_it_decides(file):
    path = file("user,item,rating\n1,2,5\n1,3,NA\n1,4,5\n")
    notes = said(make_split(path=path, split="ro_ls"))
    assert "Warning: 1 of 3 rows have no rating. They are kept." in notes
    with pytest.raises(RecbenchError, match="line 3"):
        make_split(path=path, split="ro_ls", min_rating=3)


def test_the_limit_on_line_length(file, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK", 100)
    monkeypatch.setattr(stream, "MAX_LINE", 1000)
    assert len(read_rows(file("1,2\n3," + "4" * 900 + "\n"))) == 2
    with pytest.raises(RecbenchError, match="line 2: longer than the limit"):
        read_rows(file("1,2\n3," + "4" * 5000 + "\n"))


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.csv": content})])
def test_the_limit_on_unpacked_size(file, monkeypatch, pack):
    monkeypatch.setattr(stream, "FREE_UNPACKED", 1000)
    with pytest.raises(RecbenchError, match="limit on unpacked size"):
        read_rows(file(pack(b"1,2\n" * 500_000)))


def test_too_little_memory(file, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1000))
    with pytest.raises(RecbenchError, match=r"Too little memory .* 100 rows"):
        read_rows(file("1,2\n" * 100))
