"""Test a scorer: rank, correct where asked, and measure."""

from collections.abc import Sequence

import numpy as np
import torch

from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.evaluation import results
from recbench.evaluation.blocks import Blocks, Scorer
from recbench.evaluation.corrections import expected_hits, scaled_ranks
from recbench.evaluation.groups import by_groups
from recbench.evaluation.item_sets import Ints, ItemSets, evaluated_users
from recbench.evaluation.ranking import rank
from recbench.evaluation.ranks import Hits, Ranking
from recbench.evaluation.results import Evaluation
from recbench.evaluation.sampling import NegativeSampler
from recbench.evaluation.settings import SamplingSettings

BIASED = (
    "Warning: sampling.correction=rank assumes uniform draws, so with popularity sampling its "
    "estimates are biased."
)
NO_NEGATIVES = "auc and gauc are left out, because no user has a negative candidate."


def evaluate(
    score: Scorer,
    split: Split,
    sampling: SamplingSettings,
    cutoffs: Sequence[int],
    device: torch.device,
) -> Evaluation:
    """Rank the catalogue less each user's train and validation items, or a sample of that."""
    users, seen, held_out = users_under_test(split)
    sampled = sampling.distribution != "full"
    sampler = NegativeSampler(split, users, held_out.sizes, sampling) if sampled else None
    blocks = Blocks(users, seen, held_out, split.n_items, device)
    ranking = rank(score, blocks, max(cutoffs), sampler)
    available = split.n_items - seen.sizes - held_out.sizes
    ranks, hits = _corrected(ranking, available, sampling.correction, max(cutoffs))

    metrics = results.accuracy_metrics(hits, cutoffs)
    counts: dict[str, int | float] = {}
    notes = []
    if available.any():
        metrics |= results.pairwise_metrics(ranking)
    else:
        notes.append(NO_NEGATIVES)
    if sampled:
        counts["drawn_share"] = _drawn_share(ranking.negatives, available)
    else:
        metrics |= results.list_metrics(ranking.top, split, users, cutoffs)
    if sampling.correction == "rank" and sampling.distribution == "popularity":
        notes.append(BIASED)
    groups = by_groups(split, users, ranking.top, ranking.items, hits, metrics, ranking)
    table = results.users_table(
        split, users, ranking.top, ranking.held_out, ranking.items, ranks, metrics, groups.columns
    )
    return Evaluation(results.means(metrics), table, counts, tuple(notes), groups.metrics)


def users_under_test(split: Split) -> tuple[Ints, ItemSets, ItemSets]:
    """The users to evaluate, the items that they have seen, and those that they hold out."""
    users = evaluated_users(split.train, split.test, split.n_users)
    if not len(users):
        raise RecbenchError(
            "No user has both a training and a test interaction, so there is nothing to "
            "evaluate. Use another split, or more data."
        )
    seen = ItemSets.of([split.train, split.valid], users, split.n_users, split.n_items)
    return users, seen, ItemSets.of([split.test], users, split.n_users, split.n_items)


def _corrected(ranking: Ranking, available: Ints, correction: str, depth: int) -> tuple[Ints, Hits]:
    """The ranks to record, and the hits to measure."""
    if correction == "rank":
        ranks = scaled_ranks(ranking, available)
        return ranks, Hits.at(ranking.rows, ranks, ranking.held_out)
    if correction == "mle":
        return ranking.ranks, expected_hits(ranking, available, depth)
    return ranking.ranks, ranking.hits()


def _drawn_share(drawn: Ints, available: Ints) -> float:
    """The mean share of a user's negatives that was drawn, over the users who have any."""
    some = available > 0
    return float(np.mean(drawn[some] / available[some])) if some.any() else 1.0
