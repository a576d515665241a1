"""One log, saved in all the ordinary ways, gives one result."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pandas as pd
import pytest

from recbench.errors import RecbenchError
from recbench.readers import stream
from tests.data.configs import make_split
from tests.data.logs import pairs, read_rows, split_rows, synthetic_rows
from tests.notes import said

NAMES = ["user", "item", "rating", "timestamp"]
ROWS = synthetic_rows()
LOG = pd.DataFrame(ROWS, columns=NAMES)
DATES = pd.to_datetime(LOG["timestamp"], unit="s", utc=True)
CSV = LOG.to_csv(index=False)


def table(frame=LOG, **options):
    return frame.to_csv(**{"index": False} | options)


def named(*names):
    return LOG.set_axis(names, axis=1)


def dated(pattern, zone="UTC"):
    return table(LOG.assign(timestamp=DATES.dt.tz_convert(zone).dt.strftime(pattern)))


def binary(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return binary(write)


def workbook(file):
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["Synthetic ratings"]}).to_excel(book, index=False)
        frame = LOG.assign(timestamp=DATES.dt.tz_localize(None))
        frame.to_excel(book, sheet_name="Ratings", index=False, startrow=2, startcol=1)


WAYS = {
    "csv": lambda: CSV,
    "no header": lambda: table(header=False),
    "tsv": lambda: table(sep="\t", header=False),
    "double colons": lambda: table(header=False).replace(",", "::"),
    "pipes": lambda: table(sep="|"),
    "spaces": lambda: table(sep=" "),
    "padded": lambda: CSV.replace(",", " , "),
    "quoted": lambda: table(quoting=csv.QUOTE_ALL),
    "quoted and padded": lambda: table(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "decimal commas": lambda: table(sep=";", decimal=","),
    "decimal commas, no header": lambda: table(sep=";", decimal=",", header=False),
    "excel's separator line": lambda: "sep=;\n" + table(sep=";"),
    "index column": lambda: table(index=True),
    "trailing separators": lambda: table(header=False).replace("\n", ",\n"),
    "other order": lambda: table(LOG[NAMES[::-1]]),
    "shuffled": lambda: table(LOG.sample(frac=1, random_state=0)),
    "other names": lambda: table(named("Customer ID", "PRODUCT_ID", "Stars", "Created At")),
    "recbole": lambda: table(
        named("user_id:token", "item_id:token", "rating:float", "timestamp:float"), sep="\t"
    ),
    "review text": lambda: table(LOG.assign(text='Fine; "really",\nfine')),
    "title rows": lambda: "Ratings export\nMade by, for example, us\n\n" + CSV,
    "blank rows": lambda: CSV.replace("\n", "\n\n,,,\n  \n", 9) + "\n\n",
    "joined exports": lambda: table(LOG[:50]) + "\ufeff" + table(LOG[50:]),
    "crlf": lambda: CSV.replace("\n", "\r\n"),
    "cr": lambda: CSV.replace("\n", "\r").rstrip(),
    "bom": lambda: CSV.encode("utf-8-sig"),
    "utf-16": lambda: table(sep="\t").encode("utf-16"),
    "utf-16 without bom": lambda: CSV.encode("utf-16-be"),
    "windows": lambda: CSV.encode("cp1252"),
    "gzip": lambda: gzip.compress(CSV.encode()),
    "bzip2": lambda: bz2.compress(CSV.encode(), 1),
    "xz": lambda: lzma.compress(CSV.encode()),
    "zip": lambda: zipped({"a/log.csv": CSV, "__MACOSX/a/._log.csv": "x", "README.txt": "x"}),
    "json lines": lambda: LOG.to_json(orient="records", lines=True),
    "json lines of text": lambda: LOG.astype(str).to_json(orient="records", lines=True) + "\n",
    "json array": lambda: LOG.to_json(orient="records", indent=2),
    "json columns": LOG.to_json,
    "json split": lambda: LOG.to_json(orient="split"),
    "json table": lambda: LOG.to_json(orient="table"),
    "parquet": lambda: binary(LOG.assign(timestamp=DATES).to_parquet),
    "zipped parquet": lambda: zipped({"log.parquet": binary(LOG.to_parquet)}),
    "xlsx": lambda: binary(workbook),
    "milliseconds": lambda: table(LOG.assign(timestamp=LOG["timestamp"] * 10**3)),
    "nanoseconds": lambda: table(LOG.assign(timestamp=LOG["timestamp"] * 10**9)),
    "float seconds": lambda: table(LOG.astype({"timestamp": float})),
    "scientific": lambda: table(LOG.astype({"timestamp": float}), float_format="%.18e"),
    "iso": lambda: dated("%Y-%m-%dT%H:%M:%SZ"),
    "iso with offsets": lambda: dated("%Y-%m-%d %H:%M:%S%z", "Australia/Adelaide"),
    "day first": lambda: dated("%d.%m.%Y %H:%M:%S"),
    "month first": lambda: dated("%m/%d/%Y %I:%M:%S %p"),
    "mail dates": lambda: dated("%a, %d %b %Y %H:%M:%S GMT"),
    "javascript dates": lambda: dated("%a %b %d %Y %H:%M:%S GMT%z (Some Time)", "Asia/Kolkata"),
    "java dates": lambda: dated("%a %b %d %H:%M:%S GMT%z %Y", "Australia/Adelaide"),
    "unix dates": lambda: dated("%a %b %d %H:%M:%S GMT %Y"),
}


@pytest.fixture(scope="module")
def expected():
    return split_rows(ROWS, columns=NAMES, min_rating=3)


@pytest.mark.parametrize("way", WAYS)
def test_one_log_gives_one_result(file, expected, monkeypatch, way):
    monkeypatch.setattr(stream, "BLOCK", 1000)  # so that rows meet the ends of blocks
    split = make_split(path=file(WAYS[way](), "log"), min_rating=3)
    assert pairs(split) == pairs(expected)
    assert split.counts == expected.counts
    assert split.fingerprint == expected.fingerprint
    assert split.data_fingerprint == expected.data_fingerprint
    assert any("took user from" in note for note in said(split))
    assert any(note.startswith("Warning") for note in said(split)) == (way == "windows")


def test_netflix_blocks(file, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK", 10)
    path = file("17:\n5,3,1970-01-02\n6,4,1970-01-03\n18:\n\n19:\n5,1,1970-01-01\n")
    assert read_rows(path) == [("5", "17", 3, 86400), ("6", "17", 4, 172800), ("5", "19", 1, 0)]


def test_a_user_and_its_items_per_line(file):
    path = file("0 5 6 7\n1 5\n2 \n3 7 05 6 8 \n")
    assert read_rows(path) == [
        *[("0", item) for item in "567"],
        ("1", "5"),
        *[("3", item) for item in ("7", "05", "6", "8")],
    ]
    assert any("no item, left out: 1" in n for n in said(make_split(path=path, split="ro_ls")))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (b'"User-ID";"ISBN"\r\n"1";"\\"x\\""\r\n"2";"y\xe9"\r\n', [("1", '"x"'), ("2", "yé")]),
        ('user\titem\n1\t12" single\n', [("1", '12" single')]),
        ("  1   10  5\n 22  200  4 \n", [("1", "10", 5), ("22", "200", 4)]),
        ("% an edge list\n# user item\n1 2\n", [("1", "2")]),
        ("# user,item\n1,2\n", [("1", "2")]),
        ("user,item,note\n1,2\n", [("1", "2")]),
        ("1,2,1700000000,4\n", [("1", "2", 4, 1_700_000_000)]),
        ("user_id,session_id,item_id,title\n1,2,3,4\n", [("1", "3")]),
        ("user,item,label\n1,2,Blue Note\n", [("1", "2")]),
        (
            'user,item,plays\n1,2,"1,234,567"\n1,3,"1,234"\n',
            [("1", "2", 1234567), ("1", "3", 1234)],
        ),
        (
            '{"user": 1, "item": 9007199254740993}\n{"item": 2.0, "user": "01"}\n',
            [("1", "9007199254740993"), ("01", "2")],
        ),
    ],
)
def test_small_files(file, content, rows):
    assert read_rows(file(content)) == rows


@pytest.mark.parametrize("header", [None, True])
def test_the_header_of_item_lists_is_no_user(file, header):
    path = file("\nuser_id item_list\n1 5 6\n2 7\n")
    assert read_rows(path, format="lists", header=header) == [("1", "5"), ("1", "6"), ("2", "7")]
    assert read_rows(path, format="lists", header=False, ids="as_written")[0] == (
        "user_id",
        "item_list",
    )


@pytest.mark.parametrize("gap", ["", "NA"])
@pytest.mark.parametrize("columns", [{}, {"user": 0, "item": 1}])
def test_a_first_row_without_its_rating_is_no_header(file, gap, columns):
    rows = read_rows(file(f"u1,i1,{gap}\nu2,i2,5\nu3,i2,4\n"), columns=columns)
    assert [row[:2] for row in rows] == [("u1", "i1"), ("u2", "i2"), ("u3", "i2")]
    assert rows[1][2] == 5


def test_dates_keep_their_nanoseconds(file):
    path = file("user,item,time\nu,a,1970-01-01 00:00:00.000000007 UTC\n")
    assert read_rows(path) == [("u", "a", 7e-9)]


def test_times_keep_every_digit(file):
    path = file(
        "user,item,time\nu,b,1700000000.00000002\nu,c,1700000000.1\nu,a,1700000000.00000001"
    )
    parts = pairs(make_split(path=path, split="to_ls"))
    assert (parts["valid"], parts["test"]) == ({("u", "b")}, {("u", "c")})


@pytest.mark.parametrize("shape", ["{}\n{}\n", "[{},\n{}]"])
@pytest.mark.parametrize("title", ["# exported", '{"user": "test", "item": "test"}'])
def test_skipped_lines_above_json_are_left_out(file, title, shape):
    records = shape.format('{"user": "u", "item": "a"}', '{"user": "u", "item": "b"}')
    assert read_rows(file(f"{title}\n{records}"), skip_rows=1) == [("u", "a"), ("u", "b")]


def test_lines_that_start_with_their_count_are_each_a_user(file):
    path = file("2 5 6\n2 6 7\n1 5\n3 5 7 8\n")
    assert ["".join(row) for row in read_rows(path)] == [
        "05",
        "06",
        "16",
        "17",
        "25",
        "35",
        "37",
        "38",
    ]
    with pytest.raises(RecbenchError, match=r"line 2: .* number of its items"):
        read_rows(file("2 5 6\n2 6\n"), format="counted")


@pytest.mark.parametrize("content", ["user,item\n1,10 11\n2,10 12\n", "1\t10 11\n1\t10 12\n"])
def test_ids_with_spaces_are_asked_about_where_nothing_shows_a_list(file, content):
    with pytest.raises(RecbenchError, match=r"data\.format=list_cells.*data\.ids=as_written"):
        read_rows(path := file(content))
    assert [item for _, item in read_rows(path, ids="as_written")] == ["10 11", "10 12"]
    assert [item for _, item in read_rows(path, format="list_cells")] == ["10", "11", "10", "12"]


@pytest.mark.parametrize("by", [None, ["rating"]])
def test_a_folder_of_parquet_parts_is_one_log(tmp_path, expected, by):
    folder = tmp_path / "log"
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    if by:
        LOG.to_parquet(folder, partition_cols=by)
    else:
        LOG[:50].to_parquet(folder / "part-0.snappy.parquet", index=False)
        make_split(path=folder, min_rating=3)  # which the next part must outdate
        LOG[50:].to_parquet(folder / "part-1.snappy.parquet", index=False)
    assert make_split(path=folder, min_rating=3).fingerprint == expected.fingerprint


def test_a_typed_column_of_lists_gives_a_row_for_each_item(file):
    frame = pd.DataFrame({"user": [1, 2, 3], "items": [["a b", "c"], [], ["d"]]})
    assert read_rows(file(binary(frame.to_parquet))) == [("1", "a b"), ("1", "c"), ("3", "d")]
