"""Claims in words, as tables, and as the data behind the page's head-to-head chooser."""

from typing import Any

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.claims import Flip, Outcome, tally_sides
from recbench.consistency.leaderboards import axes_among
from recbench.phrases import counted, listed
from recbench.report.table import Cell, Table
from recbench.report.text import ABSENT, heading, setting, signed, span

_WIDEST_HEADER = 100  # characters; past it, columns bear their model's number


def question(outcome: Outcome) -> str:
    return f"Does {outcome.model} beat {outcome.rival}?"


def answer(outcome: Outcome) -> str:
    """The verdict over all conditions, in a few words."""
    holds, reverses = outcome.count(1), outcome.count(-1)
    if not len(outcome.side):
        return "They never met."
    if not outcome.tested.any():
        ahead, behind, tied = tally_sides(outcome.gaps.gap)
        if not (ahead or behind):
            return "They tie."
        word = "No" if not ahead else "It depends" if behind else "In part" if tied else "Yes"
        return f"{word}, but untested."
    if holds and reverses:
        return "It depends."
    if holds:
        everywhere = "Yes, on average." if (outcome.gaps.least < 0).any() else "Yes."
        return everywhere if holds == len(outcome.side) else "In part."
    return "No." if reverses else "It cannot be told."


def tally(outcome: Outcome) -> str:
    if not (total := len(outcome.side)):
        return "The two did not both finish on any one split."
    conditions = counted(total, "condition")
    ahead, behind, tied = tally_sides(gaps := outcome.gaps.gap[~outcome.tested])
    rest = f", behind in {behind:,} and tied in {tied:,}" if tied else f" and behind in {behind:,}"
    if len(gaps) == total:
        return (
            f"By mean score, {outcome.model} is ahead in {ahead:,} of {conditions}{rest}. "
            "A test needs per-user results."
        )
    counts = (
        f"The claim holds in {outcome.count(1):,} of {conditions}, is reversed in "
        f"{outcome.count(-1):,} and cannot be told in {outcome.count(0):,}."
    )
    if not len(gaps):
        return counts
    return (
        f"{counts} {len(gaps):,} of those lack the per-user results that a test needs; by mean "
        f"score, {outcome.model} is ahead in {ahead:,}{rest}."
    )


def details(analysis: Analysis, outcome: Outcome) -> list[str]:
    """What flips the claim, the size of the gap, and whether the replicates agree."""
    if not len(outcome.side):
        return []
    gaps, sentences = outcome.gaps, []
    if outcome.flips:
        first, *others = outcome.flips
        also = f" It is also flipped by {listed([flip.axis for flip in others])}." if others else ""
        sentences.append(f"It is flipped by {_choice(first, 'ahead', 'behind')}.{also}")
    elif outcome.count(1) and outcome.count(-1):
        sentences.append(f"No single choice flips it outright.{_exception(analysis, outcome)}")
    elif outcome.fades:
        sentences.append(f"It turns on {_choice(outcome.fades[0], 'clear', 'unclear')}.")
    if len(analysis.judged) == 1:
        sizes = span(signed(gaps.gap.min()), signed(gaps.gap.max()))
        sentences.append(f"The gap in {analysis.lead} is {sizes}.")
    decided = (outcome.side != 0) & (gaps.replicates > 1)
    split = int((decided & (gaps.least < 0) & (gaps.most > 0)).sum())
    if split:
        sentences.append(f"In {split:,} of the decided conditions, a replicate goes the other way.")
    elif decided.any():
        sentences.append("Where it is decided, no replicate goes the other way.")
    elif outcome.side.any():
        sentences.append("That is one replicate: another seed may differ.")
    if outcome.unmet:
        sentences.append(f"They did not meet in {counted(outcome.unmet, 'more condition')}.")
    return sentences


def claims_summary(outcomes: list[Outcome]) -> Table:
    models = {outcome.model for outcome in outcomes}
    tests = sum(int(outcome.tested.sum()) for outcome in outcomes)
    rows = []
    for outcome in outcomes:
        claim = outcome.rival if len(models) == 1 else f"{outcome.model} > {outcome.rival}"
        sides = tally_sides(outcome.sides(by_test=tests > 0))
        counts = [f"{count:,}" for count in sides]
        flips = ", ".join(flip.axis for flip in outcome.flips)
        flips = flips or ("several at once" if sides[0] and sides[1] else ABSENT)
        rows.append([Cell(text) for text in (claim, answer(outcome)[:-1], *counts, flips)])
    caption = (
        "Conditions per verdict, by a paired bootstrap over users at the 5% level, Holm-corrected "
        f"over {counted(tests, 'comparison')}."
        if tests
        else "Conditions by mean score, with no test."
    )
    title, first = (
        (f"What {models.pop()} beats", "rival") if len(models) == 1 else ("Claims", "claim")
    )
    heads = ["holds", "reversed", "cannot\nbe told"] if tests else ["ahead", "behind", "tied"]
    header = [first, "verdict", *heads, "flipped by"]
    return Table("claims", title, caption, header, rows, words=(0, 1, 5))


def wins_table(analysis: Analysis) -> Table:
    tested = any(outcome.tested.any() for outcome in analysis.duels.values())

    def cell(model: str, rival: str) -> Cell:
        if model == rival or not len((outcome := analysis.duels[model, rival]).side):
            return Cell("" if model == rival else ABSENT)
        sides = outcome.sides(tested)
        return Cell(f"{(sides > 0).sum()}:{(sides < 0).sum()}", shade=0.6 * sides.mean())

    names = analysis.rivals
    numbered = sum(len(name) + 3 for name in names) > _WIDEST_HEADER
    header = [str(number) for number in range(1, len(names) + 1)] if numbered else names
    rows = [
        [Cell(f"{head}. {model}" if numbered else model), *(cell(model, rival) for rival in names)]
        for head, model in zip(header, names, strict=True)
    ]
    caption = (
        "In how many conditions the row's model is significantly better : worse than the "
        "column's. The other conditions cannot be told."
        if tested
        else "In how many conditions the row's model scores better : worse than the column's."
    )
    return Table("head-to-head", "Every model against every other", caption, ["", *header], rows)


def chooser_data(analysis: Analysis) -> dict[str, Any]:
    """A claim's rows are stored once, and the page mirrors them for the opposite claim."""
    grid = analysis.grid
    conditions = grid.conditions_of(analysis.judged)
    axes = axes_among(grid, conditions)
    names = list(dict.fromkeys(analysis.rivals + [n for claim in analysis.asked for n in claim]))
    duels: dict[str, Any] = {}
    for (model, rival), outcome in analysis.duels.items():
        key = names.index(model), names.index(rival)
        duel = {"answer": answer(outcome), "text": [tally(outcome), *details(analysis, outcome)]}
        mirrored = f"{key[1]} {key[0]}" in duels
        duels[f"{key[0]} {key[1]}"] = duel if mirrored else duel | {"rows": _rows(outcome)}
    first = (analysis.claims or analysis.opening)[0]
    return {
        "models": names,
        "first": [names.index(first.model), names.index(first.rival)],
        "axes": ", ".join(axes) or "metric",
        "conditions": {c: heading(grid, c, axes, " \N{MIDDLE DOT} ") for c in conditions},
        "duels": duels,
    }


def _rows(outcome: Outcome) -> list[list[float]]:
    """-1 stands for no margin, since JSON has no NaN."""
    gaps = outcome.gaps
    margin = np.nan_to_num(outcome.margin, nan=-1)
    numbers = [gaps.score, gaps.rival_score, gaps.gap, margin, gaps.least, gaps.most]
    rows = np.column_stack([outcome.conditions, outcome.side, gaps.replicates, *numbers])
    return list(rows.round(6).tolist())


def _exception(analysis: Analysis, outcome: Outcome) -> str:
    """What all the conditions of the rarer verdict have in common, if anything."""
    grid, side = analysis.grid, min((-1, 1), key=outcome.count)
    rare = outcome.conditions[outcome.side == side].tolist()
    differing = axes_among(grid, rare)
    shared = [a for a in axes_among(grid, outcome.conditions.tolist()) if a not in differing]
    verb = "holds" if side > 0 else "is reversed"
    return f" It {verb} only with {setting(grid, rare[0], shared)}." if shared else ""


def _choice(flip: Flip, before: str, after: str) -> str:
    steps = f"{before} under {listed(flip.before, 3)}, {after} under {listed(flip.after, 3)}"
    often = f"; {flip.count:,} of {flip.pairs:,} changes" if flip.pairs > 1 else ""
    return f"{flip.axis} ({steps}{often})"
