"""The two halves of a split, its order and its cut, and what each split evaluates."""

import re

import numpy as np
import pandas as pd

from recbench.consistency.effects import axis_effects
from recbench.consistency.grid import Grid
from recbench.consistency.names import family

ORDER, CUT, TIMELINE = "random or temporal order", "ratio or leave-one-out cut", "one timeline"
_SPLIT = re.compile(r"(ro|to|gt)_(rs|ls)")


def order_against_cut(grid: Grid, leading: pd.DataFrame) -> pd.DataFrame:
    """For each data set, the effect of changing one half of the split and keeping the other."""
    pairs = leading[leading["axis"] == "split"]
    changes = [_change(a, b) for a, b in zip(pairs["a"], pairs["b"], strict=True)]
    pairs = pairs.assign(change=changes).dropna(subset="change")
    return axis_effects(grid, pairs, ["data", "change"]).sort_values(["data", "src"], kind="stable")


def split_traits(grid: Grid) -> pd.DataFrame:
    """A row per data set, filter and split: who was evaluated, and what was listed too early."""
    early = [metric for metric in grid.metrics if family(metric) in ("invalid", "unreleased")]
    counts = ["test_users", "users_without_train", "tied_cut_share"]
    keys = ["data", "filter", "split"]
    rows = [
        [row.labels.get(axis, "") for axis in keys]
        + [row.recorded("counts", name) for name in counts]
        + [row.metrics.get(metric, np.nan) for metric in early]
        for row in grid.rows
        if row.ok
    ]
    frame = pd.DataFrame(rows, columns=keys + counts + early).astype(dict.fromkeys(counts, float))
    return frame.groupby(keys, sort=False).mean().dropna(axis=1, how="all").reset_index()


def _change(a: str, b: str) -> str | None:
    one, other = _SPLIT.match(a), _SPLIT.match(b)
    if not one or not other or a[5:] != b[5:]:
        return None
    if one[1] == other[1]:
        return CUT
    if one[2] != other[2]:
        return None
    orders = {one[1], other[1]}
    return ORDER if orders == {"ro", "to"} else TIMELINE if orders == {"to", "gt"} else None
