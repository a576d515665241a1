"""What the tests have to go on in one condition: scores by replicate, and per-user results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from recbench.consistency.grid import Grid
from recbench.consistency.names import REPLICATE_KEYS, SPLIT_KEYS
from recbench.consistency.stats.users import read_users

# What a verdict rests on, and so which kinds of luck it counts.
REPLICATES = "replicates"  # that of the users, and that of training and splitting
SINGLE_FITS = "single fits"  # that of the users, which is all that a fit with no draws has
SCORES_ALONE = "scores alone"  # what differs between replicates alone
BASES = (REPLICATES, SINGLE_FITS, SCORES_ALONE)
TUNED_ONCE = "tuned once"  # beside any of them: the luck of tuning is not counted
_FOLD = REPLICATE_KEYS.index("split.fold")


@dataclass(frozen=True)
class Evidence:
    scores: np.ndarray  # [models, replicates], NaN where there is none
    sign: int  # makes higher better
    influence: np.ndarray  # [units, models, replicates], as in UserLuck
    users: np.ndarray  # [models, replicates]
    fits: np.ndarray  # [fits, replicates]: replicates with one seed and one split are one fit
    alike: np.ndarray  # [replicates, replicates], as in Grid
    same_split: np.ndarray  # [replicates, replicates]
    unequal: np.ndarray  # [models, rivals]: one read validation items that the other did not
    seeded: np.ndarray  # [models]: a single fit of these says nothing of their next one
    has_tuned_file: np.ndarray  # [models]
    searched: np.ndarray  # [models]
    folds: int  # of a cross-validation, or else 1

    def with_overlap(self, between: np.ndarray) -> np.ndarray:
        """Folds share most of their training rows, so their scatter understates their luck.

        This is Nadeau and Bengio's correction for that.
        """
        return between if self.folds == 1 else between * (1 + self.folds / (self.folds - 1))


def read_evidence(grid: Grid, conditions: Iterable[int]) -> Iterator[tuple[int, Evidence]]:
    """One protocol at a time, since the users of all would not fit in memory."""
    metrics: dict[int, list[str]] = defaultdict(list)
    for condition in sorted(set(conditions)):
        metrics[grid.protocol_of(condition)].append(grid.metric_of(condition))
    same_split = grid.agree_on(SPLIT_KEYS)
    for protocol, names in metrics.items():
        used = np.flatnonzero((grid.row_at[protocol] >= 0).any(axis=0))
        among = np.ix_(used, used)
        rows = grid.row_at[protocol][:, used]
        runs = [grid.rows[row].run if row >= 0 else None for row in rows.ravel()]
        first = (grid.same_fit[protocol][among] | np.eye(len(used), dtype=bool)).argmax(axis=1)
        fits = np.unique(first)[:, None] == first
        seeded = grid.in_any_run(protocol, lambda row: row.seeded)
        has_tuned_file = grid.in_any_run(protocol, lambda row: row.has_tuned_file)
        searched = grid.in_any_run(protocol, lambda row: row.record.fit.search)
        folds = len({grid.replicates[at][_FOLD] for at in used})
        for metric, luck in read_users(runs, {n: grid.traits_of(n) for n in names}).items():
            condition = grid.condition(protocol, metric)
            evidence = Evidence(
                scores=grid.scores[condition][:, used],
                sign=grid.signs[condition],
                influence=luck.influence.reshape(len(luck.influence), *rows.shape),
                users=luck.users.reshape(rows.shape),
                fits=fits,
                alike=grid.alike[among],
                same_split=same_split[among],
                unequal=np.outer(grid.history[protocol], grid.history[protocol]) < 0,
                seeded=seeded,
                has_tuned_file=has_tuned_file,
                searched=searched,
                folds=folds,
            )
            yield condition, evidence


def shares(kept: np.ndarray) -> np.ndarray:
    """The weights of a mean over the kept entries of the last axis."""
    return np.asarray(kept / np.maximum(kept.sum(axis=-1, keepdims=True), 1))
