"""`model=external`: judge lists or scores that another tool wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse

from recbench.data.recommendations import read_recommendations
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.evaluation import results
from recbench.evaluation.blocks import Scorer
from recbench.evaluation.evaluate import evaluate, users_under_test
from recbench.evaluation.groups import by_groups
from recbench.evaluation.item_sets import Ints, ItemSets, places
from recbench.evaluation.outside_lists import OutsideLists, match_lists
from recbench.evaluation.ranks import NO_ITEM, Hits
from recbench.evaluation.results import UNKNOWN_RANK, Evaluation
from recbench.evaluation.settings import SamplingSettings


def evaluate_external(
    params: Mapping[str, Any], split: Split, sampling: SamplingSettings, cutoffs: Sequence[int]
) -> Evaluation:
    """With a score for every candidate, the file is a model like any other. Else it is lists."""
    table, read_notes = read_recommendations(
        Path(str(params["path"])).expanduser(), params["columns"]
    )
    users, seen, held_out = users_under_test(split)
    lists = match_lists(table, split, users, seen)
    lengths = np.bincount(lists.rows, minlength=len(users))
    candidates = split.n_items - seen.sizes
    notes = [*read_notes, *lists.notes, *_length_notes(lengths, candidates, max(cutoffs))]

    lack = _why_not_a_scorer(lists, int(candidates.sum()))
    if lack is None:
        scorer = _scorer(lists, users, split)
        evaluation = evaluate(scorer, split, sampling, cutoffs, torch.device("cpu"))
    elif sampling.distribution == "full":
        evaluation = _evaluate_lists(lists, split, users, held_out, cutoffs)
        notes.append(f"auc and gauc are left out. They need a score for every item, but {lack}.")
    else:
        raise RecbenchError(
            f"sampling={sampling.name} needs a score for every item that a user has not seen, but "
            f"{lack}. Use sampling=full, or write all the scores."
        )
    counts = {"users_without_list": int((lengths == 0).sum()), **lists.counts, **evaluation.counts}
    return replace(evaluation, counts=counts, notes=(*notes, *evaluation.notes))


def _length_notes(lengths: Ints, candidates: Ints, k: int) -> list[str]:
    missing = np.count_nonzero(lengths == 0)
    short = np.count_nonzero((lengths > 0) & (lengths < candidates.clip(max=k)))
    notes = []
    if missing:
        notes.append(
            f"Warning: there is no list for {missing:,} of the {len(lengths):,} evaluated users. "
            "They score 0."
        )
    if short:
        notes.append(
            f"Warning: {short:,} of the {len(lengths):,} evaluated users have fewer than {k} items "
            "left in their list, and lists are never padded. Write longer lists, or leave train "
            "and validation items out of them."
        )
    return notes


def _why_not_a_scorer(lists: OutsideLists, candidates: int) -> str | None:
    if lists.scores is None:
        return "model.path has no scores"
    if len(lists.rows) < candidates:
        return f"model.path scores {len(lists.rows):,} of the {candidates:,} candidates"
    if ((np.diff(lists.rows) == 0) & (np.diff(lists.scores) > 0)).any():
        return "the scores in model.path contradict its ranks"
    return None


def _scorer(lists: OutsideLists, users: Ints, split: Split) -> Scorer:
    """Scores with the same order and ties as the file's, which float32 might round together."""
    assert lists.scores is not None
    steps = np.concatenate([[0], np.cumsum(np.diff(lists.scores) != 0)])
    levels = steps[np.arange(len(steps)) - places(lists.rows)] - steps
    matrix = sparse.csr_array(
        (levels.astype(np.float32), (users[lists.rows], lists.items)),
        shape=(split.n_users, split.n_items),
    )
    return lambda block: torch.from_numpy(matrix[block.numpy()].toarray())


def _evaluate_lists(
    lists: OutsideLists, split: Split, users: Ints, held_out: ItemSets, cutoffs: Sequence[int]
) -> Evaluation:
    positions = places(lists.rows)
    shown = positions < max(cutoffs)
    top = np.full((len(users), positions[shown].max(initial=0) + 1), NO_ITEM, dtype=np.int32)
    top[lists.rows[shown], positions[shown]] = lists.items[shown]

    _, found, where = np.intersect1d(
        held_out.rows * split.n_items + held_out.items,
        lists.rows * split.n_items + lists.items,
        assume_unique=True,
        return_indices=True,
    )
    ranks = np.full(len(held_out.rows), UNKNOWN_RANK)
    ranks[found] = positions[where] + 1
    hits = Hits.at(held_out.rows[found], ranks[found], held_out.sizes)
    metrics = results.accuracy_metrics(hits, cutoffs)
    metrics |= results.list_metrics(top, split, users, cutoffs)

    order = np.lexsort((ranks, ranks == UNKNOWN_RANK, held_out.rows))
    items = held_out.items[order]
    groups = by_groups(split, users, top, items, hits, metrics)
    table = results.users_table(
        split, users, top, held_out.sizes, items, ranks[order], metrics, groups.columns
    )
    return Evaluation(results.means(metrics), table, {}, (), groups.metrics)
