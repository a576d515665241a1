import os
import time

import pytest

from recbench.commands.prune import main


@pytest.fixture
def left(tmp_path, monkeypatch):
    """A cache with entries of 1 MiB that were last used 1, 5 and 9 days ago, and a user's file."""
    monkeypatch.setenv("RECBENCH_CACHE_DIR", str(tmp_path))
    ages = {"fits/" + "a" * 32 + ".pt": 1, "data/" + "b" * 32 + ".npz": 5}
    for name, days in (ages | {"fits/" + "c" * 32 + ".pt": 9, "data/mine.npz": 99}).items():
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(2**20))
        os.utime(path, (time.time() - days * 86_400,) * 2)
    return lambda: "".join(sorted(path.name[0] for path in tmp_path.glob("*/*")))


@pytest.mark.parametrize(
    ("flags", "kept"),
    [("", "abcm"), ("--days 7", "abm"), ("--gib 0.001", "am"), ("--days 0", "m")],
)
def test_the_least_recently_used_entries_go_first(left, capsys, flags, kept):
    assert main(flags.split()) == 0
    assert left() == kept
    assert capsys.readouterr().out.endswith(f"of {len(kept) - 1}.0 MiB.\n")


def test_a_negative_limit_removes_nothing(left, capsys):
    assert main(["--gib", "-1"]) == 1
    assert "0 or more" in capsys.readouterr().err
    assert left() == "abcm"


def test_the_list_of_a_fits_inputs_goes_too(left, tmp_path):
    (tmp_path / "fits" / ("d" * 32 + ".inputs")).touch()
    assert main(["--days", "0"]) == 0
    assert left() == "m"
