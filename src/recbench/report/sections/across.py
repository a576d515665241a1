"""Claims over the data sets: their verdicts, a forest plot, and the mean ranks."""

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.across import FEWEST_SETS, TOO_FEW, General
from recbench.consistency.stats.significance import HOLDS, REVERSED, UNDECIDED
from recbench.phrases import counted
from recbench.report.boards import mean_ranks_table
from recbench.report.labels import short_labels
from recbench.report.paper_names import heading, named, where
from recbench.report.render.canvas import COLOURS, INK, Chart, panel
from recbench.report.section import Finding, Section
from recbench.report.table import Cell, Table
from recbench.report.text import gain, interval
from recbench.report.words import (
    BY_CHANCE,
    MOST_NAMED,
    lead_name,
    models_named,
    opened,
    reference_place,
    sentences,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_SAMPLE = "The data sets are no random sample, so this speaks only of data like them."
_ANSWERS = {HOLDS: "Yes", REVERSED: "No", UNDECIDED: "It cannot be told"}
_UNDONE = "undone"
_AGAINST = {
    HOLDS: "In general, it beats {}.",
    REVERSED: "In general, it loses to {}.",
    _UNDONE: f"It differs from {{}}, but that {BY_CHANCE}.",
    UNDECIDED: "It cannot be told from {}.",
}
# Where the axis may have a tick, the roundest first.
_RATIOS = (2, 0.5, 11, 0.1, 1.5, 1.1, 0.9, 1.2, 0.8, 4, 0.25, 1.05, 0.95, 1.02, 0.98, 1.01, 0.99)


def across(analysis: Analysis) -> Section | None:
    if not (claims := [claim for claim in analysis.general if claim.data_sets > 1]):
        return None
    by_model = defaultdict(list)
    for claim in claims:
        by_model[claim.model].append(claim)
    judged = [[claim for claim in some if claim.verdict != TOO_FEW] for some in by_model.values()]
    findings = [_finding(analysis, some) for some in judged if some]
    charts = [
        _forest(analysis, some[0], f"forest-{number}" if number > 1 else "forest")
        for number, some in enumerate(list(by_model.values())[:MOST_NAMED], 1)
    ]
    tables = [
        _table(analysis, claims),
        mean_ranks_table(analysis),
    ]
    place = reference_place(analysis)
    intro = f"Each data set counts once, {place}. --where picks another protocol." if place else ""
    return Section("across", "Across the data sets", intro, findings, charts, tables, not findings)


def _finding(analysis: Analysis, claims: list[General]) -> Finding:
    """The first claim is spelled out, and the model's others are sorted by their verdicts."""
    first, *others = claims
    model, rival = (named(analysis.grid, name) for name in (first.model, first.rival))
    points = [
        sentences(
            f"It is ahead on {first.wins} of {first.data_sets} data sets, with a mean gain of "
            f"{gain(first.gain)} ({interval(first.low, first.high)}).",
            f"That {BY_CHANCE}, one for each rival." if _is_undone(first) else "",
            f"On another data set, expect {interval(first.next_low, first.next_high)}.",
        )
    ]
    rivals = defaultdict(list)
    for claim in others:
        rivals[_UNDONE if _is_undone(claim) else claim.verdict].append(claim.rival)
    points += [
        sentence.format(models_named(analysis, rivals[verdict], 12))
        for verdict, sentence in _AGAINST.items()
        if verdict in rivals
    ]
    place = reference_place(analysis)
    question = f"Does {model} beat {rival} in general{f', {place}' if place else ''}?"
    points += _elsewhere(analysis, first, rival)
    return Finding("across", f"{question} {_ANSWERS[first.verdict]}.", "", points, _NO_SAMPLE)


def _is_undone(claim: General) -> bool:
    return claim.p < ALPHA <= claim.holm_p


def _elsewhere(analysis: Analysis, claim: General, rival: str) -> list[str]:
    """The answers under other protocols, where they differ."""
    others = analysis.general_elsewhere(claim)
    if not (differing := [other for other in others if other.verdict != claim.verdict]):
        same = counted(len(others), "other protocol")
        return [f"Against {rival}, the answer is the same under {same}."] if others else []
    differing.sort(key=lambda other: other.gain * claim.gain)
    return [
        opened(
            where(analysis.grid, other.conditions[0], analysis.varying_within),
            f"the answer against {rival} is: {_ANSWERS[other.verdict].lower()}. The mean gain "
            f"there is {gain(other.gain)} ({interval(other.low, other.high)})"
            + (
                f", but that {BY_CHANCE}."
                if other.holm_p < ALPHA <= other.holm_p * len(others)
                else "."
            ),
        )
        for other in differing[:MOST_NAMED]
    ]


def _table(analysis: Analysis, claims: list[General]) -> Table:
    rows = [
        [
            Cell(text)
            for text in (
                *(named(analysis.grid, name) for name in (claim.model, claim.rival)),
                claim.verdict,
                f"{claim.wins} of {claim.data_sets}",
                gain(claim.gain),
                interval(claim.low, claim.high),
                interval(claim.next_low, claim.next_high),
            )
        ]
        for claim in claims
    ]
    caption = sentences(
        f"The gain is the geometric mean of the ratios in {lead_name(analysis)}. Both intervals "
        "are for 95%. The verdicts have Holm's correction over the better model's rivals"
        + (
            ", so a claim may be undecided though its interval leaves out 0."
            if any(map(_is_undone, claims))
            else "."
        ),
        f"A verdict needs {FEWEST_SETS} data sets."
        if any(c.verdict == TOO_FEW for c in claims)
        else "",
    )
    header = [
        "model",
        "rival",
        "verdict",
        "ahead on",
        "mean\ngain",
        "its interval",
        "on the next\ndata set",
    ]
    return Table("across", "Claims over the data sets", caption, header, rows, words=(0, 1, 2))


def _forest(analysis: Analysis, claim: General, name: str) -> Chart:
    model, rival = (named(analysis.grid, one) for one in (claim.model, claim.rival))
    bars = ", with its 95% interval" if claim.gaps.tested.any() else ""
    caption = f"The gain of {model} over {rival} in {lead_name(analysis)} on each data set{bars}."
    return Chart(name, caption, partial(_draw, analysis, claim))


def _draw(analysis: Analysis, claim: General, figure: "Figure") -> None:
    """The axis has the ratio of the scores on a log scale, as the test does."""
    grid, order = analysis.grid, np.argsort(-claim.gains, kind="stable")
    sign = grid.direction(analysis.lead)
    overall = [[claim.gain, np.nan], [claim.low, claim.next_low], [claim.high, claim.next_high]]
    if claim.verdict == TOO_FEW:  # the intervals of so few would hide the data sets
        overall[1:] = [[np.nan] * 2] * 2
    ratios = (1 + sign * np.hstack([claim.gaps.gains()[:, order], overall])).clip(min=1e-3)
    names = short_labels([heading(grid, at, ["data"]) for at in claim.conditions[order]])
    rows = np.array([*range(len(names)), len(names) + 0.5, len(names) + 1.5])
    names += ["the mean"] if claim.verdict == TOO_FEW else ["the mean", "the next data set"]
    plot = panel(figure, 3.6, 0.16 * (len(names) + 1))
    plot.axvline(1, color=INK, lw=0.7)
    colours = [COLOURS[0]] * len(order) + [COLOURS[1]] * 2
    plot.hlines(rows, ratios[1], ratios[2], colours, lw=1.4)
    plot.plot(ratios[0, :-2], rows[:-2], "o", color=COLOURS[0], ms=4)
    plot.plot(ratios[0, -2], rows[-2], "D", color=COLOURS[1], ms=5)
    plot.set_yticks(rows[: len(names)], names)
    plot.set(xscale="log", ylim=(rows[len(names) - 1] + 0.7, -0.7), xlabel="gain")
    low, high = np.log(plot.get_xlim())
    ticks = [1.0]
    for tick in _RATIOS:
        if (
            low < np.log(tick) < high
            and np.abs(np.log(tick / np.array(ticks))).min() > (high - low) / 8
        ):
            ticks.append(tick)
    plot.set_xticks(ticks, [f"{sign * (tick - 1):+,.0%}" if tick != 1 else "0" for tick in ticks])
    plot.minorticks_off()
    plot.xaxis.set_inverted(sign < 0)
    plot.grid()
    plot.set_axisbelow(True)
