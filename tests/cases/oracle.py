"""The protocols as plain loops over rows of (user, item, time), sharing nothing with the package.

Equal times go by the order of the rows.
"""

import random
from collections import Counter, defaultdict
from itertools import groupby
from statistics import fmean

from tests.evaluation.oracle import accuracy


def shop(seed, users=25, items=20, rows=400, days=60):
    """Synthetic, with repeats, equal times, and users who come late."""
    draw = random.Random(seed)
    made = []
    for _ in range(rows):
        user, item = draw.randrange(users), int(items * draw.random() ** 1.5)
        first_day = days - 8 if user < 3 else 0
        made.append((f"u{user}", f"i{item}", draw.randrange(first_day, days)))
    return made


def cleaned(rows, repeats):
    kept = {}
    for user, item, time in sorted(rows, key=lambda row: row[2]):
        kept.setdefault((user, item, time if repeats else None), (user, item, time))
    return list(kept.values())


def core(rows, least):
    while True:
        pairs = {row[:2] for row in rows}
        users, items = (Counter(side) for side in zip(*pairs, strict=True))
        kept = [row for row in rows if min(users[row[0]], items[row[1]]) >= least]
        if kept == rows:
            return rows
        rows = kept


def by_user(rows):
    found = defaultdict(list)
    for row in rows:
        found[row[0]].append(row)
    return found


def baskets(rows):
    return [list(same) for _, same in groupby(rows, lambda row: row[2])]


def cases_in_time(train, before, period, target, new_users, together):
    """(user, history, targets) for the rows of `period`. `before` has all the earlier rows."""
    found = []
    for user, own in by_user(period).items():
        if not (new_users or by_user(train)[user]):
            continue
        steps = [own] if target == "all" else baskets(own) if together else [[row] for row in own]
        chosen = {"first": [0], "last": [len(steps) - 1]}.get(target, range(len(steps)))
        for at in chosen:
            history = by_user(before)[user] + [row for step in steps[:at] for row in step]
            if history:
                found.append((user, [row[1] for row in history], {row[1] for row in steps[at]}))
    return found


def judged(cases, catalogue, score, k, repeats, counts=lambda history, item: True):
    """By user: the means over their cases. `catalogue` is in the order that breaks ties."""
    values = defaultdict(list)
    for user, history, targets in cases:
        candidates = [item for item in catalogue if repeats or item not in history]
        listed = sorted(candidates, key=lambda item: -score(user, history, item))
        if ranks := [listed.index(item) + 1 for item in targets if counts(history, item)]:
            capped = sum(rank <= k for rank in ranks) / min(k, len(ranks))
            values[user].append(accuracy(ranks, len(ranks), k) | {f"capped_recall@{k}": capped})
    return {
        user: {name: fmean(one[name] for one in own) for name in own[0]}
        for user, own in values.items()
    }


def mean(by_user, name):
    return fmean(own[name] for own in by_user.values())
