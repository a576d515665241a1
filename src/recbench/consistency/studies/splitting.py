"""The two halves of a split, its order and its cut, and what each split evaluates."""

import numpy as np
import pandas as pd

from recbench.axes import PARTS_AXES
from recbench.consistency.grid import Grid
from recbench.consistency.stats.effects import axis_effects
from recbench.data.splitters import built_in_splits
from recbench.metric import family

ORDER, CUT, TIMELINE = "random or temporal order", "ratio or leave-one-out cut", "one timeline"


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
    keys = list(PARTS_AXES)
    rows = [
        [row.labels.get(axis, "") for axis in keys]
        + [row.record.counts.get(name) for name in counts]
        + [row.metrics.get(metric, np.nan) for metric in early]
        for row in grid.rows
        if row.ok
    ]
    frame = pd.DataFrame(rows, columns=keys + counts + early).astype(dict.fromkeys(counts, float))
    return frame.groupby(keys, sort=False).mean().dropna(axis=1, how="all").reset_index()


def order_and_cut(label: str) -> tuple[str, str] | None:
    """The order and the cut of a built-in split that has just these two."""
    kind = built_in_splits().get(label.partition("[")[0])
    return (kind.order, kind.holds_out) if kind and kind.holds_out else None


def _change(a: str, b: str) -> str | None:
    one, other = order_and_cut(a), order_and_cut(b)
    if not one or not other or a.partition("[")[2] != b.partition("[")[2]:
        return None
    if one[0] == other[0]:
        return CUT
    changes = {("random", "time"): ORDER, ("time", "timeline"): TIMELINE}
    return (
        changes.get((min(one[0], other[0]), max(one[0], other[0]))) if one[1] == other[1] else None
    )
