import errno
import os
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from recbench import digests
from recbench.data import cache, prepare, sources
from recbench.errors import RecbenchError
from tests.data.configs import make_split, split_settings
from tests.data.logs import everything, synthetic_rows, write_rows


@pytest.fixture
def log(tmp_path):
    return write_rows(tmp_path / "log.csv", synthetic_rows(), ["user", "item", "rating", "time"])


@pytest.fixture
def reads(monkeypatch, forget):
    seen, read = [], sources.read_log
    monkeypatch.setattr(sources, "read_log", lambda *args: seen.append(args) or read(*args))
    return seen


def test_a_file_is_read_once_for_many_splits_and_processes(log, tmp_path, reads, forget):
    first = make_split(path=log, cache_dir=tmp_path)
    other = make_split(path=log, cache_dir=tmp_path, split=split_settings("ro_rs", seed=1))
    assert other.fingerprint != first.fingerprint
    forget()
    again = make_split(path=log, cache_dir=tmp_path)
    assert len(reads) == 1
    assert everything(again) == everything(first)
    for field in ("counts", "notes", "data_fingerprint"):
        assert getattr(again, field) == getattr(first, field)


@pytest.mark.parametrize("settled", [0, digests._SETTLED])
def test_an_edit_that_keeps_size_and_date_is_seen(log, tmp_path, monkeypatch, settled):
    monkeypatch.setattr(digests, "_SETTLED", settled)
    assert "007" in make_split(path=log, cache_dir=tmp_path).user_ids
    before = log.stat()
    while log.stat().st_ctime_ns == before.st_ctime_ns:  # until the file system's clock ticks
        log.write_bytes(log.read_bytes().replace(b"007", b"999"))
        os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "999" in make_split(path=log, cache_dir=tmp_path).user_ids


def test_an_edit_of_the_code_is_seen(log, tmp_path, reads, forget, monkeypatch):
    make_split(path=log, cache_dir=tmp_path)
    forget()
    monkeypatch.setattr(cache, "_code_digest", lambda: "edited")
    make_split(path=log, cache_dir=tmp_path)
    assert len(reads) == 2


def test_damage_never_gives_another_split(log, tmp_path, forget):
    expected = everything(make_split(path=log, cache_dir=tmp_path))
    [entry] = (tmp_path / "data").iterdir()
    whole, draw = entry.read_bytes(), random.Random(0)
    for at in draw.sample(range(len(whole)), 150):
        entry.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        stored = cache.fetch(entry)
        assert stored is None or everything(stored) == expected

    entry.write_bytes(whole[: len(whole) // 2])
    forget()
    assert everything(make_split(path=log, cache_dir=tmp_path)) == expected
    assert everything(cache.fetch(entry)) == expected


def test_a_full_disk_costs_no_result_and_leaves_nothing(log, tmp_path, monkeypatch):
    def fail(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", fail)
    assert make_split(path=log, cache_dir=tmp_path).n_users == 8
    assert list((tmp_path / "data").iterdir()) == []


def test_racing_writers_leave_a_whole_entry(log, tmp_path):
    split, entry = make_split(path=log), cache.entry(tmp_path, "key")

    def race(_):
        cache.store(entry, split)
        return everything(cache.fetch(entry))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(race, range(12))) == [everything(split)] * 12


def test_a_file_that_changes_while_it_is_read_is_refused(log, tmp_path, monkeypatch):
    def load_while_growing(data, given):
        log.write_bytes(log.read_bytes() + b"late,031,5,1\n")
        return sources.load_source(data, given)

    monkeypatch.setattr(prepare, "load_source", load_while_growing)
    with pytest.raises(RecbenchError, match="changed while"):
        make_split(path=log, cache_dir=tmp_path)
    assert not (tmp_path / "data").exists()
