"""The luck of which users were seen: how the runs' means would vary with other users."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.runs.result import MetricRecord
from recbench.runs.stored import StoredRun

MIN_USERS = 10  # fewer say nothing about other users
MAX_UNITS = 2000  # more users are dealt into this many groups, which bounds the memory


@dataclass(frozen=True)
class UserLuck:
    """`influence.T @ influence` is the covariance of the runs' means over samples of users.

    That is the limit of a paired bootstrap over users, with no resamples to draw.
    """

    influence: np.ndarray  # [units, runs]: how far each user, or group of users, moves each mean
    users: np.ndarray  # [runs], 0 for a run with no per-user values


def read_users(
    runs: Sequence[StoredRun | None], metrics: Mapping[str, MetricRecord]
) -> dict[str, UserLuck]:
    """Read each run's users once, for all of these metrics."""
    needed = {name: _columns(name, traits) for name, traits in metrics.items()}
    columns = {"user"}.union(*needed.values())
    tables = {
        index: table
        for index, run in enumerate(runs)
        if run and (table := run.users(sorted(columns))) is not None and table.num_rows
    }
    unit_of, units = _units(tables)
    influence = np.zeros((len(metrics), len(runs), units))
    users = np.zeros((len(metrics), len(runs)), dtype=int)
    for index, table in tables.items():
        present = set(table.column_names)
        for at, metric in enumerate(metrics):
            if not set(needed[metric]) <= present:
                continue
            value, weight = _values(table, *needed[metric])
            if (count := int(np.count_nonzero(weight))) >= MIN_USERS:
                totals = np.bincount(unit_of[index], value * weight, units)
                weights = np.bincount(unit_of[index], weight, units)
                moves = (totals - weights * totals.sum() / weights.sum()) / weights.sum()
                influence[at, index] = moves * np.sqrt(1 + 1 / (min(count, units) - 1))
                users[at, index] = count
    return {metric: UserLuck(influence[at].T, users[at]) for at, metric in enumerate(metrics)}


def _units(tables: dict[int, pa.Table]) -> tuple[dict[int, np.ndarray], int]:
    """Match users by id, since another replicate may evaluate others, or in another order."""
    if not tables:
        return {}, 0
    ids = [table["user"].cast(pa.large_string()) for table in tables.values()]
    everyone = pa.chunked_array([chunk for column in ids for chunk in column.chunks])
    known = everyone.unique().sort()
    position = pc.index_in(everyone, known).to_numpy().astype(np.intp)
    parts = np.split(position % MAX_UNITS, np.cumsum([len(column) for column in ids])[:-1])
    return dict(zip(tables, parts, strict=True)), min(len(known), MAX_UNITS)


def _columns(metric: str, traits: MetricRecord) -> list[str]:
    """That of its values, and any whose lengths weigh them."""
    name, at, cutoff = metric.partition("@")
    return [(traits.column or name) + at + cutoff, *(["held_out"] if traits.weighted else [])]


def _values(
    table: pa.Table, column: str, weighing: str | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each user's value, and their weight in the run's mean."""
    value = np.asarray(table[column].to_numpy(), dtype=float)
    weight = pc.list_value_length(table[weighing]).to_numpy() if weighing else 1.0
    missing = np.isnan(value)
    return np.where(missing, 0.0, value), np.where(missing, 0.0, weight)
