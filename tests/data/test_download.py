"""Downloads, from a loopback server. No test here knows a real address."""

import errno
import gzip
import hashlib
import io
import json
import os
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from recbench.data.download import find_files
from recbench.data.named import NAMED_SETS
from recbench.errors import RecbenchError
from tests.data.configs import make_split, split_settings
from tests.notes import said

ROWS = [(user, item, 2 + item % 4, 1_200_000_000 + item) for user in (1, 2) for item in range(8)]


def text(separator, header=""):
    return (header + "".join(separator.join(map(str, row)) + "\n" for row in ROWS)).encode()


def zipped(name, content, items=None):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("README", "Synthetic.")
        packed.writestr(name, content)
        for table, line in (items or {}).items():
            packed.writestr(table, "".join(map(line.format, range(8))).encode("latin-1"))
    return archive.getvalue()


def reviews(*keys):
    return "".join(json.dumps(dict(zip(keys, row, strict=True))) + "\n" for row in ROWS).encode()


def invoices():
    """As in the publisher's workbook: codes are numbers or text, and a customer may be missing."""
    lines = [
        ("536379", item if item % 2 else f"{item}A", 6, pd.Timestamp(time, unit="s"), user)
        for user, item, _, time in ROWS
    ]
    columns = ["InvoiceNo", "StockCode", "Quantity", "InvoiceDate", "CustomerID"]
    table, workbook = pd.DataFrame(lines, columns=columns), io.BytesIO()
    table["CustomerID"] = table["CustomerID"].where(table.index % 4 > 0)
    table.to_excel(workbook, index=False)
    return workbook.getvalue()


REVIEWS = gzip.compress(reviews("reviewerID", "asin", "overall", "unixReviewTime"))
ALL_ROWS_KEPT = ("lastfm", "amazon_beauty_5core", "movietweetings", "citeulike", "yoochoose")
U_ITEM, MOVIE = "{}|Café (1995)|||" + "|1" * 19 + "\n", "{}::Café (1995)::Drama|War\n"
PUBLISHED = {
    "ml100k": zipped("ml-100k/u.data", text("\t"), {"ml-100k/u.item": U_ITEM}),
    "ml1m": zipped("ml-1m/ratings.dat", text("::"), {"ml-1m/movies.dat": MOVIE}),
    "ml10m": zipped("ml-10M100K/ratings.dat", text("::")),
    "ml20m": zipped("ml-20m/ratings.csv", text(",", "userId,movieId,rating,timestamp\n")),
    "lastfm": zipped("user_artists.dat", text("\t", "userID\tartistID\tweight\tother\n")),
    **{f"amazon_{name}": text(",") for name in ("toys", "games", "movies", "electronics")},
    "amazon_toys_5core": REVIEWS,
    "amazon_beauty_5core": REVIEWS,
    "movietweetings": text("::"),
    "citeulike": b"8 0 1 2 3 4 5 6 7\n8 0 1 2 3 4 5 6 7",
    "yoochoose": text("\t", "SessionId\tItemId\tOther\tTime\n"),
    "online_retail": zipped("Online Retail.xlsx", invoices()),
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Every named set points here. `server.replies` holds what each one answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            body = httpd.replies.get(self.path.split("/")[1])
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"") + httpd.withheld))
            self.end_headers()
            self.wfile.write(body or b"")

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.replies, httpd.requests, httpd.withheld = dict(PUBLISHED), [], 0
        for name, named in list(NAMED_SETS.items()):
            url = f"http://127.0.0.1:{httpd.server_port}/{name}/{named.url.rpartition('/')[2]}"
            checksum = named.checksum and f"sha256:{hashlib.sha256(PUBLISHED[name]).hexdigest()}"
            mirror = named.mirror and url.replace(f"/{name}/", f"/copy-of-{name}/")
            local = replace(named, url=url, mirror=mirror, checksum=checksum, rows=len(ROWS))
            monkeypatch.setitem(NAMED_SETS, name, local)
        monkeypatch.setenv("RECBENCH_DATA_DIR", str(tmp_path / "data"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("HOME", str(tmp_path / "home"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        yield httpd
        httpd.shutdown()


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_set_is_fetched_once_into_the_data_folder(server, tmp_path, capsys, forget, name):
    for _ in range(2):
        split = make_split(name, split="ro_rs")
        forget()
    assert split.counts["interactions"] == (16 if name in ALL_ROWS_KEPT else 12)
    assert not any(note.startswith("Warning") for note in said(split))
    assert len(server.requests) == 1
    folder = tmp_path / "data" / NAMED_SETS[name].folder
    others = {".lock", "u.item", "movies.dat"}
    assert {path.name for path in folder.iterdir()} - others == set(NAMED_SETS[name].files)
    printed = capsys.readouterr()
    assert "100%" in printed.err and printed.out == ""


def test_jobs_that_start_together_download_once(server):
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda _: find_files("ml1m", NAMED_SETS["ml1m"]), range(3)))
    assert {files[0].read_bytes() for files in found} == {text("::")}
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "reply", "withheld", "cause"),
    [
        ("ml1m", None, 0, "404"),
        ("ml1m", zipped("ratings.dat", "1::1::5::1\n"), 0, "checksum"),
        ("amazon_toys", b"<html>Please log in</html>\n", 0, "1 rows, not the published 16"),
        ("amazon_toys", text(","), 5, "Incomplete"),
        ("amazon_toys_5core", PUBLISHED["amazon_toys_5core"][:-9], 0, "ended before"),
    ],
    ids=["absent", "altered", "web page", "cut off", "broken gzip"],
)
def test_a_failed_download_says_what_to_put_where(server, tmp_path, name, reply, withheld, cause):
    server.replies |= {name: reply, f"copy-of-{name}": reply}
    server.withheld = withheld
    with pytest.raises(RecbenchError, match=cause) as error:
        make_split(name)
    named = NAMED_SETS[name]
    folder = tmp_path / "data" / named.folder
    assert named.url in str(error.value)
    assert f"{named.files[0]} in {folder}" in str(error.value)
    assert {path.name for path in folder.iterdir()} <= {".lock"}


@pytest.mark.parametrize("name", ["ml100k", "ml1m", "ml10m", "ml20m"])
@pytest.mark.parametrize("reply", [None, b"<html>Moved</html>"], ids=["absent", "altered"])
def test_movielens_has_a_second_address(server, capsys, name, reply):
    server.replies |= {name: reply, f"copy-of-{name}": PUBLISHED[name]}
    assert make_split(name).counts["interactions"] == 12
    assert [path.split("/")[1] for path in server.requests] == [name, f"copy-of-{name}"]
    assert f"Trying the copy at {NAMED_SETS[name].mirror}" in capsys.readouterr().err


def test_a_lock_that_cannot_be_had_does_not_stop_the_download(server, tmp_path):
    (tmp_path / "data/ml-1m/.lock").mkdir(parents=True)  # root could open another user's file
    assert len(make_split("ml1m").train)
    assert (tmp_path / "data/ml-1m/ratings.dat").is_file()


def test_only_a_wrong_checksum_is_called_one(server, tmp_path, monkeypatch):
    def full_disk(source, target):
        raise OSError(errno.ENOSPC, "No space left on device", target.name)

    monkeypatch.setenv("RECBENCH_DATA_DIR", str(tmp_path / "shashi"))  # it spells "hash"
    monkeypatch.setattr(shutil, "copyfileobj", full_disk)
    with pytest.raises(RecbenchError, match="No space left"):
        make_split("ml1m")


def test_a_read_only_data_folder_is_read_and_never_written(server, tmp_path, monkeypatch):
    data = tmp_path / "data"
    (data / "ml-1m").mkdir(parents=True)
    (data / "ml-1m/ratings.dat").write_bytes(text("::"))
    access = os.access  # root may write anywhere, so permissions would prove nothing

    def read_only(path, mode, **options):
        denied = mode & os.W_OK and str(path).startswith(str(data))
        return not denied and access(path, mode, **options)

    monkeypatch.setattr(os, "access", read_only)
    assert make_split("ml1m").n_users == 2 and server.requests == []
    assert make_split("ml100k").n_users == 2
    assert sorted(path.name for path in data.rglob("*")) == ["ml-1m", "ratings.dat"]


@pytest.mark.parametrize("name", ["yelp", "netflix"])
def test_manual_sets_say_what_to_fetch(server, tmp_path, name):
    with pytest.raises(RecbenchError, match="by hand") as error:
        make_split(name)
    assert str(tmp_path / "data" / name) in str(error.value)
    assert NAMED_SETS[name].files[-1] in str(error.value)
    assert server.requests == []


def test_manual_sets_are_read_once_in_place(server, tmp_path, file):
    (tmp_path / "data").mkdir()
    file(
        reviews("user_id", "business_id", "stars", "date"),
        f"data/yelp/{NAMED_SETS['yelp'].files[0]}",
    )
    assert make_split("yelp").counts["interactions"] == 12

    for n in range(1, 5):
        file(f"{n}:\n7,4,2005-10-27\n8,5,2005-10-26\n", f"data/netflix/combined_data_{n}.txt")
    split = make_split("netflix")
    assert (split.n_items, split.counts["dropped_timestamp"]) == (4, 4)
    assert any("8 rows here, not the published 16" in note for note in said(split))


def test_a_fixed_split_is_fetched_whole_and_kept_as_it_is(server, tmp_path):
    server.replies["gowalla"] = b"0 1 2 3 4\n1 5 6 7\n2\n"  # for both files
    with pytest.raises(RecbenchError, match="14 rows, not the published 16"):
        make_split("gowalla", split="given")
    assert not list((tmp_path / "data/gowalla").glob("*.txt"))

    class TwoFiles(dict):
        def get(self, _):
            is_train = server.requests[-1].endswith("train.txt")
            return b"0 1 2 3 4\n1 5 6 7 1 2 3 4\n" if is_train else b"0 5 6 7 8\n1 8\n2\n"

    server.replies = TwoFiles()
    split = make_split("gowalla", split=split_settings("given", valid_ratio=0))
    assert [len(part) for part in split.parts.values()] == [11, 0, 5]


@pytest.mark.parametrize(("name", "genres"), [("ml100k", 19), ("ml1m", 2)])
def test_movielens_brings_its_genres_and_titles(server, name, genres):
    features = make_split(name, split="ro_rs").features.dense()
    assert features[0].tolist() == pytest.approx([1] * genres + [0.5**0.5] * 2)
