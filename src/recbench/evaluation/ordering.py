"""Ranks within one block of scores: higher scores first, and equal scores by item index.

Sorting with indices is slow, so only values are sorted, and a held-out item's rank is found by
searching for its score. To settle ties, a score and its item are packed into one integer key.
A GPU does that for every row, which needs no decision by the host. The CPU sorts the scores
themselves, and uses keys only for the rows in which a tie matters.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

ITEM_SPAN = 2**32  # a key is score * ITEM_SPAN + (ITEM_SPAN - 1 - item)


class Placed(NamedTuple):
    ranks: Tensor  # [pairs], from 1
    above: Tensor  # [pairs]: how many items score higher
    level: Tensor  # [pairs]: how many score the same, the item itself included
    top: Tensor  # [B, k]: the best items, best first


def ranks_to(depth: int, scores: Tensor, rows: Tensor, items: Tensor) -> Tensor:
    """The rank of each (row, item) pair where it is within depth, and some larger number else."""
    if not _on_host(scores):
        return _ranks_by_keys(depth, scores, rows, items)
    above, level = _count(_ascending(scores, depth + 1), rows, scores[rows, items])
    ranks = above + 1
    tied = _rows_with(rows[(level > 1) & (above < depth)], scores)
    if tied.any():
        pairs = tied[rows]
        ranks[pairs] = _ranks_by_keys(depth, *_only(tied, scores, rows, items))
    return ranks


def place(k: int, scores: Tensor, rows: Tensor, items: Tensor) -> Placed:
    """Rank each (row, item) pair among all items, and list each row's best k <= items."""
    if not _on_host(scores):
        return _place_by_keys(k, scores, rows, items)
    ordered = _ascending(scores, scores.shape[1])
    above, level = _count(ordered, rows, scores[rows, items])
    best = ordered[:, -k - 1 :]
    tied = _rows_with(rows[level > 1], scores) | (best[:, 1:] == best[:, :-1]).any(1)
    placed = Placed(above + 1, above, level, _top_from(ordered[:, -k], k, scores, ~tied))
    if tied.any():
        exact = _place_by_keys(k, *_only(tied, scores, rows, items))
        placed.ranks[tied[rows]] = exact.ranks
        placed.top[tied] = exact.top
    return placed


def _on_host(values: Tensor) -> bool:
    return values.device.type == "cpu"


def _ascending(values: Tensor, last: int) -> Tensor:
    """The `last` largest values of each row, ascending. On a CPU, NumPy is several times faster."""
    skipped = values.shape[1] - last
    if not _on_host(values):
        return values.topk(last).values.flip(1) if skipped > 0 else values.sort().values
    array = values.numpy()
    if skipped > 0:
        array = np.partition(array, skipped)[:, skipped:]
    return torch.from_numpy(np.sort(array))


def _count_above(ordered: Tensor, rows: Tensor, values: Tensor) -> Tensor:
    """How many entries of its ascending row exceed each value.

    A binary search for all pairs at once. torch.searchsorted would need the rows padded to the
    user with the most held-out items.
    """
    width = ordered.shape[1]
    ends = (rows + 1) * width
    first = ends - width  # the first larger entry is within first ... first + left
    left = width
    while left:
        half = (left + 1) // 2
        first += (ordered.take(first + (half - 1)) <= values) * half
        left -= half
    return ends - first


def _count(ordered: Tensor, rows: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """How many entries of its row are above each float, and how many are equal to it."""
    just_below = values.nextafter(values.new_full((), -torch.inf))
    both = _count_above(ordered, rows.repeat(2), torch.cat([values, just_below]))
    above, at_least = both.chunk(2)
    return above, at_least - above


def _top_from(floors: Tensor, k: int, scores: Tensor, clear: Tensor) -> Tensor:
    """The k items that reach a row's floor, best first. Only the clear rows are filled in."""
    floors = floors.masked_fill(~clear, torch.inf)
    cells = np.flatnonzero(scores.numpy() >= floors.numpy()[:, None]).reshape(-1, k)
    cells = np.take_along_axis(cells, np.argsort(-scores.numpy().take(cells)), axis=1)
    top = scores.new_zeros((len(scores), k), dtype=torch.int64)
    top[clear] = torch.from_numpy(cells % scores.shape[1])
    return top


def _rows_with(rows: Tensor, scores: Tensor) -> Tensor:
    return scores.new_zeros(len(scores), dtype=torch.bool).index_fill_(0, rows, True)


def _only(chosen: Tensor, scores: Tensor, rows: Tensor, items: Tensor) -> tuple[Tensor, ...]:
    """The chosen rows of a block, and their pairs."""
    pairs = chosen[rows]
    kept = scores.index_select(0, chosen.nonzero().flatten())
    return kept, chosen.cumsum(0)[rows[pairs]] - 1, items[pairs]


def _keys(scores: Tensor) -> Tensor:
    """Distinct int64 keys in the order of the float32 scores, the lower item winning a tie."""
    bits = scores.view(torch.int32)
    sign = bits >> 31
    # From sign and magnitude to two's complement, which also makes -0.0 equal to 0.0.
    keys = (bits & 0x7FFFFFFF).bitwise_xor_(sign).sub_(sign).long()
    items = torch.arange(scores.shape[1], device=scores.device)
    return torch.add(ITEM_SPAN - 1 - items, keys, alpha=ITEM_SPAN, out=keys)


def _ranks_by_keys(depth: int, scores: Tensor, rows: Tensor, items: Tensor) -> Tensor:
    keys = _keys(scores)
    return _count_above(_ascending(keys, depth), rows, keys[rows, items]) + 1


def _place_by_keys(k: int, scores: Tensor, rows: Tensor, items: Tensor) -> Placed:
    keys = _keys(scores)
    ordered = _ascending(keys, keys.shape[1])
    own = keys[rows, items]
    highest_equal = own + items
    targets = torch.cat([own, highest_equal, highest_equal - ITEM_SPAN])
    ahead, above, at_least = _count_above(ordered, rows.repeat(3), targets).chunk(3)
    top = ITEM_SPAN - 1 - (ordered[:, -k:].flip(1) & (ITEM_SPAN - 1))
    return Placed(ahead + 1, above, at_least - above, top)
