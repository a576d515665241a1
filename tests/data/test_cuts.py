"""The splits against a plain version of their definitions."""

import hashlib
import math
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recbench.data import cuts
from recbench.errors import RecbenchError
from tests.data.configs import filter_settings, make_split, split_settings
from tests.data.logs import everything, pairs, split_rows
from tests.notes import said

SPLITS = ["ro_rs", "ro_ls", "to_rs", "to_ls", "gt_rs", "kfold"]
logs = st.lists(
    st.tuples(st.sampled_from("uvwxy"), st.integers(0, 24).map(str), st.integers(-3, 9)),
    min_size=12,
    max_size=70,
)


def id_hash(text):
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def splitmix(x):
    x = (x + 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def plain_interactions(rows, k):
    times = {}
    for user, item, time in rows:
        times[user, item] = min(time, times.get((user, item), time))
    while True:
        users, items = Counter(u for u, _ in times), Counter(i for _, i in times)
        kept = {(u, i): t for (u, i), t in times.items() if users[u] >= k and items[i] >= k}
        if kept == times:
            return times
        times = kept


def plain_split(times, name, seed):
    parts = {"train": set(), "valid": set(), "test": set()}
    if name == "gt_rs":
        line = sorted(times.values())
        for pair, time in times.items():
            first, second = (line[max(1, len(line) * tenths // 10) - 1] for tenths in (8, 9))
            parts["train" if time <= first else "valid" if time <= second else "test"].add(pair)
        return parts
    histories = defaultdict(list)
    for (user, item), time in times.items():
        luck = splitmix(splitmix(id_hash(user) ^ splitmix(seed)) ^ id_hash(item))
        histories[user].append((time if name.startswith("to") else 0, luck, item))
    for user, history in histories.items():
        history.sort()
        size = 1 if name.endswith("ls") else max(1, math.floor(len(history) * Fraction(1, 10)))
        for part in ("test", "valid"):
            for _ in range(size):
                if len(history) > 1:
                    parts[part].add((user, history.pop()[2]))
        parts["train"] |= {(user, item) for *_, item in history}
    return parts


@given(logs, st.sampled_from(SPLITS[:5]), st.integers(0, 2**63 - 1), st.integers(0, 2))
def test_equals_the_plain_definition(rows, name, seed, k):
    times = plain_interactions(rows, k)
    expected = plain_split(times, name, seed)
    settings = split_settings(name, seed=seed), filter_settings(min_user=k, min_item=k)
    tested = {u for u, _ in expected["test"]} & {u for u, _ in expected["train"]}
    if not tested:
        with pytest.raises(RecbenchError, match=r"leaves no"):
            split_rows(rows, *settings)
        return
    split = split_rows(rows, *settings)
    assert pairs(split) == expected
    assert split.counts["test_users"] == len(tested)
    assert list(split.user_ids) == sorted({u for u, _ in times}, key=id_hash)
    assert list(split.item_ids) == sorted({i for _, i in times}, key=id_hash)
    for part in split.parts.values():
        ids = zip(split.user_ids[part.users], split.item_ids[part.items], strict=True)
        assert part.timestamps.tolist() == [times[pair] for pair in ids]


@given(logs, st.sampled_from(SPLITS), st.randoms(use_true_random=True))
def test_parts_are_disjoint_lose_no_row_and_ignore_row_order(rows, name, random):
    rows = rows + [("z", str(item), item - 30 * (item % 2) + 10) for item in range(12)]
    split = split_rows(rows, name)
    parts = pairs(split)
    assert set.union(*parts.values()) == {(user, item) for user, item, _ in rows}
    assert sum(map(len, split.parts.values())) + split.counts["dropped_duplicates"] == len(rows)
    assert sum(map(len, parts.values())) == len(set.union(*parts.values()))
    for part in split.parts.values():
        assert (np.diff(part.users.astype(np.int64) * split.n_items + part.items) > 0).all()

    shuffled = split_rows(random.sample(rows, len(rows)), name)
    assert everything(shuffled) == everything(split)
    assert (shuffled.counts, shuffled.data_fingerprint) == (split.counts, split.data_fingerprint)


def test_the_block_size_changes_nothing(monkeypatch):
    rows = [(f"u{n % 9}", f"i{n}", n % 4) for n in range(200)]
    whole = everything(split_rows(rows))
    monkeypatch.setattr(cuts, "_BLOCK", 30)
    assert everything(split_rows(rows)) == whole


@pytest.mark.parametrize(
    ("n", "ratios", "sizes"),
    [
        (2, (0.1, 0.1), [1, 0, 1]),
        (3, (0.1, 0.1), [1, 1, 1]),
        (19, (0.1, 0.1), [17, 1, 1]),
        (20, (0.1, 0.1), [16, 2, 2]),
        (100, (0.57, 0.29), [14, 57, 29]),
        (3, (0.05, 0.9), [1, 0, 2]),
    ],
)
def test_ratio_cut_is_exact_and_train_keeps_one(n, ratios, sizes):
    settings = split_settings(valid_ratio=ratios[0], test_ratio=ratios[1])
    split = split_rows([("u", f"i{t}", t) for t in range(n)], settings)
    assert [len(part) for part in split.parts.values()] == sizes


def test_folds_share_out_each_users_rows_evenly():
    rows = [(f"u{n}", f"i{item}", 0) for n in range(1, 45) for item in range(n)]
    folds = [pairs(split_rows(rows, split_settings("kfold", fold=fold))) for fold in range(5)]
    tested = Counter(pair for fold in folds for pair in fold["test"])
    assert tested == Counter((user, item) for user, item, _ in rows[1:])  # u1 stays in train
    for fold in folds:
        sizes = {part: Counter(user for user, _ in fold[part]) for part in fold}
        for n in range(3, 45):
            train, valid, test = (sizes[part][f"u{n}"] for part in ("train", "valid", "test"))
            assert test in (n // 5, -(-n // 5))
            assert valid == min(max(1, (n - test) // 8), n - test - 1)
            assert train >= 1


def test_ties_follow_the_seed_not_the_ids():
    rows = [(f"u{user}", item, 5) for user in range(600) for item in "abc"]
    first, second = (split_rows(rows, split_settings("to_ls", seed=seed)) for seed in (0, 1))
    assert all(160 < n < 240 for n in Counter(i for _, i in pairs(first)["test"]).values())
    assert 160 < len(pairs(first)["test"] & pairs(second)["test"]) < 240
    assert first.counts["tied_cut_share"] == 1


def test_share_of_users_cut_inside_a_tie():
    times = {"clear": (1, 1, 2, 3), "test": (1, 2, 3, 3), "valid": (1, 2, 2, 3), "one": (3,)}
    rows = [(user, f"i{n}", t) for user, ts in times.items() for n, t in enumerate(ts)]
    assert split_rows(rows, "to_ls").counts["tied_cut_share"] == 0.5
    assert "tied_cut_share" not in split_rows(rows, "ro_ls").counts


def test_users_and_items_that_first_appear_in_test_are_counted():
    rows = [("old", f"i{t}", t) for t in range(18)] + [("old", "late", 18), ("new", "i0", 19)]
    split = split_rows(rows, "gt_rs")
    assert pairs(split)["test"] == {("old", "late"), ("new", "i0")}
    counted = ("users_without_train", "items_without_train", "test_users")
    assert [split.counts[key] for key in counted] == [1, 3, 1]


def test_demo_split_never_changes():
    """Published results must be reproducible with any later version, on any machine."""
    split = make_split("demo", "core5", "to_rs")
    assert split.fingerprint == "be60fbbb917219f9e9e03f1152d1407a"
    assert "synthetic" in said(split)[0]
