"""A user's split."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbench
from recbench.config.split import splitter_of
from recbench.data.frames import FrameRows
from recbench.errors import RecbenchError
from recbench.plugins.targets import as_target
from tests.data.configs import data_settings, filter_settings, split_settings
from tests.execution.lab import synthetic_log

LOG = synthetic_log()


def prepared(function, log=LOG, **keys):
    with as_target(function, "own") as target:
        splitter = splitter_of({"_target_": target, **keys}, "own", 0)
        return FrameRows(log).prepare(data_settings(), filter_settings(), splitter)


def last_two(rows):
    from_end = rows.groupby("user")["timestamp"].rank(ascending=False)
    return from_end.map({1: "test", 2: "valid"}).fillna("train")


def in_place(rows, seed):
    rows.sort_values("timestamp", inplace=True)
    return last_two(rows).to_numpy()


class Callable:
    def __call__(self, rows, *, seed):
        return list(last_two(rows))


@pytest.mark.parametrize(
    "function",
    [
        lambda rows, seed: last_two(rows),
        lambda rows, seed: last_two(rows.sort_values("timestamp")),
        lambda rows, seed: last_two(rows).astype("category"),
        in_place,
        Callable,
    ],
)
def test_leave_one_out_by_hand_is_the_built_in_one(function):
    built_in = FrameRows(LOG).prepare(data_settings(), filter_settings(), split_settings("to_ls"))
    own = prepared(function, keeps_time=True)
    assert (own.fingerprint, own.counts) == (built_in.fingerprint, built_in.counts)


@pytest.mark.parametrize("written", ["2024-03-02T00:30:00+01:00", 1.5, 7])
def test_it_sees_ids_and_times_as_they_were_written(written):
    def cut(rows, seed):
        seen.append(rows)
        return np.where(rows["item"] == "007", "train", "test")

    seen, log = [], pd.DataFrame({"user": "ann", "item": ["007", "7"], "timestamp": written})
    prepared(cut, log)
    assert (set(seen[0]["user"]), set(seen[0]["item"])) == ({"ann"}, {"007", "7"})
    time = seen[0]["timestamp"][0]
    assert (time.isoformat() if isinstance(written, str) else time) == written


def test_rows_with_no_part_are_left_out_and_counted():
    for leave in (pd.Series.dropna, lambda parts: parts):
        split = prepared(lambda rows, seed: leave(last_two(rows).where(rows["user"] != "u0")))  # noqa: B023
        assert (split.counts["dropped_split"], "u0" in split.user_ids) == (12, False)


def test_numpys_global_generator_follows_the_seed():
    def cut(rows, seed):
        return np.random.choice(["train", "test"], len(rows))  # noqa: NPY002

    first, again, other = (prepared(cut, seed=seed).fingerprint for seed in (1, 1, 2))
    assert first == again != other


def leaking(rows, seed):
    return pd.concat([pd.Series("train", rows.index), pd.Series("test", rows.index[:3])])


def by_time(rows):
    return rows.sort_values(["user", "timestamp"])


def test_parts_by_position_alone_are_taken_and_a_lack_of_validation_is_told():
    split = prepared(lambda rows, seed: np.where(np.arange(len(rows)) % 4, "train", "test"))
    assert split.counts["test"] == 120
    assert "no_validation_rows" in [note.code for note in split.notes]


def test_a_notebooks_function_is_known_by_its_code_and_the_values_that_it_names():
    def made(n):
        return lambda rows, seed: np.where(np.arange(len(rows)) % n, "train", "test")

    first, again, other = (prepared(made(n)).code["class"] for n in (3, 3, 4))
    assert first == again != other != prepared(lambda rows, seed: last_two(rows)).code["class"]


def renumbered(rows, seed):
    rows.sort_values("timestamp", inplace=True, ignore_index=True)
    return last_two(rows)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (leaking, r"leaks: 3 of its pairs.*user 'u\d+' has item 'i\d+' in train and in test"),
        (lambda rows, seed: last_two(rows).to_numpy()[::-1], "leaks the future"),
        (lambda rows, seed: (rows, rows), "returned one tuple"),
        (lambda rows, seed: rows, "returned one DataFrame"),
        (lambda rows, seed: None, "returned nothing"),
        (lambda rows, seed: ["train"], "returned 1 parts for 480 rows"),
        (lambda rows, seed: rows["timestamp"] > 0, "the part True"),
        (lambda rows, seed: last_two(rows).replace("valid", "val"), "the part 'val'"),
        (lambda rows, seed: last_two(rows.set_index("item")), "changed the index"),
        (renumbered, "changed the index"),
        (lambda rows, seed: last_two(by_time(rows)).to_numpy(), "reach the wrong rows"),
        (lambda rows, seed: last_two(by_time(rows).reset_index()), "reach the wrong rows"),
        (lambda rows, seed: [None] * len(rows), "left out every row"),
        (lambda rows, seed: ["train"] * len(rows), "no user to test"),
        (lambda rows, seed: rows["rating"], r"columns user, item.*KeyError.*test_splits.py"),
        (lambda rows: None, "cannot be called with one argument, seed="),
    ],
)
def test_a_faulty_one_is_named(function, message):
    with pytest.raises(RecbenchError, match=f"split.own.*{message}"):
        prepared(function, keeps_time=True)


def test_it_is_an_axis_and_its_edits_are_kept_apart(mine):
    def run(line, share=0.2, comment=""):
        code = "np.where(np.random.default_rng(seed).random(len(rows)) < share, 'test', 'train')"
        mine.write(
            "coin.py", f"import numpy as np\ndef cut(rows, seed, share): return {code}{comment}"
        )
        mine.write("split/coin.yaml", f"{{_target_: coin.cut, share: {share}}}")
        status, output = mine.run(f"-m model=pop split=coin {line} hydra.sweep.dir=out")
        assert status == 0, output
        table = recbench.load_runs("out")
        return table.groupby("split")["seed"].agg(list).to_dict()

    assert run("split=coin,to_ls seed=0,1") == {"coin": [0, 1], "to_ls": [0, 1]}
    assert (
        "a function of our own (split=coin)"
        in Path("out/consistency/tables/methods.tex").read_text()
    )
    assert run("split.share=0.5 split.seed=7")["coin[share=0.5]"] == [0]
    edited = run("seed=2", share=0.3)
    assert (edited["coin[share=0.2]"], edited["coin[share=0.3]"]) == ([0, 1], [2])
    edited = run("seed=3", comment="  # edited")
    sources = [
        seeds for label, seeds in edited.items() if label.startswith("coin[share=0.2,source=")
    ]
    assert sorted(sources) == [[0, 1], [3]]
