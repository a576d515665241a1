"""The paired bootstrap over users: one set of resamples serves every run of a protocol."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.runs.stored import StoredRun

RESAMPLES = 2000
MIN_USERS = 10  # resamples of fewer say nothing about other users
MAX_UNITS = 2000  # more users are dealt into this many groups, and the groups are resampled


@dataclass(frozen=True)
class Resampled:
    covariance: np.ndarray  # [runs, runs], of the runs' means over the resamples
    users: np.ndarray  # [runs], 0 for a run with no per-user values


def resample(runs: Sequence[StoredRun | None], metrics: Sequence[str]) -> dict[str, Resampled]:
    """Resample users, each with their values in all of the runs at once."""
    columns = {"user", *("auc" if metric == "gauc" else metric for metric in metrics)}
    columns |= {"held_out"} if "gauc" in metrics else set()
    tables = {
        index: table
        for index, run in enumerate(runs)
        if run and (table := run.users(sorted(columns))) is not None and table.num_rows
    }
    unit_of, units = _units(tables)
    found = {}
    for metric in metrics:
        totals, weights = np.zeros((2, units, len(runs)))
        users = np.zeros(len(runs), dtype=int)
        for index, table in tables.items():
            value, weight = _values(table, metric)
            if (count := np.count_nonzero(weight)) >= MIN_USERS:
                totals[:, index] = np.bincount(unit_of[index], value * weight, units)
                weights[:, index] = np.bincount(unit_of[index], weight, units)
                users[index] = count
        found[metric] = Resampled(_covariance(totals, weights), users)
    return found


def _units(tables: dict[int, pa.Table]) -> tuple[dict[int, np.ndarray], int]:
    """Match users by id, since another replicate may evaluate others, or in another order."""
    if not tables:
        return {}, 0
    ids = [table["user"].cast(pa.large_string()) for table in tables.values()]
    everyone = pa.chunked_array([chunk for column in ids for chunk in column.chunks])
    known = everyone.unique().sort()
    position = pc.index_in(everyone, known).to_numpy()
    parts = np.split(position % MAX_UNITS, np.cumsum([len(column) for column in ids])[:-1])
    return dict(zip(tables, parts, strict=True)), min(len(known), MAX_UNITS)


def _values(table: pa.Table, metric: str) -> tuple[np.ndarray, np.ndarray]:
    """Each user's value, and their weight in the run's mean."""
    needed = ["auc", "held_out"] if metric == "gauc" else [metric]
    if not set(needed) <= set(table.column_names):
        return np.zeros(len(table)), np.zeros(len(table))
    value = table[needed[0]].cast(pa.float64()).to_numpy()
    weight = pc.list_value_length(table["held_out"]).to_numpy() if metric == "gauc" else 1.0
    return np.nan_to_num(value), np.where(np.isnan(value), 0.0, weight)


def _covariance(totals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`totals` and `weights` are [units, runs]."""
    if not weights.any():
        return np.zeros((totals.shape[1],) * 2)
    with np.errstate(invalid="ignore"):
        # Centred first, so that single precision loses nothing.
        centred = np.nan_to_num(totals - weights * totals.sum(axis=0) / weights.sum(axis=0))
        sums = _draw(len(totals)) @ np.hstack([centred, weights], dtype=np.float32)
        errors = np.nan_to_num(np.divide(*np.hsplit(sums.astype(float), 2)))
    return np.asarray(errors.T @ errors / RESAMPLES)


@lru_cache(maxsize=4)
def _draw(units: int) -> np.ndarray:
    """[resamples, units]: how often each was drawn. Seeded, so a report can be made again."""
    drawn = np.random.default_rng(0).integers(units, size=(RESAMPLES, units))
    return np.array([np.bincount(row, minlength=units) for row in drawn], dtype=np.float32)
