"""Exact ranks in a large catalogue on a CPU, without sorting all of a row.

Most held-out items are near the top of their row. So only a shortlist is sorted, of the items above
a floor, and the few held-out items below it are counted in a scan each. A sample of the row sets
the floor. It changes the time, and never a result.
"""

import numpy as np
import torch
from torch import Tensor

from recbench.evaluation.ordering import Placed, best, count_above, place, scan

WIDE = 8192  # from this many items on, a row is worth some Python of its own
SAMPLE = 32  # one item in so many. Their order is a hash's, so the first will do
SCANS_PER_SORT = 48  # what a shortlist of the whole row would cost


def place_and_best(k: int, scores: Tensor, rows: Tensor, items: Tensor) -> tuple[Placed, Tensor]:
    """What `place` and `best` give, for pairs that are sorted by row."""
    if not scores.is_cpu or scores.shape[1] < max(WIDE, 4 * SAMPLE * k):
        return place(scores, rows, items), best(k, scores)
    # Each row's pairs, best first, so that those of its shortlist come first.
    order = torch.from_numpy(np.lexsort((-scores[rows, items].numpy(), rows.numpy())))
    items, own = items[order], scores[rows, items[order]]
    floors = _floors(k, scores, rows, own)
    starts = np.searchsorted(rows.numpy(), np.arange(len(scores) + 1))
    cuts = starts[:-1] + np.bincount(rows[own > floors[rows]].numpy(), minlength=len(scores))

    counts, top = np.empty((3, len(rows)), np.int64), np.full((len(scores), k), -1)
    held, bounds = items.numpy(), np.stack([starts[:-1], cuts, starts[1:]], axis=1).tolist()
    for line, floor, first, (start, cut, end) in zip(
        scores.numpy(), floors.numpy(), top, bounds, strict=True
    ):
        listed = (line > floor).nonzero()[0]
        _sort(line, listed, held[start:cut], counts[:, start:cut], first)
        for pair in range(cut, end):
            counts[:, pair] = scan(line, held[pair])

    lists = torch.from_numpy(top)
    if (short := lists[:, 0] < 0).any():  # fewer than k items are above the floor, since many tie
        lists[short] = best(k, scores[short])
    return Placed(*torch.from_numpy(counts)[:, order.argsort()]), lists


def _floors(k: int, scores: Tensor, rows: Tensor, own: Tensor) -> Tensor:
    """[B]: below a row's first k items, and below as many of its pairs as it pays to list."""
    sample = np.sort(scores.numpy()[:, : scores.shape[1] // SAMPLE])
    width, owners = sample.shape[1], rows.numpy()
    depths = count_above(torch.from_numpy(sample), rows, own, or_equal=True).numpy()
    spared = np.arange(1, len(owners) + 1) - np.searchsorted(owners, owners)  # scans
    gains, most = spared - SCANS_PER_SORT * depths / width, np.zeros(len(sample))
    np.maximum.at(most, owners, gains)
    chosen, depth = gains == most[owners], np.full(len(sample), k)
    np.maximum.at(depth, owners[chosen], depths[chosen])
    floors = sample[np.arange(len(sample)), np.maximum(0, width - 1 - depth)]
    return torch.from_numpy(floors)


def _sort(
    line: np.ndarray, listed: np.ndarray, items: np.ndarray, counts: np.ndarray, top: np.ndarray
) -> None:
    """Fill in the `counts` of some listed items, and the row's `top` if enough are listed."""
    values = line.take(listed)
    ordered = np.sort(values)
    if len(listed) >= len(top):
        first = (values >= ordered[-len(top)]).nonzero()[0]
        top[:] = listed[first[(-values[first]).argsort(kind="stable")[: len(top)]]]
    if not len(items):
        return
    own = line.take(items)
    not_above = ordered.searchsorted(own, side="right")
    counts[0], counts[1] = len(listed) + 1 - not_above, len(listed) - not_above
    counts[2] = level = not_above - ordered.searchsorted(own)
    for pair in (level > 1).nonzero()[0]:
        counts[0, pair] += np.count_nonzero(values[: listed.searchsorted(items[pair])] == own[pair])
