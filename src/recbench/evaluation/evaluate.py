"""Test a scorer: rank, correct where asked, and measure."""

from collections.abc import Sequence

import numpy as np
import torch

from recbench.data.cases import Cases
from recbench.data.item_sets import Ints
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.evaluation.blocks import ScoreBlocks, Scorer
from recbench.evaluation.corrections import expected_hits, scaled_ranks
from recbench.evaluation.lists import Lists
from recbench.evaluation.ranking import rank
from recbench.evaluation.ranks import Hits, Ranking
from recbench.evaluation.results import Evaluation, Tested, measure
from recbench.evaluation.sampling import CandidateSampler
from recbench.evaluation.settings import SamplingSettings
from recbench.notes import Note

BIASED = Note.warning(
    "biased_correction",
    "sampling.correction=rank assumes uniform draws, so with popularity sampling its "
    "estimates are biased.",
)
NO_NEGATIVES = Note(
    "metric_left_out", "auc and gauc are left out, because no user has a negative candidate."
)


def evaluate(
    score: Scorer,
    split: Split,
    sampling: SamplingSettings,
    cutoffs: Sequence[int],
    device: torch.device,
) -> Evaluation:
    """By the standard metrics."""
    return measure(ranked(score, split, sampling, max(cutoffs), device), cutoffs)


def ranked(
    score: Scorer, split: Split, sampling: SamplingSettings, depth: int, device: torch.device
) -> Tested:
    """Rank each test case's candidates, or a sample of them."""
    cases = cases_under_test(split)
    sampled = sampling.distribution != "full"
    sampler = CandidateSampler(split, cases, sampling) if sampled else None
    ranking = rank(score, ScoreBlocks(cases, split.n_items, device), depth, sampler)
    available = split.n_items - cases.n_left_out - cases.targets.sizes
    ranks, hits = _corrected(ranking, available, sampling.correction, depth)

    counts: dict[str, int | float] = {}
    if sampled:
        counts["drawn_share"] = _drawn_share(ranking.negatives, available)
    notes = [] if available.any() else [NO_NEGATIVES]
    if sampling.correction == "rank" and sampling.distribution == "popularity":
        notes.append(BIASED)
    listed = ranking.top if sampling.correction == "none" else None
    whole = ranking if available.any() else None
    lists = Lists(depth, hits, split, cases.users, listed, whole, sampled)
    return Tested(lists, cases, ranking.top, ranking.items, ranks, counts, tuple(notes))


def cases_under_test(split: Split) -> Cases:
    if not len(split.test_cases):
        raise RecbenchError(
            "No user has both a training and a test interaction, so there is nothing to "
            "evaluate. Use another split, or more data."
        )
    return split.test_cases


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
