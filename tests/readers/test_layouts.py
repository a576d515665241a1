"""Known rows, written in many layouts and spellings, are read back or refused with a key."""

import csv
import io
import json
import re
import unicodedata
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recbench.errors import RecbenchError
from tests.data.logs import read_rows

NUMBERS = st.integers(0, 40).map(str)
TEXTS = st.sampled_from(["007", "NA", "u1", "Zoë", "ann lee", "a,b", 'say "hi"', "x;y", "B00X"])
HEADERS = [
    ("user", "item", "rating", "timestamp"),
    ("User ID", "Product-ID", "Stars", "Created At"),
    ("user_id:token", "item_id:token", "rating:float", "timestamp:float"),
]
CLOCKS = ["%s", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S", "%d %b %Y %H:%M:%S"]
OPEN_CLOCKS = ["%d.%m.%Y %H:%M:%S", "%m/%d/%Y %H:%M:%S"]


def logs(ids):
    row = st.tuples(ids, ids, st.sampled_from([1, 2.5, 5]), st.integers(10**9, 17 * 10**8))
    return st.lists(row, min_size=1, max_size=8)


def clock(seconds, pattern):
    return seconds if pattern == "%s" else datetime.fromtimestamp(seconds, UTC).strftime(pattern)


@st.composite
def saved(draw, text):
    """The text as some system would save it."""
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\n\n"])))
    text = unicodedata.normalize(draw(st.sampled_from(["NFC", "NFD"])), text)
    text = text.rstrip("\r\n") if draw(st.booleans()) else text
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


@st.composite
def tables(draw, rows, headers, clocks):
    header, pattern = draw(st.sampled_from(headers)), draw(st.sampled_from(clocks))
    cells = [[*row[:3], clock(row[3], pattern)] for row in rows]
    order = draw(st.permutations(range(4))) if header in HEADERS else range(4)
    if header in HEADERS and draw(st.booleans()):
        records = [{header[at]: row[at] for at in order} for row in cells]
        lines = "".join(json.dumps(record) + "\n" for record in records)
        return draw(saved(draw(st.sampled_from([lines, json.dumps(records, indent=1)]))))
    delimiter, text = draw(st.sampled_from(",;\t| ")), io.StringIO()
    if delimiter != "," and draw(st.booleans()):
        cells = [[*row[:2], str(row[2]).replace(".", ","), row[3]] for row in cells]
    if header:
        text.write(draw(st.sampled_from(["", "Export\n", f"sep={delimiter}\n"])))
        cells = [header, *cells[:1], *[header] * draw(st.booleans()), *cells[1:]]
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows([row[at] for at in order] for row in cells)
    return draw(saved(text.getvalue()))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("layouts") / "log"


@settings(max_examples=150)
@given(logs(NUMBERS | TEXTS), st.data())
def test_an_ordinary_table_is_read(path, rows, data):
    path.write_bytes(data.draw(tables(rows, HEADERS, CLOCKS)))
    is_odd = any(re.search(r'NA|[,;"]', user + item) for user, item, *_ in rows)
    assert read_rows(path, ids="as_written" if is_odd else "checked") == rows


@settings(max_examples=150)
@given(logs(NUMBERS) | logs(NUMBERS | TEXTS), st.data())
def test_an_open_layout_gives_its_rows_or_names_a_key(path, rows, data):
    headers = [None, ("who", "what", "rating", "time"), HEADERS[0]]
    path.write_bytes(data.draw(tables(rows, headers, CLOCKS + OPEN_CLOCKS)))
    try:
        found = read_rows(path)
    except RecbenchError as refusal:
        assert re.search(r"[Ss]et data\.\w+", str(refusal))
    else:
        assert found == rows


LINES = [
    lambda user, items: f"{user} {' '.join(items)}",
    lambda user, items: f"{user}\t{' '.join(items)}",
    lambda user, items: f"{user}\t{','.join(items)}",
    lambda user, items: f"{user}:{' '.join(items)}",
    lambda user, items: f"{user}: {', '.join(items)}",
    lambda user, items: f"{user},{' '.join(items)}",
    lambda user, items: f'{user},"{items}"',
    lambda user, items: json.dumps({"user": user, "items": [int(item) for item in items]}),
]


@settings(max_examples=100)
@given(st.sampled_from(LINES), st.permutations([1, 2, 3, 5, 8]), st.data())
def test_ordinary_item_lists_are_read(path, line, lengths, data):
    lists = {
        str(100 + user): data.draw(st.lists(NUMBERS, min_size=length, max_size=length))
        for user, length in enumerate(lengths)
    }
    path.write_bytes(data.draw(saved("".join(line(*pair) + "\n" for pair in lists.items()))))
    assert read_rows(path) == [(user, item) for user, items in lists.items() for item in items]


def test_lists_with_a_very_long_first_line(tmp_path):
    items = [str(item) for item in range(10_000, 10_400)]
    (tmp_path / "lists.txt").write_text(f"0 {' '.join(items)}\n1 5 6 7\n2 8\n")
    assert read_rows(tmp_path / "lists.txt")[:400] == [("0", item) for item in items]


@pytest.mark.parametrize("last", ["1700000000", "great"])
def test_a_ragged_table_is_not_taken_for_lists(tmp_path, last):
    rows = [[str(n // 9), str(100 + n), str(n % 5), last, "fun"][: 2 + n % 4] for n in range(90)]
    (tmp_path / "log.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    with pytest.raises(RecbenchError, match=r"data\.format=lists"):
        read_rows(tmp_path / "log.tsv")


def test_a_list_beside_the_item_changes_no_row_and_two_event_columns_are_asked_about(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(
        "user,item,item_list,event_name,event_type\na,1,2 3,buy,view\nb,2,4 5,view,buy\n"
    )
    with pytest.raises(RecbenchError, match=r"2 likely event columns.*data\.columns\.event"):
        read_rows(path)
    assert read_rows(path, columns={"event": "none"}) == [("a", "1"), ("b", "2")]
