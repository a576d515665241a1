"""Whether a choice changes the order of the models, in words."""

import math
from typing import Any

import pandas as pd

from recbench.axes import METRIC, axis_of
from recbench.consistency.analysis import Analysis
from recbench.consistency.limitations import FEW_MODELS
from recbench.consistency.stats.effects import BEYOND, SAME, THESE_FITS, WITHIN
from recbench.phrases import counted
from recbench.report.section import Finding
from recbench.report.text import decimal
from recbench.report.words import noun, on_data, rests_on, sentences


def order_findings(analysis: Analysis) -> list[Finding]:
    """One for each data set, and one for the data sets against each other."""
    found = []
    for data, effects in analysis.effects.within.items():
        # The metric is an axis of every report, and earns a finding alone only where it was tested.
        if (effects["axis"] != METRIC).any() or effects["p"].notna().any():
            headline, *rest = _describe(analysis, effects, data)
            found.append(Finding("effects", on_data(analysis, data, headline), *rest))
    if len(between := analysis.effects.by_axis[analysis.effects.by_axis["axis"] == "data"]):
        headline, *rest = _describe(analysis, between, "")
        found.append(Finding("data", headline[0].upper() + headline[1:], *rest))
    return found


def axis_noun(analysis: Analysis, axis: str) -> str:
    accuracy = axis == METRIC and analysis.compared != analysis.grid.metrics
    return "accuracy metric" if accuracy else noun(axis)


def outcome_of(effect: Any) -> str:
    """What a change did to the order, as the rest of a sentence about that change."""
    if effect.verdict == BEYOND:
        return "changes the order of the models"
    if effect.verdict == THESE_FITS:
        return "changes the order of these fits"
    if effect.src == 1:
        return "leaves the observed order as it is"
    doubt = "this may be noise" if effect.verdict == WITHIN else "this was not tested"
    return f"moves the observed order, but {doubt}"


def _describe(analysis: Analysis, effects: pd.DataFrame, data: str) -> tuple[str, str, str]:
    def importance(effect: Any) -> tuple[bool, bool, bool, bool]:
        shown = effect.verdict != BEYOND, effect.verdict != THESE_FITS
        return effect.axis == METRIC, *shown, effect.src == 1

    top, *rest = sorted(effects.itertuples(), key=importance)
    headline = f"the choice of {axis_noun(analysis, top.axis)} {outcome_of(top)}."
    text = [_swaps(analysis, top, data), _correlation(analysis, top)]
    for effect in rest:
        text.append(f"The choice of {axis_noun(analysis, effect.axis)} {outcome_of(effect)}.")
        text.append(_swaps(analysis, effect, data, brief=True))
    tested = [e.basis for e in (top, *rest) if not math.isnan(e.p) and e.verdict != SAME]
    return headline, sentences(*text), rests_on(tested)


def _swaps(analysis: Analysis, effect: Any, data: str, brief: bool = False) -> str:
    """Name the models that changed places."""
    if not effect.changed:
        return ""
    swaps = analysis.effects.swaps
    swap = swaps[(swaps["axis"] == effect.axis) & (swaps["data"] == data)].iloc[0]
    word = {"data": "on", METRIC: "by"}.get(effect.axis, "under")
    example = (
        f"{swap.model} is ahead of {swap.rival} {word} {swap.ahead} and behind it {word} "
        f"{swap.behind}{f' (with {swap.held})' if swap.held else ''}."
    )
    if brief or effect.pairs == 1:
        return f"For example, {example}"
    often = f"{effect.changed:,} of {counted(effect.pairs, 'comparison')}"
    return f"The test finds that in {often}. In the clearest, {example}"


def _correlation(analysis: Analysis, effect: Any) -> str:
    if len(analysis.order) < FEW_MODELS or effect.src == 1 or math.isnan(effect.src):
        return ""
    name = axis_noun(analysis, effect.axis)
    if (
        math.isnan(effect.floor) or not axis_of(effect.axis).changes_fit
    ):  # no new seed lies between the sides
        return f"Rankings for different {name}s correlate at {decimal(effect.src)}."
    return (
        f"Rankings from single seeds correlate at {decimal(effect.across)} where the {name} "
        f"differs, and at {decimal(effect.floor)} where only the seed does."
    )
