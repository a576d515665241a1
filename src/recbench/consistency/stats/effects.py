"""How far each axis moves the ranking, and whether it changes the order beyond noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import harmonic_mean
from typing import Any

import numpy as np
import pandas as pd

from recbench.axes import METRIC, axis_of
from recbench.consistency.grid import Grid
from recbench.consistency.names import ALPHA, OVERLAPS
from recbench.consistency.stats.evidence import BASES, SINGLE_FITS
from recbench.consistency.stats.leaderboards import axes_among
from recbench.consistency.stats.noise import noise_floor, replicate_src
from recbench.consistency.stats.order import compare_orders
from recbench.consistency.stats.pairs import SIDES, average
from recbench.consistency.stats.standings import Standings

MEASURES = ("src", *OVERLAPS, "floor", "across")
BEYOND, THESE_FITS, WITHIN = "beyond noise", "these fits only", "may be noise"
SAME, UNTESTED, UNMEASURED = "same ranking", "untested", "not measured"
_CHOICE = ["axis", "data", "a", "b"]
_MOST_SWAPS = 10


@dataclass(frozen=True, eq=False)
class Effects:
    grid: Grid
    pairs: pd.DataFrame  # the leading ones, with their tests
    data_sets: list[str]
    models: int  # how many have a result

    @cached_property
    def compared_models(self) -> float:
        """The n of OR@k's chance level, k / n. Where it varies, that is the mean chance level."""
        counts = self.pairs["models"].tolist() or [self.models]
        return round(harmonic_mean(counts), 9)

    @cached_property
    def by_axis(self) -> pd.DataFrame:
        """A row per axis, from the one that moves the ranking most."""
        return axis_effects(self.grid, self.pairs, ["axis"]).sort_values("src", kind="stable")

    @cached_property
    def by_data(self) -> pd.DataFrame:
        within = self.pairs[self.pairs["data"] != ""]
        return axis_effects(self.grid, within, ["axis", "data"])

    @cached_property
    def within(self) -> dict[str, pd.DataFrame]:
        """`by_axis`, for each data set alone."""
        effects = self.by_data if any(self.data_sets) else self.by_axis.assign(data="")
        return {
            data: effects[effects["data"] == data].sort_values("src", kind="stable")
            for data in self.data_sets
        }

    @cached_property
    def choice_count(self) -> int:
        """How many rows `choices` has."""
        return len(self.pairs[self.pairs["axis"] != METRIC].drop_duplicates(_CHOICE))

    @cached_property
    def choices(self) -> pd.DataFrame:
        """A row per data set and two labels of one axis, the metric apart."""
        return axis_effects(self.grid, self.pairs[self.pairs["axis"] != METRIC], _CHOICE)

    @cached_property
    def swaps(self) -> pd.DataFrame:
        return clearest_swaps(self.grid, self.pairs)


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
        compare_orders(standings[a], standings[b], not axis_of(axis).changes_fit)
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
