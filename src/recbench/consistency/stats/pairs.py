"""Compare every two conditions that differ in one axis alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recbench.axes import METRIC
from recbench.consistency.grid import Grid
from recbench.consistency.names import PAIR_COLUMNS
from recbench.consistency.stats.agreement import agreement

SIDES = ["condition_a", "condition_b"]
_CELLS = 1_000_000  # scores compared at a time


def compare_conditions(grid: Grid) -> pd.DataFrame:
    """The rows of pairs.csv, each with its two conditions, and also those of too few models."""
    frames = [_compare_axis(grid, axis) for axis in [*grid.varying, METRIC]]
    return pd.concat(frames, ignore_index=True)


def pairs_table(pairs: pd.DataFrame) -> pd.DataFrame:
    """The table of pairs.csv."""
    return pairs[pairs["models"] >= 2].drop(columns=SIDES).reset_index(drop=True)


def average(frame: pd.DataFrame, by: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """Average within each data set, and then over the data sets, so that each counts once."""
    within = frame.groupby(list(dict.fromkeys([*by, "data"])), sort=False)[list(columns)].mean()
    return within.groupby(list(by), sort=False).mean().reset_index()


def _compare_axis(grid: Grid, axis: str) -> pd.DataFrame:
    a, b = grid.neighbours(axis)
    blocks = 1 + len(a) * len(grid.models) * len(grid.replicates) // _CELLS
    measured = []
    for one, other in zip(np.array_split(a, blocks), np.array_split(b, blocks), strict=True):
        x, y = grid.shared_means(one, other)
        measured.append(agreement(x * grid.signs[one, None], y * grid.signs[other, None]))
    blank = np.full(len(a), "", dtype=object)
    held = list(dict.fromkeys(["data", METRIC, *grid.axes]))
    texts = {name: blank if name == axis else grid.labels_at(name)[a] for name in held}
    texts |= {"axis": blank + axis, "a": grid.labels_at(axis)[a], "b": grid.labels_at(axis)[b]}
    frame = pd.DataFrame(texts, dtype=object).assign(
        **{name: np.concatenate([block[name] for block in measured]) for name in measured[0]},
        **dict(zip(SIDES, (a, b), strict=True)),
    )
    return frame[list(dict.fromkeys([*PAIR_COLUMNS, *held, *SIDES]))]
