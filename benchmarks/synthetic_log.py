"""A synthetic log of any size, with long tails and with tastes that a model can learn."""

from typing import NamedTuple

import numpy as np
import pandas as pd

TOWNS, TASTES = 12, 3  # a user lives in one town, and has so many tastes
TRAVEL, WHIM, BLUR = (
    0.08,
    0.3,
    0.03,
)  # the shares of rows elsewhere and against taste; taste's width


class Size(NamedTuple):
    users: int
    items: int
    rows: int

    def shrunk(self, times: int) -> "Size":
        """Users and items shrink less than the rows, or the log would grow too dense."""
        users, items = (round(count / times**0.85) for count in (self.users, self.items))
        return Size(users, items, self.rows // times)

    def __str__(self) -> str:
        return f"{self.users:,} users, {self.items:,} items and {self.rows:,} rows"


def synthetic_log(size: Size) -> pd.DataFrame:
    """Exactly `size.rows` distinct pairs at random times, with every user and item among them."""
    random = np.random.default_rng(0)
    for spare in (1.05, 1.1, 1.2, 1.5, 2):  # some of the drawn rows repeat a pair
        if len(pairs := _pairs(size, round(spare * size.rows), random)) >= size.rows:
            break
    else:
        raise SystemExit(f"A log of {size} is too dense. Ask for fewer rows.")
    users, items = np.divmod(random.permutation(pairs), size.items)
    log = pd.DataFrame({"user": users, "item": items})
    needless = log.duplicated("user") & log.duplicated("item")
    log = log.iloc[np.argsort(needless, kind="stable")[: size.rows]].reset_index(drop=True)
    return log.assign(timestamp=random.integers(1_400_000_000, 1_600_000_000, size.rows))


def _pairs(size: Size, drawn: int, random: np.random.Generator) -> np.ndarray:
    """The distinct values of user x items + item.

    Each row of a user wishes for a place on a line, and each row of an item has one. Sorting both
    sides pairs them up, so that everyone keeps the number of rows that they were dealt.
    """

    def dealt(count: int, spread: float) -> np.ndarray:
        least, fame = max(1, int(0.3 * drawn / count)), random.lognormal(0, spread, count)
        more = random.multinomial(drawn - least * count, fame / fame.sum())
        return np.repeat(np.arange(count), least + more)

    users, items = dealt(size.users, 1.2), dealt(size.items, 1.4)
    town = random.integers(TOWNS, size=size.users)[users]
    town = np.where(random.random(drawn) < TRAVEL, random.integers(TOWNS, size=drawn), town)
    taste = random.random((size.users, TASTES))[users, random.integers(TASTES, size=drawn)]
    taste = np.where(random.random(drawn) < WHIM, random.random(drawn), taste)
    place = TOWNS * random.random(size.items)[items] + BLUR * random.standard_normal(drawn)
    return np.unique(users[np.argsort(town + taste)] * size.items + items[np.argsort(place)])
