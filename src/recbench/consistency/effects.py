"""How far each axis moves the ranking, and whether it changes the order beyond noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from recbench.consistency.evidence import BASES, SINGLE_FITS
from recbench.consistency.grid import Grid
from recbench.consistency.leaderboards import axes_among
from recbench.consistency.names import ALPHA, METRIC, OVERLAPS
from recbench.consistency.noise import noise_floor, replicate_src
from recbench.consistency.order import compare_orders
from recbench.consistency.pairs import SIDES, average
from recbench.consistency.standings import Standings

MEASURES = ("src", *OVERLAPS, "floor", "across")
BEYOND, THESE_FITS, WITHIN = "beyond noise", "these fits only", "may be noise"
SAME, UNTESTED, UNMEASURED = "same ranking", "untested", "not measured"
SAME_FITS = ("sampling", METRIC)  # these axes only judge a fit, and do not change it
_MOST_SWAPS = 10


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


def with_order_tests(pairs: pd.DataFrame, standings: dict[int, Standings]) -> pd.DataFrame:
    """Add each pair's `p`, `basis` and `swaps`.

    An axis is one family under Bonferroni's correction, so that every table that shows a part of
    it agrees with the axis' own verdict.
    """
    tests = [
        compare_orders(standings[a], standings[b], axis in SAME_FITS)
        for axis, a, b in pairs[["axis", *SIDES]].to_numpy()
    ]
    p = pd.Series([test.p for test in tests], pairs.index, float)
    return pairs.assign(
        p=(p * p.groupby(pairs["axis"]).transform("count")).clip(upper=1),
        basis=[test.basis for test in tests],
        swaps=pd.Series([test.swaps for test in tests], pairs.index, object),
    )


def axis_effects(grid: Grid, pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A row per group of tested pairs: its mean measures, and whether the order changes."""
    rows = []
    groups = pairs.groupby(list(by), sort=False)
    means = average(pairs, by, MEASURES).set_index(list(by), drop=False)
    for key, group in groups:
        row = means.loc[key if len(by) > 1 else key[0]].to_dict()
        changed = changed_pairs(group)
        basis = max((changed if len(changed) else group)["basis"], key=BASES.index)
        swapped = dict.fromkeys(
            " / ".join(grid.models[model] for model in sorted((swap.model, swap.rival)))
            for swaps in changed["swaps"]
            for swap in swaps
        )
        p = (changed if len(changed) else group)["p"].min()
        rows.append(
            row
            | {
                "p": p,
                "verdict": _verdict(row["src"], row["floor"], p, basis),
                "pairs": len(group),
                "new_winner": int((group["or@1"] == 0).sum()),
                "models": group["models"].mean(),
                "basis": basis,
                "changed": len(changed),
                "swapped": "; ".join(list(swapped)[:_MOST_SWAPS]),
            }
        )
    counts = ["pairs", "new_winner", "models", "basis", "changed", "swapped"]
    return pd.DataFrame(rows, columns=[*by, *MEASURES, "p", "verdict", *counts])


def changed_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """Those whose order differs significantly, the clearest first.

    Single fits say nothing about the models, so they count only where there is nothing better.
    """
    changed = pairs[(pairs["p"] < ALPHA) & (pairs["src"] != 1)].sort_values("p", kind="stable")
    replicated = changed[changed["basis"] != SINGLE_FITS]
    return replicated if len(replicated) else changed


def clearest_swaps(grid: Grid, pairs: pd.DataFrame) -> pd.DataFrame:
    """For each axis and data set, the pairs of models that changed places most clearly."""
    rows = []
    for (axis, data), group in pairs.groupby(["axis", "data"], sort=False):
        cases = [(swap, pair) for pair in changed_pairs(group).itertuples() for swap in pair.swaps]
        clearest: dict[frozenset[int], Any] = {}
        for swap, pair in sorted(cases, key=lambda case: -case[0].strength):
            clearest.setdefault(frozenset((swap.model, swap.rival)), (swap, pair))
        others = [
            other for other in axes_among(grid, group[SIDES[0]].tolist()) if other in grid.axes
        ]
        others = [other for other in others if other != axis]
        for swap, pair in list(clearest.values())[:_MOST_SWAPS]:
            held = " ".join(f"{name}={grid.labels_at(name)[pair.condition_a]}" for name in others)
            names = grid.models[swap.model], grid.models[swap.rival]
            rows.append([axis, data, *names, pair.a, pair.b, held, pair.basis])
    columns = ["axis", "data", "model", "rival", "ahead", "behind", "held", "basis"]
    return pd.DataFrame(rows, columns=columns)


def _verdict(src: float, floor: float, p: float, basis: str) -> str:
    if np.isnan(p) and np.isnan(floor):
        return UNMEASURED
    if src == 1:
        return SAME
    if np.isnan(p):
        return UNTESTED
    if p >= ALPHA:
        return WITHIN
    return THESE_FITS if basis == SINGLE_FITS else BEYOND
