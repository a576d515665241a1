"""Match another tool's recommendations to a split, and account for every row left out."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.item_sets import Ints, ItemSets
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.evaluation.other_split import refuse_another_split
from recbench.evaluation.ranks import Floats
from recbench.notes import Note
from recbench.runs.csv_text import unguard

DROPPED = {
    "unknown_user": "left out {} whose user is not in the data, such as {}.",
    "untested_user": "Left out {} whose user is not evaluated in this split, such as {}.",
    "unknown_item": "struck out {} whose item is not in the catalogue, such as {}.",
    "seen": "Struck out {} whose item the user has seen already, such as {}.",
    "warm": "Struck out {} whose item is not one of the test part's, such as {}.",
    "repeated": "struck out {} that repeat a pair listed higher up, such as {}.",
}
_EXPECTED = ("untested_user", "seen", "warm")  # the other reasons get a warning


@dataclass(frozen=True, eq=False)
class OutsideLists:
    """The rows that count, by user and best first."""

    rows: Ints  # positions in the list of evaluated users
    items: Ints
    scores: Floats | None
    counts: dict[str, int | float]
    notes: list[Note]


def match_lists(table: pa.Table, split: Split, users: Ints, seen: ItemSets) -> OutsideLists:
    """Order each list by rank, else by score, else as in the file. Ties go by item index."""
    # A new user may have the id of a train user, so the tested ones come first.
    by_priority = np.append(users, np.setdiff1d(np.arange(split.n_users), users))
    user_of = np.append(by_priority, -1)[_indices(table, "user", split.user_ids[by_priority])]
    items = _indices(table, "item", split.item_ids)
    row_of = np.full(split.n_users, -1)
    row_of[users] = np.arange(len(users))
    rows = np.where(user_of < 0, -1, row_of[user_of])
    if (rows < 0).all():
        raise RecbenchError(
            "None of the users in model.path is evaluated in this split. Make the lists for the "
            "users of test.tsv, which python -m recbench.export writes."
        )
    scores = table["score"].to_numpy() if "score" in table.column_names else None
    if "rank" in table.column_names:
        badness = table["rank"].to_numpy()
    else:
        badness = np.arange(len(table)) if scores is None else -scores

    kept = np.lexsort((items, badness, rows))
    pairs = rows * split.n_items + items
    counts: dict[str, int | float] = {"list_rows": len(table)}
    notes = []

    def drop(reason: str, faulty: NDArray[np.bool_]) -> Ints:
        dropped = kept[faulty]
        counts[f"list_rows_{reason}"] = len(dropped)
        if len(dropped):
            amount = f"{len(dropped):,} of the lists' {len(table):,} rows"
            text = DROPPED[reason].format(amount, _pair(table, int(dropped.min())))
            notes.append(
                Note(f"list_rows_{reason}", text, "info" if reason in _EXPECTED else "warning")
            )
        return kept[~faulty]

    kept = drop("unknown_user", user_of[kept] < 0)
    kept = drop("untested_user", rows[kept] < 0)
    kept = drop("unknown_item", items[kept] < 0)
    # A tool that scores every item may mask the seen ones, and those are not in its lists.
    offered = kept if scores is None else kept[np.isfinite(scores[kept])]
    cases = split.test_cases
    if cases.excluded is not None:
        kept = drop("warm", np.isin(items[kept], cases.excluded))
    elif not (cases.repeats or cases.handed):  # its signs are those of masked train items
        refuse_another_split(split, users, rows[offered], items[offered])
    kept = drop("seen", np.isin(pairs[kept], seen.rows * split.n_items + seen.items))
    repeated = np.ones(len(kept), dtype=np.bool_)
    repeated[np.unique(pairs[kept], return_index=True)[1]] = False
    kept = drop("repeated", repeated)
    if scores is not None and len(faulty := kept[~np.isfinite(scores[kept])]):
        raise RecbenchError(
            f"The score of {_pair(table, int(faulty.min()))} in model.path is "
            f"{scores[faulty.min()]}. Only an item that the user has seen may be masked so: leave "
            f"the other such rows out ({len(faulty):,} in all)."
        )
    return OutsideLists(
        rows[kept], items[kept], None if scores is None else scores[kept], counts, notes
    )


def _indices(table: pa.Table, column: str, ids: NDArray[np.object_]) -> Ints:
    """The index of each row's id, and -1 for an unknown one."""
    known = pa.array(ids, pa.string())
    found = pc.index_in(table[column], value_set=known)
    if found.null_count:  # recbench's own CSV files put an apostrophe before some ids
        others = pc.unique(table[column].filter(found.is_null()))
        plain = pc.index_in(pa.array(map(unguard, others.to_pylist()), pa.string()), known)
        found = pc.coalesce(found, plain.take(pc.index_in(table[column], others)))
    if found.null_count == len(found):
        examples = pc.unique(table[column])[:3].to_pylist()
        raise RecbenchError(
            f"No {column} in model.path is in the data: the file has {examples} "
            f"and the data has {ids[:3].tolist()}. Write the original ids, not a tool's own "
            f"indices, or name the right column with model.columns.{column}."
        )
    return found.fill_null(-1).to_numpy().astype(np.int64)


def _pair(table: pa.Table, row: int) -> str:
    return f"user {table['user'][row].as_py()!r}, item {table['item'][row].as_py()!r}"
