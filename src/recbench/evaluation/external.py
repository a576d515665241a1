"""`model=external`: judge lists or scores that another tool wrote."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse

from recbench.data.cases import Cases
from recbench.data.item_sets import Ints, places
from recbench.data.recommendations import read_recommendations
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.evaluation.blocks import Scorer
from recbench.evaluation.evaluate import cases_under_test, ranked
from recbench.evaluation.lists import Lists
from recbench.evaluation.outside_lists import OutsideLists, match_lists
from recbench.evaluation.ranks import NO_ITEM, Hits
from recbench.evaluation.results import UNKNOWN_RANK, Tested
from recbench.evaluation.settings import SamplingSettings
from recbench.notes import Note


def ranked_outside(
    params: Mapping[str, Any], split: Split, sampling: SamplingSettings, depth: int
) -> Tested:
    """With a score for every candidate, the file is a model like any other. Else it is lists."""
    table, read_notes = read_recommendations(
        Path(str(params["path"])).expanduser(), params["columns"], params.get("algorithm")
    )
    cases = cases_under_test(split)
    users, seen = cases.users, cases.left_out()
    lists = match_lists(table, split, users, seen)
    lengths = np.bincount(lists.rows, minlength=len(users))
    candidates = split.n_items - cases.n_left_out
    notes = [*read_notes, *lists.notes, *_length_notes(lengths, candidates, depth)]

    lack = _why_not_a_scorer(lists, int(candidates.sum()))
    if lack is None:
        scorer = _scorer(lists, users, split)
        tested = ranked(scorer, split, sampling, depth, torch.device("cpu"))
    elif sampling.distribution == "full":
        tested = _as_listed(lists, split, cases, depth)
        notes.append(
            Note(
                "metric_left_out",
                f"auc and gauc are left out. They need a score for every item, but {lack}.",
            )
        )
    else:
        raise RecbenchError(
            f"sampling={sampling.name} needs a score for every item that a user has not seen, but "
            f"{lack}. Use sampling=full, or write all the scores."
        )
    counts = {"users_without_list": int((lengths == 0).sum()), **lists.counts, **tested.counts}
    return replace(tested, counts=counts, notes=(*notes, *tested.notes))


def _length_notes(lengths: Ints, candidates: Ints, k: int) -> list[Note]:
    missing = np.count_nonzero(lengths == 0)
    short = np.count_nonzero((lengths > 0) & (lengths < candidates.clip(max=k)))
    notes = []
    if missing:
        notes.append(
            Note.warning(
                "users_without_list",
                f"there is no list for {missing:,} of the {len(lengths):,} evaluated users. "
                "They score 0.",
            )
        )
    if short:
        notes.append(
            Note.warning(
                "short_lists",
                f"{short:,} of the {len(lengths):,} evaluated users have fewer than {k} items "
                "left in their list, and lists are never padded. Write longer lists, or leave "
                "train and validation items out of them.",
            )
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


def _as_listed(lists: OutsideLists, split: Split, cases: Cases, depth: int) -> Tested:
    users, held_out, positions = cases.users, cases.targets, places(lists.rows)
    shown = positions < depth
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
    order = np.lexsort((ranks, ranks == UNKNOWN_RANK, held_out.rows))
    return Tested(
        Lists(depth, hits, split, users, top), cases, top, held_out.items[order], ranks[order]
    )
