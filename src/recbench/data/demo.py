"""Synthetic data, so that recbench can be tried with no download. It describes no real person."""

from functools import cache

import numpy as np
import pyarrow as pa

from recbench.data.log import Ids, Log, Times
from recbench.notes import Note

_USERS, _ITEMS, _GENRES = 640, 520, 10
_START, _SPAN = 1_577_836_800, 3 * 365 * 86_400  # three years from 2020


@cache
def demo_log() -> Log:
    """Users pick released items by taste, fame and freshness, and their tastes drift."""
    # NumPy promises that this generator's stream never changes, unlike its newer ones.
    random = np.random.RandomState(20_220_101)
    genres = random.dirichlet(np.full(_GENRES, 0.06), _ITEMS)  # [items, genres]
    fame = 1.2 * random.standard_normal(_ITEMS)
    release = np.maximum(0, random.uniform(-0.7, 0.95, _ITEMS))

    users, items, ratings, times = [], [], [], []
    for user in range(_USERS):
        count = int(np.clip(random.lognormal(3.2, 0.8), 3, 160))
        joined = random.uniform(0, 0.8)
        left = min(1.0, joined + random.uniform(0.15, 0.8))
        early, late = random.dirichlet(np.full(_GENRES, 0.07), 2)
        progress = np.sort(random.uniform(size=count))[:, None]  # [count, 1]
        now = joined + progress * (left - joined)
        liking = ((1 - 0.4 * progress) * early + 0.4 * progress * late) @ genres.T
        appeal = 1.6 * np.log(liking + 0.01) + fame + 1.2 * np.exp(-8 * np.abs(now - release))
        appeal = np.where(release <= now, appeal + random.gumbel(size=appeal.shape), -np.inf)
        for step in range(count):
            item = int(appeal[step].argmax())
            appeal[:, item] = -np.inf
            stars = 2.7 + 2.2 * liking[step, item] + 0.9 * random.standard_normal()
            users.append(f"u{user + 1:03}")
            items.append(f"i{item + 1:03}")
            ratings.append(min(5, max(1, round(stars))))
            times.append(_START + int(now[step, 0] * _SPAN))
    return Log(
        Ids.of(pa.array(users)),
        Ids.of(pa.array(items)),
        np.array(ratings, np.float64),
        Times(np.array(times, np.int64)),
        notes=(
            Note(
                "synthetic", "The demo data is synthetic: its results say nothing about real users."
            ),
        ),
    )
