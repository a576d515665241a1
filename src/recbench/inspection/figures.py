"""The figures of a log, and of each of its splits."""

from dataclasses import dataclass

import numpy as np

from recbench.data.build import Loaded
from recbench.data.part import ends_pair
from recbench.data.split import Split


@dataclass(frozen=True)
class LogFigures:
    users: int
    items: int
    pairs: int
    repeats: float  # of the rows that are kept: those that repeat a pair
    equal_times: float | None  # of the interactions: those at the time of another of their user's
    has_clock: bool  # whether one user's times can be compared with another's

    @property
    def density(self) -> float:
        return self.pairs / (self.users * self.items)

    @classmethod
    def of(cls, loaded: Loaded) -> "LogFigures":
        rows = loaded.interactions
        pairs = int(ends_pair(rows.users, rows.items).sum())
        repeats = 1 - pairs / (len(rows) + loaded.counts["dropped_duplicates"])
        equal_times = None
        if rows.timestamps is not None:
            order = np.lexsort((rows.timestamps, rows.users))
            same = (np.diff(rows.users[order]) == 0) & (np.diff(rows.timestamps[order]) == 0)
            equal_times = float((np.r_[same, False] | np.r_[False, same]).mean())
        in_baskets = any(note.code == "baskets" for note in loaded.notes)
        has_clock = rows.timestamps is not None and not in_baskets
        return cls(
            len(rows.user_index), len(rows.item_index), pairs, repeats, equal_times, has_clock
        )


@dataclass(frozen=True)
class SplitFigures:
    users: int
    tested: int
    cold: float  # of the tested users' test rows: those whose item has no train row
    future: float | None  # of the train rows: those later than a test row, on average over these

    @classmethod
    def of(cls, split: Split, has_clock: bool) -> "SplitFigures":
        tested, rows = np.unique(split.test_cases.users), split.test.targets
        targets, future = rows.only(np.isin(rows.users, tested)), None
        if has_clock and split.train.timestamps is not None and targets.timestamps is not None:
            train, test = np.sort(split.train.timestamps), np.sort(targets.timestamps)
            future = float(1 - np.searchsorted(train, test, "right").mean() / len(train))
        cold = float((split.item_counts[targets.items] == 0).mean())
        return cls(split.n_users, len(tested), cold, future)
