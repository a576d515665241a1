"""Small logs to write, and plain views of what the data stage makes of them."""

import csv
import random

import pandas as pd

from recbench.data.frames import FrameRows
from recbench.readers.logs import read_log
from tests.data.configs import data_settings, filter_settings, split_settings

COLUMNS = ["user", "item", "timestamp"]


def synthetic_rows(count=120, seed=0):
    """(user, item, rating, Unix seconds), with awkward ids, repeats and half stars."""
    draw = random.Random(seed)
    users = ["007", "7", "NA", "0", "null", "Zoë", "ann lee", "4000000000"]
    return [
        (
            draw.choice(users),
            f"{draw.randrange(30):03}",
            draw.choice([1, 2.5, 3, 4.5, 5]),
            1_700_000_000 + draw.randrange(9_000_000),
        )
        for _ in range(count)
    ]


def write_rows(path, rows, header=COLUMNS, **dialect):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows] if header else rows)
    return path


def split_rows(rows, split="to_rs", filter="none", columns=COLUMNS, **data):
    filter = filter_settings(filter) if isinstance(filter, str) else filter
    split = split_settings(split) if isinstance(split, str) else split
    return FrameRows(pd.DataFrame(rows, columns=columns)).prepare(
        data_settings(**data), filter, split
    )


def pairs(split):
    """Each part's (user, item) pairs, under the original ids."""
    return {
        name: set(zip(split.user_ids[part.users], split.item_ids[part.items], strict=True))
        for name, part in split.parts.items()
    }


def everything(split):
    """All that training and evaluation can see of a split, in order."""
    arrays = [split.user_ids, split.item_ids]
    for part in split.parts.values():
        arrays += [part.users, part.items, part.timestamps]
    return split.fingerprint, [None if a is None else (a.dtype, a.tolist()) for a in arrays]


def read_rows(path, **data):
    """A file's rows as (user, item[, rating][, time])."""
    log = read_log(path, data_settings(**data))
    columns = [log.users.text().to_pylist(), log.items.text().to_pylist()]
    if log.ratings is not None:
        columns.append(log.ratings.tolist())
    if log.times is not None:
        columns.append([tick / log.times.scale for tick in log.times.ticks.tolist()])
    return list(zip(*columns, strict=True))
