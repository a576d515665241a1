"""The splits of each user's own rows. Each gives every interaction its part: TRAIN, VALID or TEST.

A user's interactions are put in order and cut, the newest going to test. With ratios of 0.2:

    n = 10    train train train train train train valid valid test test
    n = 3     train valid test
    n = 2     train test
    n = 1     train
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recbench.data.hashing import mix, seeded
from recbench.data.interactions import Interactions
from recbench.data.settings import SplitSettings
from recbench.data.split import TEST, TRAIN, VALID

_BLOCK = 1 << 14  # rows sorted at once: small sorts stay in the CPU's cache
_KFOLD_VALID = 0.125

Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Cut:
    parts: NDArray[np.int8]
    tied_share: float | None = None  # of users whose cut falls among equal timestamps


def cut(rows: Interactions, split: SplitSettings) -> Cut:
    if split.name == "kfold":
        return _by_fold(rows, split)
    by_time = split.name.startswith("to_")
    sizes = np.bincount(rows.users)
    n_test = np.minimum(_share(sizes, split.test_ratio), sizes - 1)
    n_valid = np.minimum(_share(sizes, split.valid_ratio), sizes - 1 - n_test)
    return _by_user(rows, sizes, n_valid, n_test, split.seed, by_time)


def cut_validation(rows: Interactions, parts: NDArray[np.int8], split: SplitSettings) -> Cut:
    """Move some of train to validation: the newest where there are times, else random ones."""
    in_train = parts == TRAIN
    train = rows.select(in_train)
    sizes = np.bincount(train.users)
    n_valid = np.minimum(_share(sizes, split.valid_ratio), sizes - 1)
    inner = _by_user(train, sizes, n_valid, 0 * sizes, split.seed, rows.timestamps is not None)
    parts = parts.copy()
    parts[in_train] = inner.parts
    return Cut(parts, inner.tied_share)


def _share(sizes: Counts, ratio: float | None) -> Counts:
    """max(1, floor(n * ratio)) in exact arithmetic. No ratio gives one, and a ratio of 0 none.

    >>> _share(np.array([100, 3]), 0.29).tolist()
    [29, 1]
    """
    distinct, inverse = np.unique(sizes, return_inverse=True)
    share, least = exact(ratio), int(ratio != 0)
    return np.array([max(least, int(n * share)) for n in distinct.tolist()], np.int64)[inverse]


def exact(ratio: float | None) -> Fraction:
    return Fraction(str(ratio or 0))


def _order(rows: Interactions, sizes: Counts, seed: int, by_time: bool) -> NDArray[np.intp]:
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


def _by_user(
    rows: Interactions, sizes: Counts, n_valid: Counts, n_test: Counts, seed: int, by_time: bool
) -> Cut:
    order = _order(rows, sizes, seed, by_time)
    lengths = np.column_stack([sizes - n_valid - n_test, n_valid, n_test])
    in_order = np.tile(np.array([TRAIN, VALID, TEST], np.int8), len(sizes)).repeat(lengths.ravel())
    parts = np.empty_like(in_order)
    parts[order] = in_order
    if not by_time or rows.timestamps is None:
        return Cut(parts)
    after = 1 + np.flatnonzero(in_order[1:] > in_order[:-1])  # a new user starts with TRAIN
    tied = after[rows.timestamps[order[after]] == rows.timestamps[order[after - 1]]]
    return Cut(parts, len(np.unique(rows.users[tied])) / len(sizes))


def _by_fold(rows: Interactions, split: SplitSettings) -> Cut:
    """Deal each user's shuffled rows round the folds, from a random one so that folds are even."""
    assert split.folds is not None
    sizes = np.bincount(rows.users)
    order = _order(rows, sizes, split.seed, by_time=False)
    first = mix(seeded(rows.user_index.hashes, split.seed)) % np.uint64(split.folds)
    shift = first.astype(np.int64) - (np.cumsum(sizes) - sizes)
    in_test = (np.arange(len(rows)) + shift[rows.users]) % split.folds == split.fold
    in_test &= (sizes > 1)[rows.users]

    rest = np.bincount(rows.users[~in_test], minlength=len(sizes))
    n_valid = np.where(sizes > 2, np.minimum(_share(rest, _KFOLD_VALID), rest - 1), 0)
    lengths = np.column_stack([rest - n_valid, n_valid]).ravel()
    parts = np.full(len(rows), TEST, np.int8)
    parts[order[~in_test]] = np.tile(np.array([TRAIN, VALID], np.int8), len(sizes)).repeat(lengths)
    return Cut(parts)
