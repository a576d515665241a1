"""What is tested. A case is a user, a history that a model may read, and a set of targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recbench.data.hashing import mix, seeded
from recbench.data.item_sets import Ints, ItemSets
from recbench.data.part import Part
from recbench.data.splitter import Target
from recbench.data.time_order import id_hashes, time_order

Ids = NDArray[np.object_]


class CaseRule(NamedTuple):
    """How a held-out part becomes cases."""

    target: Target = "all"
    new_users: bool = False  # those with no train row are tested too
    repeats: bool = False  # a history's items stay candidates
    together: bool = False  # a user's rows of one time are one target
    seed: int = 0  # orders equal times, and draws a random target
    own_candidates: bool = False  # only a part's own items are ranked. No history has one


@dataclass(frozen=True, eq=False)
class Cases:
    """Sorted by user. A user's cases share one run of `items`, so memory follows the rows."""

    users: Ints  # [cases]
    items: Ints
    starts: Ints  # [cases]: a history is items[start:end]
    ends: Ints
    targets: ItemSets  # distinct and sorted
    repeats: bool = False
    # If so, the histories are in time order, and a model must be handed them. Otherwise they are
    # the user's rows in the earlier parts, and a model scores the user.
    handed: bool = False
    has_new_users: bool = False
    dropped: int = 0  # for want of a history
    excluded: Ints | None = None  # the items that are no case's candidates, and all in histories

    @classmethod
    def of_sets(cls, users: Ints, histories: ItemSets, targets: ItemSets | None = None) -> "Cases":
        """One for each row."""
        starts, nothing = histories.starts, histories.items[:0]
        targets = targets or ItemSets(nothing, nothing, 0 * starts)
        return cls(users, histories.items, starts[:-1], starts[1:], targets)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def defining(self) -> list[np.ndarray]:
        """The arrays for a fingerprint."""
        flags = np.array([self.handed, self.repeats], int)
        return [
            self.users,
            self.items,
            self.ends,
            self.targets.starts,
            self.targets.items,
            flags,
        ] + ([] if self.excluded is None else [self.excluded])

    def only(self, rows: Ints) -> "Cases":
        users, starts, ends = self.users[rows], self.starts[rows], self.ends[rows]
        targets = self.targets.of_rows(rows)
        return replace(self, users=users, starts=starts, ends=ends, targets=targets)

    def histories(self, rows: slice | Ints = slice(None)) -> ItemSets:
        return ItemSets.of_spans(self.items, self.starts[rows], self.ends[rows])

    def left_out(self, rows: slice = slice(None)) -> ItemSets:
        """The items that are no candidates, apart from the `excluded` ones."""
        ends = self.starts if self.repeats or self.excluded is not None else self.ends
        return ItemSets.of_spans(self.items, self.starts[rows], ends[rows])

    @property
    def n_left_out(self) -> Ints:
        if self.excluded is not None:
            return np.full(len(self), len(self.excluded))
        return 0 * self.starts if self.repeats else self.ends - self.starts

    def no_negatives(self, row: int) -> Ints:
        """A case's targets and the items that it leaves out, sorted."""
        if self.repeats:
            return self.targets[row]
        own = self.items[self.starts[row] : self.ends[row]]
        left_out = own if self.excluded is None else self.excluded
        return np.sort(np.concatenate([left_out, self.targets[row]]), kind="stable")

    def in_history(self, rows: Ints, items: Ints) -> NDArray[np.bool_]:
        """Whether each of these cases has that item in its history."""
        n = len(self.items) + 1
        keys = np.append(np.sort(self.items * n + np.arange(n - 1)), np.iinfo(np.int64).max)
        return keys[np.searchsorted(keys, items * n + self.starts[rows])] < (
            items * n + self.ends[rows]
        )


def cases_of(
    earlier: Sequence[Part], part: Part, user_ids: Ids, item_ids: Ids, rule: CaseRule
) -> Cases:
    """Those of a held-out part. `earlier` are the parts before it, the first of which is train."""
    sizes = len(user_ids), len(item_ids)
    trained, tested = (_has_rows(one, len(user_ids)) for one in (earlier[0], part.targets))
    if part.is_history is not None:
        cases = _of_new_users(part, np.flatnonzero(tested), user_ids, item_ids, rule.seed)
    elif rule.target == "all" or not len(part):
        users = np.flatnonzero(trained & tested)
        sets = (ItemSets.of(parts, users, *sizes) for parts in (earlier, [part]))
        cases = Cases.of_sets(users, *sets)
    else:
        tested &= trained | rule.new_users
        own = [one.only(tested[one.users]) for one in (*earlier, part)]
        cases = _in_time(own, user_ids, item_ids, rule)
    if dropped := int((cases.starts == cases.ends).sum()):
        cases = cases.only(np.flatnonzero(cases.starts < cases.ends))
    return replace(
        cases,
        targets=cases.targets.distinct(len(item_ids)) if rule.repeats else cases.targets,
        repeats=rule.repeats,
        has_new_users=not trained[cases.users].all(),
        dropped=dropped,
        excluded=np.setdiff1d(np.arange(len(item_ids)), part.items)
        if rule.own_candidates
        else None,
    )


def _has_rows(part: Part, n_users: int) -> NDArray[np.bool_]:
    return np.bincount(part.users, minlength=n_users) > 0


def _of_new_users(part: Part, users: Ints, user_ids: Ids, item_ids: Ids, seed: int) -> Cases:
    history = part.history
    if history.timestamps is not None:
        history = history.only(time_order(history, user_ids, item_ids, seed))
    starts, ends = (np.searchsorted(history.users, users + shift) for shift in (0, 1))
    targets = ItemSets.of([part.targets], users, len(user_ids), len(item_ids))
    return Cases(users, history.items.astype(np.int64), starts, ends, targets, handed=True)


def _in_time(parts: Sequence[Part], user_ids: Ids, item_ids: Ids, rule: CaseRule) -> Cases:
    """A case for each chosen step of the last part. A step is a row, or the rows of one time."""
    rows = Part.end_to_end(*parts)
    order = time_order(rows, user_ids, item_ids, rule.seed)
    rows = rows.only(order)
    assert rows.timestamps is not None
    opens = np.ones(len(rows), bool)
    if rule.together:
        opens[1:] = (np.diff(rows.users) != 0) | (np.diff(rows.timestamps) != 0)
    bounds = np.append(np.flatnonzero(opens), len(rows))
    steps = np.flatnonzero(order[bounds[:-1]] >= len(rows) - len(parts[-1]))
    users, firsts, counts = np.unique(
        rows.users[bounds[steps]], return_index=True, return_counts=True
    )
    if rule.target == "random":
        # Mixed twice, to be apart from the hashes that order a user's rows.
        drawn = mix(mix(seeded(id_hashes(user_ids[users]), rule.seed))) % counts.astype(np.uint64)
        steps = steps[firsts + drawn.astype(np.int64)]
    elif rule.target != "successive":
        steps = steps[firsts if rule.target == "first" else firsts + counts - 1]
    items, owners = rows.items.astype(np.int64), rows.users[bounds[steps]].astype(np.int64)
    targets = ItemSets.of_spans(items, bounds[steps], bounds[steps + 1]).distinct(len(item_ids))
    starts = np.searchsorted(rows.users, owners)
    return Cases(owners, items, starts, bounds[steps], targets, handed=True)
