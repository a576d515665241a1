"""The splits of each user's own rows. Each gives every interaction its part: TRAIN, VALID or TEST.

A user's interactions are put in order and cut, the newest going to test. With ratios of 0.2:

    n = 10    train train train train train train valid valid test test
    n = 3     train valid test
    n = 2     train test
    n = 1     train
"""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recbench.data.cleaning import CleanLog
from recbench.data.hashing import Index, mix, seeded
from recbench.data.split import TEST, TEST_IN, TRAIN, VALID, VALID_IN
from recbench.data.split_frames import Parts, indexed, named
from recbench.errors import RecbenchError

_BLOCK = 1 << 14  # rows sorted at once: small sorts stay in the CPU's cache
_KFOLD_VALID = 0.125
_GIVEN_FOLD_IN = 0.8

Counts = NDArray[np.int64]


def by_user(
    frame: pd.DataFrame, seed: int, ties: str | None, valid: float | None, test: float | None
) -> pd.Categorical:
    """With these ratios, where None holds out one row. With no rule for `ties`, in random order."""
    rows = indexed(frame)
    sizes = np.bincount(rows.users)
    n_test = np.minimum(_share(sizes, test), sizes - 1)
    n_valid = np.minimum(_share(sizes, valid), sizes - 1 - n_test)
    return named(_in_order(rows, sizes, n_valid, n_test, seed, ties))


def whole_users(
    frame: pd.DataFrame, seed: int, valid: float, test: float, fold_in: float
) -> pd.Categorical:
    return named(_deal_users(indexed(frame), seed, valid, test, fold_in))


def whole_items(frame: pd.DataFrame, seed: int, valid: float, test: float) -> pd.Categorical:
    rows = indexed(frame)
    return named(_dealt(rows.item_index, seed, valid, test)[rows.items])


def _dealt(index: Index, seed: int, valid: float, test: float) -> Parts:
    """The part of each id. They are cut as one user's rows are."""
    n = np.array([len(index)])
    n_test = min(_share(n, test)[0], len(index) - 1)
    n_valid = min(_share(n, valid)[0], len(index) - 1 - n_test)
    dealt = np.empty(len(index), np.int8)
    dealt[np.argsort(seeded(index.hashes, seed), kind="stable")] = np.repeat(
        [TEST, VALID, TRAIN], [n_test, n_valid, len(index) - n_test - n_valid]
    )
    return dealt


def _deal_users(rows: CleanLog, seed: int, valid: float, test: float, fold_in: float) -> Parts:
    sizes, dealt = np.bincount(rows.users), _dealt(rows.user_index, seed, valid, test)
    n_targets = np.minimum(_share(sizes, 1 - exact(fold_in)), sizes - 1)
    is_target = _in_order(rows, sizes, 0 * sizes, n_targets, seed, None) == TEST
    parts = dealt[rows.users]
    return np.where(is_target, parts, np.array([TRAIN, VALID_IN, TEST_IN], np.int8)[parts])


def as_given(frame: pd.DataFrame, seed: int, ties: str, valid: float) -> pd.Categorical:
    """With no validation file, some of train becomes that: the newest rows, else random ones.

    Where the test users are new, so are those of the validation.
    """
    given = frame["part"]
    if not valid and (given == "valid").any():
        raise RecbenchError(
            "split.valid_ratio=0 means that there is no validation, but there is a validation "
            "file. Leave the key out. To learn from that file too, add refit=true."
        )
    if not valid or "valid" in given.cat.categories or not (given == "train").any():
        return given.array
    rows = indexed(frame)
    assert rows.parts is not None
    in_train = rows.parts == TRAIN
    train = rows.select(in_train)
    if (rows.parts == TEST_IN).any():
        rows.parts[in_train] = _deal_users(train, seed, valid, 0, _GIVEN_FOLD_IN)
        return named(rows.parts)
    sizes = np.bincount(train.users)
    n_valid = np.minimum(_share(sizes, valid), sizes - 1)
    by_time = None if rows.times is None else ties
    rows.parts[in_train] = _in_order(train, sizes, n_valid, 0 * sizes, seed, by_time)
    return named(rows.parts)


def _share(sizes: Counts, ratio: float | Fraction | None) -> Counts:
    """max(1, floor(n * ratio)) in exact arithmetic. No ratio gives one, and a ratio of 0 none.

    >>> _share(np.array([100, 3]), 0.29).tolist()
    [29, 1]
    """
    distinct, inverse = np.unique(sizes, return_inverse=True)
    share, least = exact(ratio), int(ratio != 0)
    return np.array([max(least, int(n * share)) for n in distinct.tolist()], np.int64)[inverse]


def exact(ratio: float | Fraction | None) -> Fraction:
    return Fraction(str(ratio or 0))


def _order(rows: CleanLog, sizes: Counts, seed: int, by_time: bool) -> NDArray[np.intp]:
    """Row numbers by user, then by time if asked, then as in the file or by a seeded hash."""
    user_hashes = seeded(rows.user_index.hashes, seed)
    starts = np.cumsum(sizes) - sizes
    edges = starts[np.unique(starts // _BLOCK, return_index=True)[1]]
    order = np.empty(len(rows), np.intp)
    for start, end in pairwise([*edges.tolist(), len(rows)]):
        users = rows.users[start:end]
        keys: list[np.ndarray] = [users - users[0]]
        if by_time and rows.timestamps is not None:
            keys.append(_ranks(rows.timestamps[start:end]))
        if by_time and rows.file_rows is not None:
            keys.append(_ranks(rows.file_rows[start:end]))
        else:
            items = rows.items[start:end]
            keys.append(_ranks(mix(user_hashes[users] ^ rows.item_index.hashes[items])))
        # One integer per row sorts several times as fast as np.lexsort does the keys.
        packed = np.ravel_multi_index(keys, [int(key.max()) + 1 for key in keys])
        order[start:end] = start + np.argsort(packed)
    return order


def _ranks(values: NDArray[np.integer]) -> NDArray[np.intp]:
    return np.unique(values, return_inverse=True)[1]


def _in_order(
    rows: CleanLog, sizes: Counts, n_valid: Counts, n_test: Counts, seed: int, ties: str | None
) -> Parts:
    order = _order(rows, sizes, seed, by_time=ties is not None)
    if ties == "together":
        assert rows.timestamps is not None
        n_valid, n_test = _whole_baskets(rows.timestamps[order], sizes, n_valid, n_test)
    lengths = np.column_stack([sizes - n_valid - n_test, n_valid, n_test])
    in_order = np.tile(np.array([TRAIN, VALID, TEST], np.int8), len(sizes)).repeat(lengths.ravel())
    parts = np.empty_like(in_order)
    parts[order] = in_order
    return parts


def _whole_baskets(
    times: NDArray[np.int64], sizes: Counts, n_valid: Counts, n_test: Counts
) -> tuple[Counts, Counts]:
    """Move each cut back to where its time begins. Train keeps a basket, and validation gets one.

    >>> _whole_baskets(np.array([1, 2, 2, 3, 3, 3]), *np.array([[6], [1], [1]]))
    (array([2]), array([3]))
    """
    ends = np.cumsum(sizes)
    starts, opens = ends - sizes, np.append(np.diff(times, prepend=times[0]) != 0, True)
    opens[starts] = True
    bounds = np.flatnonzero(opens)
    earliest = bounds[np.searchsorted(bounds, starts, side="right")]

    def moved(cuts: Counts) -> Counts:
        return np.maximum(bounds[np.searchsorted(bounds, cuts, side="right") - 1], earliest)

    test_from = moved(ends - n_test)
    wanted = np.minimum(ends - n_test - n_valid, test_from - 1)
    return np.where(n_valid > 0, test_from - moved(wanted), 0), ends - test_from


def by_fold(frame: pd.DataFrame, seed: int, folds: int, fold: int) -> pd.Categorical:
    """Deal each user's shuffled rows round the folds, from a random one so that folds are even."""
    rows = indexed(frame)
    sizes = np.bincount(rows.users)
    order = _order(rows, sizes, seed, by_time=False)
    first = mix(seeded(rows.user_index.hashes, seed)) % np.uint64(folds)
    shift = first.astype(np.int64) - (np.cumsum(sizes) - sizes)
    in_test = (np.arange(len(rows)) + shift[rows.users]) % folds == fold
    in_test &= (sizes > 1)[rows.users]

    rest = np.bincount(rows.users[~in_test], minlength=len(sizes))
    n_valid = np.where(sizes > 2, np.minimum(_share(rest, _KFOLD_VALID), rest - 1), 0)
    lengths = np.column_stack([rest - n_valid, n_valid]).ravel()
    parts = np.full(len(rows), TEST, np.int8)
    parts[order[~in_test]] = np.tile(np.array([TRAIN, VALID], np.int8), len(sizes)).repeat(lengths)
    return named(parts)
