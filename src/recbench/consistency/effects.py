"""How far each axis moves the ranking, beside the noise floor."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recbench.consistency.grid import Grid
from recbench.consistency.names import ALPHA, METRIC, OVERLAPS
from recbench.consistency.noise import noise_floor, repeats_p, replicate_src
from recbench.consistency.pairs import SIDES, average

MEASURES = ("src", *OVERLAPS, "floor", "across")
BEYOND, WITHIN, SAME = "beyond noise", "may be noise", "same ranking"
UNTESTED, UNMEASURED = "untested", "not measured"
_VISIBLE = 0.01  # a repeatable change can still be too small to show beside the floor


def leading_pairs(
    grid: Grid, pairs: pd.DataFrame, lead: str, compared: Sequence[str]
) -> pd.DataFrame:
    """The pairs on the leading metric, and those among `compared` metrics, with their noise."""
    among = (pairs["axis"] == METRIC) & pairs["a"].isin(compared) & pairs["b"].isin(compared)
    kept = pairs[((pairs[METRIC] == lead) | among) & (pairs["models"] >= 2)]
    a, b = kept[SIDES].to_numpy().T
    across = replicate_src(grid, a, b)
    # The two stand side by side, so they are averaged over the same pairs.
    floor = np.where(np.isnan(across), np.nan, noise_floor(grid, a, b))
    return kept.assign(floor=floor, across=across)


def axis_effects(grid: Grid, pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A row per group of leading pairs: its mean measures, and whether it is beyond noise."""
    rows = []
    groups = pairs.groupby(list(by), sort=False)
    means = average(pairs, by, MEASURES).set_index(list(by), drop=False)
    for key, group in groups:
        row = means.loc[key if len(by) > 1 else key[0]].to_dict()
        p = repeats_p(grid, *group[SIDES].to_numpy().T)
        rows.append(
            row
            | {
                "p": p,
                "verdict": _verdict(row["src"], row["floor"], row["across"], p),
                "pairs": len(group),
                "new_winner": int((group["or@1"] == 0).sum()),
                "models": group["models"].mean(),
            }
        )
    counts = ["pairs", "new_winner", "models"]
    return pd.DataFrame(rows, columns=[*by, *MEASURES, "p", "verdict", *counts])


def _verdict(src: float, floor: float, across: float, p: float) -> str:
    if np.isnan(floor):
        return UNMEASURED
    if src == 1:
        return SAME
    if np.isnan(p):
        return UNTESTED
    return BEYOND if p < ALPHA and floor - across >= _VISIBLE else WITHIN
