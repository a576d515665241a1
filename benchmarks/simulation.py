"""Synthetic runs with a known truth. Many trials share one set of runs, each as a metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from recbench.consistency.grid import Grid, build_grid
from recbench.consistency.load.rows import Row, gather
from recbench.runs.result import FORMAT, MetricRecord, ProtocolRecord, Result
from recbench.runs.stored import StoredRun

_RECORD = Result(format=FORMAT, model="", seed=0, protocol=ProtocolRecord())
_TRAITS = {"ndcg": MetricRecord(title="NDCG", higher_is_better=True, accuracy=True)}
_ITEMS, _KINDS, _ROWS = 100, 5, 10  # of the cross-validation's data, with so many rows for a user


@dataclass(frozen=True)
class Case:
    """A run's score is its true mean, plus the luck of its fit, plus the mean luck of its users."""

    test: str
    name: str
    means: Sequence[Sequence[float]]  # [protocols, models]
    null: bool = True  # an alarm is false
    fit: float | np.ndarray = 0.0032  # the deviation of a fit's shift, by protocol and model
    same_fits: float = 0.0  # how far the protocols' luck is correlated
    users: int = 0  # with none, the runs are scores alone
    user_by_model: float = 0.04  # the deviation of the part that all seeds share
    user_noise: float | np.ndarray = 0.114  # and of the part that each seed draws anew, by model
    tuning: float = 0.0  # what a search loses on average. The losses are exponential
    between_sets: float = 0.0  # the deviation of a model's log score from one protocol to the next
    replicates: int = 0  # where the case is about so many
    folds: bool = False  # the replicates are the folds of a real cross-validation
    hidden: str = ""  # the luck that the test is not shown: that of the "tuning" or of the "users"


@dataclass(frozen=True)
class InMemory(StoredRun):
    table: pa.Table = field(repr=False)

    def users(self, columns: Sequence[str] | None = None) -> pa.Table:
        return self.table


def simulate(case: Case, replicates: int, trials: int, generator: np.random.Generator) -> Grid:
    ids = pa.array([f"u{user:06}" for user in range(case.users)])
    metrics = [f"ndcg@{trial + 1}" for trial in range(trials)]
    rows = []
    draws = (_cross_validate if case.folds else _draw)(case, replicates, trials, generator)
    for number, values in enumerate(draws):
        replicate = ("0", "0", "0", str(number)) if case.folds else (str(number), "0", "0", "")
        for protocol, model in np.ndindex(values.shape[:2]):
            own, run = values[protocol, model], None
            if case.users and case.hidden != "users":
                table = pa.table({"user": ids, **dict(zip(metrics, own, strict=True))})
                run = InMemory("a simulation", _RECORD, lambda _: None, table)
            named = dict(zip(metrics, own.mean(axis=1, dtype=float).tolist(), strict=True))
            labels = {"split": f"s{protocol:02}"}
            rows.append(Row("", labels, f"m{model:02}", replicate, True, named, _TRAITS, run))
    return build_grid(gather(rows))


def _draw(
    case: Case, replicates: int, trials: int, generator: np.random.Generator
) -> Iterator[np.ndarray]:
    """[protocols, models, trials, users] for each replicate. Scores alone count as one user's."""
    means = np.array(case.means)

    def luck(*shape: int) -> np.ndarray:
        drawn = generator.standard_normal((*means.shape, *shape), dtype=np.float32)
        drawn[1:] = case.same_fits * drawn[:1] + (1 - case.same_fits**2) ** 0.5 * drawn[1:]
        return drawn

    fit = np.broadcast_to(case.fit, means.shape)
    scores = means[..., None, None] + fit[..., None, None] * luck(replicates, trials)
    if case.tuning:
        searches = 1 if case.hidden == "tuning" else replicates
        scores -= generator.exponential(case.tuning, (*means.shape, searches, trials))
    if case.between_sets:
        scores *= np.exp(case.between_sets * luck(1, trials))
    lasting = case.user_by_model * luck(trials, case.users)
    noise = np.broadcast_to(np.float32(case.user_noise), means.shape)[..., None, None]
    for seed in range(replicates):
        values = lasting + noise * luck(trials, case.users)
        own = scores[:, :, seed, :, None]
        yield np.add(values, own, out=values) if case.users else own


def _cross_validate(
    case: Case, folds: int, trials: int, generator: np.random.Generator
) -> Iterator[np.ndarray]:
    """Two real models: popularity among all users, and among the users of one's own kind.

    Each trial draws a new data set from the same tastes, and the folds share their training rows.
    """
    tastes = np.random.default_rng(0).lognormal(0, 0.5, (_KINDS, _ITEMS)) / np.arange(5, _ITEMS + 5)
    kinds = np.arange(case.users) % _KINDS
    items = np.empty((trials, case.users, _ROWS), dtype=int)
    for kind, taste in enumerate(tastes / tastes.sum(axis=1, keepdims=True)):
        items[:, kinds == kind] = generator.choice(_ITEMS, items[:, kinds == kind].shape, p=taste)
    trial, kind_of = np.arange(trials)[:, None, None], kinds[:, None]
    for fold in range(folds):
        tested = np.arange(_ROWS) % folds == fold
        counts = np.zeros((trials, _KINDS, _ITEMS))
        np.add.at(counts, (trial, kind_of, items[..., ~tested]), 1)
        overall = np.broadcast_to(counts.sum(axis=1, keepdims=True), counts.shape)
        ranks = (-np.stack([overall, counts])).argsort(kind="stable").argsort()
        ranks = ranks[:, trial, kind_of, items[..., tested]]
        yield ((ranks < 10) / np.log2(ranks + 2)).mean(axis=-1)[None]
