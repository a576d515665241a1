"""Exact ranking, in the memory of the interactions and one block of scores."""

import numpy as np
import torch

from recbench.evaluation.blocks import ScoreBlocks, Scorer
from recbench.evaluation.ranks import NO_ITEM, Ranking
from recbench.evaluation.sampling import CandidateSampler
from recbench.evaluation.shortlists import place_and_best


def rank(score: Scorer, blocks: ScoreBlocks, k: int, sampler: CandidateSampler | None) -> Ranking:
    """Rank all unseen items or, with a sampler, the held-out items and the drawn negatives."""
    held_out, device = blocks.cases.targets, blocks.device
    sizes = held_out.sizes
    k = min(k, blocks.n_items)
    candidates = blocks.n_items - blocks.cases.n_left_out
    counts = torch.empty(3, len(held_out.rows), dtype=torch.int64, device=device)
    top = torch.empty(len(sizes), k, dtype=torch.int32, device=device)
    for users, scores, rows, items in blocks.scored(score):
        if sampler is not None:
            drawn = sampler.draw(users)
            candidates[users] = np.count_nonzero(drawn, axis=1) + sizes[users]
            left_out = torch.as_tensor(~drawn, device=device)
            left_out.view(-1).index_fill_(0, rows * blocks.n_items + items, False)
            scores = scores.masked_fill(left_out, -torch.inf)
        placed, top[users] = place_and_best(k, scores, rows, items)
        counts[:, held_out.span(users)] = torch.stack(placed)

    lists = top.cpu().numpy()
    lists[np.arange(k) >= candidates[:, None]] = NO_ITEM
    ranks, above, level = counts.cpu().numpy()
    owners = held_out.rows
    order = np.argsort(owners * blocks.n_items + ranks)
    ranks, above, level = ranks[order], above[order], level[order]

    # A user's held-out items with one score now lie together, and have equally many above them.
    _, first, group, equals = np.unique(
        owners * blocks.n_items + above, return_index=True, return_inverse=True, return_counts=True
    )
    return Ranking(
        rows=owners,
        items=held_out.items[order],
        ranks=ranks,
        above=above - (first[group] - held_out.starts[owners]),
        tied=level - equals[group],
        held_out=sizes,
        negatives=candidates - sizes,
        top=lists,
    )
