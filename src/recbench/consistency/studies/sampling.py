"""Sampled against full ranking: how well it orders the models, and how far off its scores are."""

import re
from typing import Any

import numpy as np
import pandas as pd

from recbench.axes import split_label
from recbench.consistency.grid import Grid, mean_where
from recbench.consistency.stats.effects import axis_effects
from recbench.consistency.stats.pairs import SIDES, average

_DISTRIBUTIONS = {"uni": "uniform", "pop": "popularity"}
_MEASURES = ["error", "drawn_share"]


def sampling_settings(grid: Grid) -> dict[str, dict[str, Any]]:
    """What each sampling label stands for: as a run recorded it, or else as the label says."""
    recorded = {row.labels.get("sampling"): row.record.protocol.sampling for row in grid.rows}
    settings = {}
    for label in grid.labels("sampling"):
        name, changed = split_label(label)
        values: dict[str, Any] = {"per": "item", "correction": "none"}
        if match := re.fullmatch(r"(uni|pop)(\d{1,9})", name):
            values |= {"distribution": _DISTRIBUTIONS[match[1]], "negatives": match[2]}
        elif name == "full":
            values["distribution"] = "full"
        values |= changed | (recorded[label].plain() if label in recorded else {})
        if values.get("distribution") == "full" or str(values.get("negatives")).isdecimal():
            settings[label] = {"distribution": "", **values}
    return settings


def sampled_against_full(grid: Grid, leading: pd.DataFrame) -> pd.DataFrame:
    """A row per data set and scheme. `error` is |sampled - full| / full, averaged over models."""
    settings = sampling_settings(grid)
    full = [label for label, values in settings.items() if values["distribution"] == "full"]
    sampled = [label for label in settings if label not in full]
    pairs = leading[
        (leading["axis"] == "sampling") & leading["a"].isin(full) & leading["b"].isin(sampled)
    ]
    exact, estimate = grid.shared_means(*pairs[SIDES].to_numpy().T)
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.abs((estimate - exact) / exact)
    drawn = [grid.mean_count(grid.protocol_of(c), "drawn_share") for c in pairs[SIDES[1]]]
    pairs = pairs.assign(error=mean_where(errors, np.isfinite(errors)), drawn_share=drawn)
    found = axis_effects(grid, pairs, ["data", "b"])
    found[_MEASURES] = average(pairs, ["data", "b"], _MEASURES)[_MEASURES]
    found = found.rename(columns={"b": "sampling"})
    keys = ["distribution", "per", "correction", "negatives"]
    for key in keys:
        found[key] = [settings[label][key] for label in found["sampling"]]
    found["negatives"] = found["negatives"].astype(int)
    rising = [True, False, True, True, True]
    order = found.sort_values(["data", *keys], key=_plain_first, ascending=rising)
    return order.reset_index(drop=True)


def _plain_first(column: pd.Series) -> pd.Series:
    return column.map({"none": 0, "rank": 1, "mle": 2}) if column.name == "correction" else column
