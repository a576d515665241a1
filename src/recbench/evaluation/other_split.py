"""Recognise lists that were made for another split of the same interactions.

Such lists leave out what each user has seen there, which is most of the test items here, and can
hold only what is held out there, which is mostly training items here. A low score and seen items
in the lists prove nothing, since a weak model and an unfiltered one show them too. So a refusal
needs one of two signs, neither of which they show.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from recbench.data.item_sets import Ints, ItemSets
from recbench.data.split import Split
from recbench.errors import RecbenchError

_CHANCE = 1e-6  # that sound lists show a sign by luck
_FEWEST = 20  # listed training items, below which nothing can be said of their rate
_ALIKE = 3  # the factor within which training and test items count as listed equally often
_ONE_ITEM = 0.1  # of the hits; lists that live on a few items can have a ceiling of their own


@dataclass(frozen=True, eq=False)
class _Owned:
    """All interactions of the users who have a list, an entry each."""

    rows: Ints  # positions among those users
    items: Ints
    is_train: np.ndarray
    is_test: np.ndarray
    is_listed: np.ndarray


def refuse_another_split(split: Split, users: Ints, rows: Ints, items: Ints) -> None:
    """`rows`, which are positions in `users`, and `items` are the lists with their seen items."""
    with_list, rows = np.unique(rows, return_inverse=True)
    listed = np.unique(rows * split.n_items + items)
    parts = [
        ItemSets.of([part], users[with_list], split.n_users, split.n_items)
        for part in (split.train, split.valid, split.test)
    ]
    pairs = np.concatenate([part.rows * split.n_items + part.items for part in parts])
    part_of = np.repeat(range(3), [len(part.rows) for part in parts])
    owned = _Owned(
        pairs // split.n_items,
        pairs % split.n_items,
        part_of == 0,
        part_of == 2,
        np.isin(pairs, listed),
    )
    if not _blind_to_the_split(owned, np.ones(len(with_list), dtype=bool)):
        return
    sign = _avoids_test_items(owned, listed, split.n_items) or _has_a_ceiling(
        owned, np.bincount(listed // split.n_items)
    )
    if sign:
        raise RecbenchError(
            "The lists in model.path were made for another split of this data. They hold "
            f"{(owned.is_listed & owned.is_train).sum():,} of their users' training items, and "
            f"{sign}. Run them with the split and the split.seed that they were made for. For "
            "several seeds, make one file of lists for each, from what python -m recbench.export "
            "writes."
        )


def _blind_to_the_split(owned: _Owned, users: np.ndarray) -> bool:
    """Whether these users' training and test items are listed at about the same rate."""
    train, test = (
        owned.is_listed[is_in & users[owned.rows]] for is_in in (owned.is_train, owned.is_test)
    )
    return bool(train.sum() >= _FEWEST and 1 / _ALIKE < test.mean() / train.mean() < _ALIKE)


def _avoids_test_items(owned: _Owned, listed: Ints, n_items: int) -> str | None:
    """A sign test: is a test item listed for its user less than for a stranger to that item?

    A model that knows nothing lists it for both equally often. The stranger is as active as the
    user, since a model may treat light and heavy users differently.
    """
    if np.bincount(owned.rows, owned.is_listed & owned.is_train).all():
        return None  # every list has a seen item, which may be by design
    order = np.argsort(np.bincount(owned.rows), kind="stable")
    stranger = np.empty_like(order)
    stranger[order] = np.roll(order, 1)
    theirs = (stranger[owned.rows] * n_items + owned.items)[owned.is_test]
    fair = ~np.isin(theirs, owned.rows * n_items + owned.items)
    for_user, for_stranger = owned.is_listed[owned.is_test][fair], np.isin(theirs[fair], listed)
    own, other = int((for_user & ~for_stranger).sum()), int((for_stranger & ~for_user).sum())
    if 2 * own >= other or bdtr(own, own + other, 0.5) > _CHANCE:
        return None
    return (
        f"they avoid the test items: {other:,} are listed for a user who never had them and not "
        f"for their own, against {own:,} the other way round"
    )


def _has_a_ceiling(owned: _Owned, lengths: Ints) -> str | None:
    """Does no list hold more of its user's items than a split holds out, though many should?"""
    hits, held_out = (np.bincount(owned.rows, part) for part in (owned.is_listed, owned.is_test))
    full = hits == held_out
    if (hits > held_out).any() or not _blind_to_the_split(owned, full):
        return None
    if np.bincount(owned.items[owned.is_listed]).max() > _ONE_ITEM * hits.sum():
        return None
    # Were hits binomial, each list at the ceiling would stand for so many with one hit more.
    room = np.minimum(lengths, np.bincount(owned.rows))
    alike = np.unique(held_out, return_inverse=True)[1]
    rate = (np.bincount(alike, hits) / np.bincount(alike, room))[alike]
    above = (room - hits) / (hits + 1) * rate / np.maximum(1 - rate, 1e-9)
    if (expected := np.minimum(above, 1)[full].sum()) < -np.log(_CHANCE):
        return None
    return (
        "yet no list holds more of its user's items than a split holds out, where about "
        f"{expected:,.0f} would if seen items had merely been left in"
    )
