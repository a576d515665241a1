"""Order within one block of scores: higher scores first, and equal scores by item index.

To settle ties, a score and its item are packed into one integer key. A GPU always does that,
which needs no decision by the host. The CPU takes shortcuts through NumPy, whose sort is
several times faster than torch's, and treats ties only where they occur.
"""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

ITEM_SPAN = 2**32  # a key is score * ITEM_SPAN + (ITEM_SPAN - 1 - item)
RUN = 16  # neighbouring items whose maximum stands for them on a GPU
GROUPS = 128
SCANS_PER_SORT = 4  # up to this many pairs a row, counting for each beats sorting the row
SAMPLE = 16  # one item in so many is looked at first. Their order is a hash's, so any will do
LONGEST_SHORTLIST = 0.1  # as a share of the block; past it, keys for the whole block are cheaper


class Placed(NamedTuple):
    ranks: Tensor  # [pairs], from 1
    above: Tensor  # [pairs]: how many items score higher
    level: Tensor  # [pairs]: how many score the same, the item itself included


def best(k: int, scores: Tensor) -> Tensor:
    """[B, k]: each row's first k items, for k up to the number of items."""
    groups = max(GROUPS, 2 * k)
    if not _on_host(scores) or groups > scores.shape[1]:
        return _best_by_keys(k, scores)
    # Deal the items into groups. At least k items reach the k-th largest of the groups' maxima,
    # and seldom many more, so only that shortlist has to be sorted.
    maxima = scores.unfold(1, groups, groups).amax(1)
    floors = np.sort(maxima.numpy())[:, -k, None]
    cells = np.flatnonzero(scores.numpy() >= floors)
    if len(cells) > LONGEST_SHORTLIST * scores.numel():
        return _best_by_keys(k, scores)
    rows, items = np.divmod(cells, scores.shape[1])
    values = _as_integers(scores.take(torch.from_numpy(cells))).numpy()
    order = np.argsort(rows * ITEM_SPAN - values, kind="stable")
    starts = np.searchsorted(rows, np.arange(len(scores)))
    return torch.from_numpy(items[order[starts[:, None] + np.arange(k)]])


def ranks_within(k: int, scores: Tensor, rows: Tensor, items: Tensor) -> Tensor:
    """[pairs]: each (row, item) pair's rank, or 0 past k."""
    if _on_host(scores) and len(rows) <= SCANS_PER_SORT * len(scores):
        # On sparse data most pairs are far down, and a sample of their row is enough to show it.
        array, own = scores.numpy(), scores[rows, items].numpy()
        sample = array[rows.numpy(), : scores.shape[1] // SAMPLE]
        near = np.flatnonzero((sample > own[:, None]).sum(1, dtype=np.uint32) < k)
        placed = _place_by_scans(array, rows.numpy()[near].tolist(), items.numpy()[near].tolist())
        ranks = torch.zeros_like(rows, dtype=torch.int32)
        ranks[torch.from_numpy(near)] = placed.ranks.where(placed.ranks <= k, 0).int()
        return ranks
    matches = best(k, scores).index_select(0, rows) == items[:, None]
    return (matches * torch.arange(1, k + 1, dtype=torch.int32, device=scores.device)).amax(1)


def place(scores: Tensor, rows: Tensor, items: Tensor) -> Placed:
    """Rank each (row, item) pair among all items."""
    if not _on_host(scores):
        return _place_by_keys(scores, rows, items)
    array = scores.numpy()
    if len(rows) <= SCANS_PER_SORT * len(scores):
        return _place_by_scans(array, rows.tolist(), items.tolist())
    ordered, own = torch.from_numpy(np.sort(array)), scores[rows, items]
    above = count_above(ordered, rows, own)
    ranks, level = above + 1, torch.ones_like(above)
    next_down = scores.shape[1] - 1 - ranks
    tied = (next_down >= 0) & (ordered[rows, next_down] == own)
    if tied.any():
        rows, items = rows[tied], items[tied]
        level[tied] = count_above(ordered, rows, own[tied], or_equal=True) - above[tied]
        # Few pairs tie as a rule, so a scan for each is cheaper than sorting keys for their rows.
        pairs = zip(rows.tolist(), items.tolist(), strict=True)
        lost = [np.count_nonzero(array[row, :item] == array[row, item]) for row, item in pairs]
        ranks[tied] += torch.from_numpy(np.array(lost))
    return Placed(ranks, above, level)


def _place_by_scans(scores: np.ndarray, rows: list[int], items: list[int]) -> Placed:
    counts = np.empty((len(rows), 3), dtype=np.int64)
    for pair, (row, item) in enumerate(zip(rows, items, strict=True)):
        counts[pair] = scan(scores[row], item)
    return Placed(*torch.from_numpy(counts.T))


def scan(line: np.ndarray, item: int) -> tuple[int, int, int]:
    """The fields of `Placed` for one item of a row."""
    own = line[item]
    above, equal = int(np.count_nonzero(line > own)), line == own
    equal[item] = False
    if not equal[equal.argmax()]:  # the quickest way to learn that nothing ties
        return above + 1, above, 1
    earlier, later = int(np.count_nonzero(equal[:item])), int(np.count_nonzero(equal[item:]))
    return above + earlier + 1, above, earlier + later + 1


def _on_host(values: Tensor) -> bool:
    return values.device.type == "cpu"


def count_above(ordered: Tensor, rows: Tensor, values: Tensor, or_equal: bool = False) -> Tensor:
    """How many entries of its ascending row exceed each value.

    A binary search for all pairs at once. torch.searchsorted would need the rows padded to the
    user with the most held-out items.
    """
    falls_short = torch.lt if or_equal else torch.le
    width = ordered.shape[1]
    flat, ends = ordered.flatten(), (rows + 1) * width
    first = ends - width  # the first larger entry is within first ... first + left
    left = width
    while left:
        half = (left + 1) // 2
        first.add_(falls_short(flat[half - 1 :].index_select(0, first), values), alpha=half)
        left -= half
    return ends - first


def _as_integers(scores: Tensor) -> Tensor:
    """int64 values in the order of the float32 scores."""
    bits = scores.view(torch.int32)
    sign = bits >> 31
    # From sign and magnitude to two's complement, which also makes -0.0 equal to 0.0.
    return (bits & 0x7FFFFFFF).bitwise_xor_(sign).sub_(sign).long()


def _keys(scores: Tensor) -> Tensor:
    keys = _as_integers(scores)
    items = torch.arange(scores.shape[1], device=scores.device)
    return torch.add(ITEM_SPAN - 1 - items, keys, alpha=ITEM_SPAN, out=keys)


def _best_by_keys(k: int, scores: Tensor) -> Tensor:
    runs = scores.shape[1] // RUN
    if runs < 4 * k:
        return _keys(scores).topk(k).indices
    # Cut each row into runs of neighbouring items. Its first k items lie in the k runs with the
    # first maxima, or in the remainder, so only those need keys.
    cut = scores.unfold(1, RUN, RUN)  # [B, runs, RUN]
    chosen = _best_by_keys(k, cut.amax(2)).sort().values
    shortlist = cut.gather(1, chosen[:, :, None].expand(-1, -1, RUN)).flatten(1)
    places = _keys(torch.cat([shortlist, scores[:, runs * RUN :]], dim=1)).topk(k).indices
    return F.pad(chosen, (0, 1), value=runs).gather(1, places // RUN) * RUN + places % RUN


def _place_by_keys(scores: Tensor, rows: Tensor, items: Tensor) -> Placed:
    keys = _keys(scores)
    own = keys[rows, items]
    highest_equal = own + items
    targets = torch.cat([own, highest_equal, highest_equal - ITEM_SPAN])
    ahead, above, at_least = count_above(keys.sort().values, rows.repeat(3), targets).view(3, -1)
    return Placed(ahead + 1, above, at_least - above)
