"""The metrics' definitions as plain loops, sharing nothing with the package."""

from math import log2
from statistics import fmean

from tests.evaluation.cases import TEST, TRAIN, VALID


def having(row, *codes):
    return [item for item, code in enumerate(row) if code in codes]


def evaluated(grid, part=TEST):
    return [user for user, row in enumerate(grid) if TRAIN in row and part in row]


def ordered(scores, candidates):
    return sorted(candidates, key=lambda item: (-float(scores[item]), item))


def accuracy(ranks, m, k):
    """From the ranks of those of a user's m held-out items that have one."""
    hits = sorted(rank for rank in ranks if rank <= k)
    h = len(hits)
    ideal = sum(1 / log2(rank + 1) for rank in range(1, min(m, k) + 1))
    return {
        f"precision@{k}": h / k,
        f"recall@{k}": h / m,
        f"f1@{k}": 2 * h / (k + m),
        f"hit@{k}": float(h > 0),
        f"mrr@{k}": 1 / hits[0] if hits else 0.0,
        f"map@{k}": sum(n / rank for n, rank in enumerate(hits, 1)) / min(m, k),
        f"ndcg@{k}": sum(1 / log2(rank + 1) for rank in hits) / ideal,
    }


def auc(scores, held_out, negatives):
    scores = [float(score) for score in scores]
    wins = [
        (scores[good] > scores[bad]) + (scores[good] == scores[bad]) / 2
        for good in held_out
        for bad in negatives
    ]
    return fmean(wins) if wins else None


def beyond_accuracy(grid, times, user, listed, k):
    top, everyone = listed[:k], range(len(grid))
    counts = [sum(grid[other][item] == TRAIN for other in everyone) for item in top]
    values = {f"novelty@{k}": fmean([log2(len(grid) / max(1, n)) for n in counts] or [0])}
    for name, codes in ("invalid", [TRAIN]), ("unreleased", [TRAIN, VALID, TEST]):
        last = max(times[user][item] for item in having(grid[user], *codes))
        values[f"{name}@{k}"] = sum(
            all(times[other][item] >= last for other in everyone if grid[other][item] in codes)
            for item in top
        )
    return values


def judge_lists(grid, times, lists, cutoffs):
    """A row of values for each user, and the means."""
    rows = []
    for user in evaluated(grid):
        listed, held_out = lists.get(user, []), having(grid[user], TEST)
        ranks = [rank for rank, item in enumerate(listed, 1) if item in held_out]
        rows.append({})
        for k in cutoffs:
            rows[-1] |= accuracy(ranks, len(held_out), k)
            rows[-1] |= beyond_accuracy(grid, times, user, listed, k)
    means = {name: fmean(row[name] for row in rows) for name in rows[0]}
    for k in cutoffs:
        shown = {item for user in evaluated(grid) for item in lists.get(user, [])[:k]}
        means[f"coverage@{k}"] = len(shown) / len(grid[0])
    return rows, means


def mean_aucs(grid, scores, negatives):
    values, weights = [], []
    for user in evaluated(grid):
        held_out = having(grid[user], TEST)
        if negatives[user]:
            values.append(auc(scores[user], held_out, negatives[user]))
            weights.append(len(held_out))
    return {"auc": fmean(values), "gauc": fmean(values, weights)} if values else {}


def validation_ndcg(grid, scores, users):
    values = []
    for user in users:
        listed = ordered(scores[user], having(grid[user], 0, VALID, TEST))
        ranks = [listed.index(item) + 1 for item in having(grid[user], VALID)]
        values.append(accuracy(ranks, len(ranks), 10)["ndcg@10"])
    return fmean(values)
