"""How far each axis moves the ranking, and whether it changes the order beyond noise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import harmonic_mean
from typing import Any

import numpy as np
import pandas as pd

from recbench.axes import AXES, METRIC, axis_of
from recbench.consistency.grid import Grid
from recbench.consistency.names import ALPHA, OVERLAPS, ordered_labels
from recbench.consistency.stats.changes import gaps_change, src_interval
from recbench.consistency.stats.evidence import BASES, SCORES_ALONE
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.noise import noise_floor, replicate_src
from recbench.consistency.stats.order import compare_orders
from recbench.consistency.stats.pairs import SIDES, average
from recbench.consistency.stats.significance import holm
from recbench.consistency.stats.standings import Standings

MEASURES = ("src", "src_low", "src_high", *OVERLAPS, "floor", "across")
BEYOND, BEYOND_SEEDS, WITHIN = "beyond noise", "beyond seed noise", "may be noise"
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


def usual_label(axis: str, labels: Sequence[str], lead: str) -> str:
    """The one that the others are tested against: the default, or else the first."""
    usual = lead if axis == METRIC else AXES[axis].default if axis in AXES else None
    return usual if usual is not None and usual in labels else ordered_labels(labels)[0]


def with_order_tests(
    pairs: pd.DataFrame, lead: str, standings: dict[int, Standings], gaps: dict[int, Gaps]
) -> pd.DataFrame:
    """Add each pair's tests. A label is tested against the usual one alone.

    One axis on one data set is a family under Holm's correction, so a data set has the power that
    it would have in a report of its own.
    """
    asked = _against_usual(pairs, lead)
    found = []
    for (axis, a, b), is_asked in zip(pairs[["axis", *SIDES]].to_numpy(), asked, strict=True):
        one, other = standings[a], standings[b]
        row: dict[str, Any] = {"basis": max(one.basis, other.basis, key=BASES.index), "swaps": ()}
        if is_asked:
            test = compare_orders(one, other, not axis_of(axis).changes_fit)
            row |= {"p": test.p, "swaps": test.swaps}
        if is_asked and axis != "data":  # those pairs are many, and their gaps are bound to differ
            row["gaps_p"] = gaps_change(one, other)
            row["src_low"], row["src_high"] = src_interval(one, other, test.p < ALPHA)
        found.append(row | {"opposed": _opposed(gaps[a], gaps[b])})
    numbers = dict.fromkeys(["p", "gaps_p", "src_low", "src_high"], float)
    tests = pd.DataFrame(found, pairs.index, [*numbers, "basis", "swaps", "opposed"]).astype(
        numbers
    )
    for name in ("p", "gaps_p"):
        families = tests[name].groupby([pairs["axis"], pairs["data"]])
        tests[name] = families.transform(lambda p: holm(p.to_numpy())[0])
    tests["src_high"] = tests["src_high"].mask(tests["src_low"].notna() & ~(tests["p"] < ALPHA), 1)
    return pd.concat([pairs, tests], axis=1)


def _against_usual(pairs: pd.DataFrame, lead: str) -> np.ndarray:
    """No data set is the usual one, so every two of them are tested."""
    neighbours: dict[tuple[str, int], list[str]] = defaultdict(list)
    rows = pairs[["axis", "a", "b", *SIDES]].to_numpy()
    for axis, a, b, one, other in rows:
        neighbours[axis, one] += [a, b]
        neighbours[axis, other] += [a, b]
    usual = {key: usual_label(key[0], labels, lead) for key, labels in neighbours.items()}
    return np.array([axis == "data" or usual[axis, one] in (a, b) for axis, a, b, one, _ in rows])


def _opposed(a: Gaps, b: Gaps) -> tuple[int, int] | None:
    """The clearest pair in which one model wins on the first side, and the other on the second."""
    p = np.where((a.side > 0) & (b.side < 0), np.maximum(a.p, b.p), 1)
    model, rival = np.unravel_index(p.argmin(), p.shape)
    return (int(model), int(rival)) if p.min() < 1 else None


def axis_effects(grid: Grid, pairs: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """A row per group of pairs: its mean measures, and whether the order and the gaps change."""
    rows = []
    groups = pairs.groupby(list(by), sort=False)
    means = average(pairs, by, MEASURES).set_index(list(by), drop=False)
    for key, group in groups:
        row = means.loc[key if len(by) > 1 else key[0]].to_dict()
        if group["src_low"].isna().any():  # it would be the interval of another mean
            row["src_low"] = row["src_high"] = np.nan
        # A change on some data set is picked from among them all.
        among = max(group.loc[group["p"].notna(), "data"].nunique(), 1)
        group = group.assign(**(group[["p", "gaps_p"]] * among).clip(upper=1))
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
                "gaps_p": group["gaps_p"].min(),
                "pairs": len(group),
                "new_winner": int((group["or@1"] == 0).sum()),
                "models": group["models"].mean(),
                "basis": basis,
                "changed": len(changed),
                "swapped": "; ".join(list(swapped)[:_MOST_SWAPS]),
            }
        )
    counts = ["pairs", "new_winner", "models", "basis", "changed", "swapped"]
    return pd.DataFrame(rows, columns=[*by, *MEASURES, "p", "verdict", "gaps_p", *counts])


def changed_pairs(pairs: pd.DataFrame) -> pd.DataFrame:
    """Those whose order differs significantly, the clearest first."""
    return pairs[(pairs["p"] < ALPHA) & (pairs["src"] != 1)].sort_values("p", kind="stable")


def clearest_swaps(grid: Grid, pairs: pd.DataFrame) -> pd.DataFrame:
    """For each axis and data set, the pairs of models that changed places most clearly."""
    rows = []
    for (axis, data), group in pairs.groupby(["axis", "data"], sort=False):
        cases = [(swap, pair) for pair in changed_pairs(group).itertuples() for swap in pair.swaps]
        clearest: dict[frozenset[int], Any] = {}
        for swap, pair in sorted(cases, key=lambda case: -case[0].strength):
            clearest.setdefault(frozenset((swap.model, swap.rival)), (swap, pair))
        for swap, pair in list(clearest.values())[:_MOST_SWAPS]:
            names = grid.models[swap.model], grid.models[swap.rival]
            rows.append([axis, data, *names, pair.condition_a, pair.condition_b, pair.basis])
    return pd.DataFrame(
        rows, columns=["axis", "data", "model", "rival", "ahead", "behind", "basis"]
    )


def _verdict(src: float, floor: float, p: float, basis: str) -> str:
    if np.isnan(p) and np.isnan(floor):
        return UNMEASURED
    if src == 1:
        return SAME
    if np.isnan(p):
        return UNTESTED
    if p >= ALPHA:
        return WITHIN
    return BEYOND_SEEDS if basis == SCORES_ALONE else BEYOND
