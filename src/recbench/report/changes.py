"""Whether a choice changes the order of the models, in words."""

import math
from typing import Any

import pandas as pd

from recbench.axes import METRIC
from recbench.consistency.analysis import Analysis
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.across import FEWEST_SETS
from recbench.consistency.stats.effects import BEYOND, BEYOND_SEEDS, WITHIN
from recbench.phrases import counted
from recbench.report.paper_names import named, where
from recbench.report.section import Finding
from recbench.report.text import decimal, interval
from recbench.report.words import (
    BY_CHANCE,
    MOST_NAMED,
    data_named,
    data_place,
    noun,
    opened,
    sentences,
)

CHANGED = (BEYOND, BEYOND_SEEDS)
_FEWEST_FOR_SRC = 3  # models


def order_findings(analysis: Analysis) -> list[Finding]:
    """One for each axis. The metric is an axis of every report, and has one only if it matters."""
    effects = sorted(analysis.effects.by_axis.itertuples(), key=lambda e: e.verdict not in CHANGED)
    asked = analysis.named_metrics
    if len(analysis.data_sets) >= FEWEST_SETS:  # the claims over the data sets say more
        effects = [effect for effect in effects if effect.axis != "data"]
    return [
        _of_axis(analysis, effect)
        for effect in effects
        if effect.axis != METRIC or asked or effect.verdict in CHANGED
    ]


def axis_noun(analysis: Analysis, axis: str) -> str:
    accuracy = axis == METRIC and analysis.compared != analysis.grid.metrics
    return "accuracy metric" if accuracy else noun(axis)


def outcome_of(effect: Any) -> str:
    """What a change did to the order, as the rest of a sentence about that change."""
    if effect.verdict == BEYOND:
        return "changes the order of the models"
    if effect.verdict == BEYOND_SEEDS:
        return "changes the order of the models by more than seeds do"
    if effect.src == 1:
        return "leaves the observed order as it is"
    doubt = "this may be noise" if effect.verdict == WITHIN else "this was not tested"
    return f"moves the observed order, but {doubt}"


def _of_axis(analysis: Analysis, effect: Any) -> Finding:
    pairs = analysis.effects.pairs[analysis.effects.pairs["axis"] == effect.axis]
    by_data = analysis.effects.by_data[analysis.effects.by_data["axis"] == effect.axis]
    outcome, points = outcome_of(effect), []
    if len(by_data) == 1 and (place := data_place(analysis, by_data["data"].item())):
        outcome += f" ({place})"
    elif len(by_data) > 1:
        points = _by_data(analysis, by_data)
        if effect.verdict in CHANGED and not by_data["verdict"].isin(CHANGED).all():
            outcome += ", on some data sets"
    if effect.verdict not in CHANGED and by_data["verdict"].isin(CHANGED).any():
        outcome = f"changes the order on some data sets, but that {BY_CHANCE}"
    elif effect.verdict not in CHANGED and pairs["opposed"].notna().any():
        outcome = f"reverses some verdicts, but that {BY_CHANCE}"
    measured = ""
    if len(analysis.order) >= _FEWEST_FOR_SRC and not math.isnan(effect.src) and effect.src != 1:
        measured = f"The rank correlation (SRC) is {decimal(effect.src)}"
        measured += " on average" if effect.pairs > 1 else ""
        if effect.src_low < effect.src_high:
            measured += (
                f", and the true value may be {interval(effect.src_low, effect.src_high, decimal)}"
            )
        measured += "."
    gaps = effect.gaps_p < ALPHA and effect.verdict not in CHANGED
    text = sentences(
        _example(analysis, effect, pairs),
        "The gaps between the models change." if gaps else "",
        measured,
    )
    headline = f"The choice of {axis_noun(analysis, effect.axis)} {outcome}."
    return Finding("effects", headline, text, points)


def _by_data(analysis: Analysis, effects: pd.DataFrame) -> list[str]:
    if len(effects) <= MOST_NAMED and effects["verdict"].nunique() > 1:
        return [
            opened(data_place(analysis, effect.data), f"it {outcome_of(effect)}.")
            for effect in effects.itertuples()
        ]
    changed = effects.loc[effects["verdict"].isin(CHANGED), "data"]
    if not 0 < len(changed) < len(effects):
        return []
    often = f"{len(changed)} of {counted(len(effects), 'data set')}"
    return [f"The order changes on {often}: {data_named(analysis, changed, 10)}."]


def _example(analysis: Analysis, effect: Any, pairs: pd.DataFrame) -> str:
    """Name two models that changed places."""
    grid, swaps = analysis.grid, analysis.effects.swaps
    swaps, opposed = swaps[swaps["axis"] == effect.axis], pairs.dropna(subset="opposed")
    if len(opposed):
        pair = opposed.sort_values("p", kind="stable").iloc[0]
        model, rival = (grid.models[at] for at in pair["opposed"])
        sides, verbs = (pair["condition_a"], pair["condition_b"]), ("beats", "loses to")
    elif len(swaps):
        model, rival, *sides = swaps.iloc[0][["model", "rival", "ahead", "behind"]]
        verbs = "is ahead of", "is behind"
    else:
        return ""
    one, other = (where(grid, at, [effect.axis]) for at in sides)
    held = where(grid, sides[0], [axis for axis in grid.varying if axis != effect.axis])
    example = (
        f"{named(grid, model)} {verbs[0]} {named(grid, rival)} {one}, and {verbs[1]} it {other}."
    )
    return opened(held, example)
