import numpy as np
import pytest

from recbench.data.named import NAMED_SETS
from recbench.data.prepare import check, has_time
from recbench.errors import RecbenchError
from tests.data.configs import CONF, data_settings, filter_settings, make_split, split_settings
from tests.data.logs import pairs
from tests.notes import said

COUNTS = {
    "ml100k": [(943, 1574, 82520), (943, 1203, 81697), (939, 1016, 80393)],
    "ml1m": [(6039, 3628, 836478), (6038, 3307, 835789), (6033, 3123, 834449)],
    "lastfm": [(1892, 17632, 92834), (1859, 2823, 71355), (1797, 1507, 62376)],
    "amazon_toys_5core": [None, (15528, 9696, 133837), (827, 810, 16080)],
}


@pytest.mark.parametrize("name", COUNTS)
def test_published_counts(data_dir, name):
    for filter, expected in zip(("none", "core5", "core10"), COUNTS[name], strict=True):
        if expected:
            split = make_split(name, filter, "ro_rs")
            assert (split.n_users, split.n_items, split.counts["interactions"]) == expected
            assert not any(note.startswith("Warning") for note in said(split))


def test_cuts_match_a_split_made_elsewhere(data_dir):
    """It orders equal times in its own way, so the times must agree and the items need not."""
    ours = make_split("ml100k", "core5", "to_rs")
    theirs = make_split("presplit", split="given", path=data_dir / "ml-100k-to_rs")
    for one, other in zip(ours.parts.values(), theirs.parts.values(), strict=True):
        times = [np.sort(p.users.astype(np.int64) * 2**32 + p.timestamps) for p in (one, other)]
        np.testing.assert_array_equal(*times)


def test_every_data_config_has_a_source():
    names = {path.stem for path in (CONF / "data").glob("*.yaml")}
    assert names == {"demo", "file", "presplit", *NAMED_SETS}
    assert all(data_settings(name).label == name for name in names)


def test_demo_rewards_personalisation_and_feels_the_filter():
    split = make_split("demo", "core5", "ro_ls")
    train = np.zeros((split.n_users, split.n_items))
    train[split.train.users, split.train.items] = 1
    weights = np.linalg.inv(train.T @ train + 50 * np.eye(split.n_items))

    def hit_rate(scores):
        top = np.argsort(np.where(train > 0, np.inf, -scores))[split.test.users, :10]
        return (top == split.test.items[:, None]).any(axis=1).mean()

    assert hit_rate(-train @ (weights / weights.diagonal())) > 2 * hit_rate(train.sum(axis=0))
    assert make_split("demo", "core10").n_users < 0.9 * split.n_users


@pytest.mark.parametrize(
    ("data", "split", "message"),
    [
        ({"source": "lastfm"}, "to_ls", "split=ro_rs, split=ro_ls or split=kfold"),
        ({"source": "demo"}, "given", "data=presplit"),
        ({"source": "file"}, "to_rs", r"data\.path=FILE"),
        ({"source": "presplit"}, "given", r"data\.path=FOLDER"),
        ({"source": "demo", "path": "log.csv"}, "to_rs", "Add data=file"),
        ({"source": "file", "path": "absent.csv"}, "to_rs", r"no file .*absent\.csv"),
        ({"source": "file", "path": "x" * 300}, "to_rs", r"Cannot read|no file"),
        ({"source": "file", "path": CONF}, "to_rs", "is a folder"),
        ({"source": "presplit", "path": CONF}, "given", "no train file"),
    ],
)
def test_refusals_that_need_no_reading(data, split, message):
    with pytest.raises(RecbenchError, match=message):
        check(data_settings(**data), filter_settings(), split_settings(split))


@pytest.mark.parametrize(
    ("name", "values"),
    [("to_rs", {"test_ratio": 0.9}), ("kfold", {"fold": 5}), ("to_ls", {"test_ratio": 0.2})],
)
def test_impossible_split_settings(name, values):
    with pytest.raises(RecbenchError, match=f"split.{next(iter(values))}"):
        split_settings(name, **values)


def test_has_time(file):
    bare, timed = file("user,item\nu,a\n", "bare.csv"), file("user,item,time\nu,a,1\n")
    assert has_time(data_settings(path=timed)) and not has_time(data_settings(path=bare))
    assert has_time(data_settings(path=bare, columns={"timestamp": "row_order"}))
    assert has_time(data_settings("ml1m")) and not has_time(data_settings("lastfm"))


def test_row_order_stands_for_time(file):
    path = file("user,item\nu,c\nu,a\nu,b\nu,c\n")
    split = make_split(path=path, split="to_ls", columns={"timestamp": "row_order"})
    assert pairs(split) == {"train": {("u", "c")}, "valid": {("u", "a")}, "test": {("u", "b")}}


def test_paths_and_labels(file, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    file("user,item\nu,a\nu,b\n", "é [1] (b).csv")
    assert make_split(path="~/é [1] (b).csv", split="ro_ls").n_items == 2
    assert data_settings(path="~/é [1] (b).csv").label == "é [1] (b).csv"
    assert data_settings("presplit", path=".").label == tmp_path.name
    assert data_settings(path="a.csv", name=2024).label == "2024"
