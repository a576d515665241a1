"""Claims as tables, and as the data behind the page's chooser of two models."""

from itertools import combinations
from typing import Any

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.claims import (
    EQUIVALENT,
    HOLDS,
    REVERSED,
    UNDECIDED,
    UNEQUAL,
    Judgement,
    bases_of,
    tally_sides,
)
from recbench.consistency.stats.leaderboards import axes_among
from recbench.consistency.stats.survival import count_survivors
from recbench.phrases import counted, listed
from recbench.report import verdicts
from recbench.report.section import Finding, Section
from recbench.report.table import Cell, Table
from recbench.report.text import ABSENT, heading, score, signed, whole
from recbench.report.words import kind, on_data, rests_on, sentences, share

_WIDEST_HEADER = 100  # characters; past it, columns bear their model's number
_MOST_IN_MATRIX = 25
_MOST_MATRICES = 4


def head_to_head(analysis: Analysis) -> Section:
    tables = [claims_summary(analysis.claims)] if analysis.claims else []
    if len(analysis.rivals) > 2:
        apart = 1 < len(analysis.data_sets) <= _MOST_MATRICES
        tables += [
            _wins_table(analysis, data) for data in (analysis.data_sets if apart else [None])
        ]
    return Section("head-to-head", "Head to head", "", _survivors(analysis), tables=tables)


def claims_summary(outcomes: list[Judgement]) -> Table:
    models = {outcome.model for outcome in outcomes}
    tests = sum(int(outcome.tested.sum()) for outcome in outcomes)
    unequal = [UNEQUAL] if any(outcome.count(UNEQUAL) for outcome in outcomes) else []
    shown = [HOLDS, REVERSED, EQUIVALENT, UNDECIDED, *unequal]
    rows = []
    for outcome in outcomes:
        claim = outcome.rival if len(models) == 1 else f"{outcome.model} > {outcome.rival}"
        sides = [outcome.count(verdict) for verdict in shown]
        sides = sides if tests else tally_sides(outcome.gaps.gap)
        flips = ", ".join(flip.axis for flip in outcome.flips)
        flips = flips or ("several at once" if sides[0] and sides[1] else ABSENT)
        texts = [claim, verdicts.answer(outcome, qualified=False)[:-1], *map(whole, sides), flips]
        rows.append([Cell(text) for text in texts])
    counts = "The table counts conditions, each a protocol and a metric,"
    caption = f"{counts} by mean score. Nothing was tested."
    if tests:
        holds, total = outcomes[0].count(HOLDS), len(outcomes[0].side)
        caption = sentences(
            f"The claim holds in {holds:,} of {counted(total, 'condition')}."
            * (len(outcomes) == 1),
            f"{counts} by their verdict at the 5% level, with Holm's correction over "
            f"{counted(tests, 'comparison')}. Equivalent means within "
            f"{share(outcomes[0].margin)} of the rival's score.",
            rests_on(bases_of(outcomes)),
        )
    title, first = (
        (f"{models.pop()} against each rival", "rival") if len(models) == 1 else ("Claims", "claim")
    )
    heads = [name.replace(" ", "\n", 1) for name in shown] if tests else ["ahead", "behind", "tied"]
    header = [first, "answer", *heads, "flipped by"]
    return Table("claims", title, caption, header, rows, words=(0, 1, len(header) - 1))


def chooser_data(analysis: Analysis) -> dict[str, Any]:
    """A claim's rows are stored once, and the page mirrors them for the opposite claim.

    Numbers go as text, so that the page rounds them as every table does.
    """
    grid = analysis.grid
    conditions = grid.conditions_of(analysis.judged)
    axes = axes_among(grid, conditions)
    names = list(dict.fromkeys(analysis.rivals + [n for claim in analysis.asked for n in claim]))
    duels: dict[str, Any] = {}
    for (model, rival), outcome in analysis.duels.items():
        key = names.index(model), names.index(rival)
        text = sentences(
            verdicts.explain(analysis, outcome), verdicts.details(outcome), verdicts.basis(outcome)
        )
        duel: dict[str, Any] = {"answer": verdicts.answer(outcome), "text": text}
        mirrored = f"{key[1]} {key[0]}" in duels
        # These two depend on whose score the margin is a share of.
        duel |= {"verdicts": _verdict_codes(outcome), "seeds": _seeds(outcome)}
        duels[f"{key[0]} {key[1]}"] = duel if mirrored else duel | {"rows": _rows(outcome)}
    first = (analysis.claims or analysis.opening)[0]
    return {
        "models": names,
        "offered": f"Only the best {len(analysis.rivals)} models are offered. Ask for others with "
        "--claim." * (len(analysis.rivals) < len(analysis.order)),
        "first": [names.index(first.model), names.index(first.rival)],
        "axes": ", ".join(axes) or "metric",
        "margin": share(analysis.margin),
        "conditions": {c: heading(grid, c, axes, " \N{MIDDLE DOT} ") for c in conditions},
        "duels": duels,
    }


def _verdict_codes(outcome: Judgement) -> str:
    """A character per condition, which chooser.js spells out."""
    gap, untested = outcome.gaps.gap, ~outcome.tested
    cases = [outcome.gaps.unequal, untested & (gap > 0), untested & (gap < 0), untested]
    cases += [outcome.verdicts == verdict for verdict in (HOLDS, REVERSED, EQUIVALENT)]
    return "".join(np.select(cases, list("nabthre"), "u"))


def _seeds(outcome: Judgement) -> list[int]:
    """JSON has neither NaN nor infinity, so 0 stands for no figure and -1 for more users."""
    needed = np.nan_to_num(outcome.seeds_needed, nan=0, posinf=-1).astype(int)
    return list(needed.tolist()) if needed.any() else []


def _rows(outcome: Judgement) -> list[str]:
    gaps = outcome.gaps
    ends = gaps.gap - outcome.half_width, gaps.gap + outcome.half_width
    extremes = (np.where(gaps.replicates > 1, end, np.nan) for end in (gaps.least, gaps.most))
    columns = [
        map(str, outcome.conditions.tolist()),
        *(map(score, values.tolist()) for values in (gaps.score, gaps.rival_score)),
        *(map(signed, values.tolist()) for values in (gaps.gap, *ends, *extremes)),
    ]
    return [" ".join(row).replace(ABSENT, "") for row in zip(*columns, strict=True)]


def _survivors(analysis: Analysis) -> list[Finding]:
    found = []
    duels = [analysis.duels[pair] for pair in combinations(analysis.rivals, 2)]
    for data in analysis.data_sets:
        count = count_survivors(duels, analysis.grid.labels_at("data") == data)
        if count.pairs < 2:
            continue
        name = kind(analysis, analysis.judged_on(data))
        kept = f"{count.kept} of {count.pairs} pairs of models keep their order with every {name}."
        text = f"For {count.significant} of them, the gap is significant every time."
        text = text if count.significant else "None of those gaps is significant every time."
        text = "That is by mean score, with no test." if count.significant is None else text
        found.append(Finding("head-to-head", on_data(analysis, data, kept), text))
    return found


def _wins_table(analysis: Analysis, data: str | None) -> Table:
    """On one data set, or on all."""
    names = analysis.rivals[:_MOST_IN_MATRIX]
    bases = bases_of([duel for claim, duel in analysis.duels.items() if set(claim) <= set(names)])
    labels = analysis.grid.labels_at("data")

    def cell(model: str, rival: str) -> Cell:
        if model == rival:
            return Cell("")
        outcome = analysis.duels[model, rival]
        sides = outcome.sides(bool(bases))
        here = True if data is None else labels[outcome.conditions] == data
        sides = sides[here & ~outcome.gaps.unequal]
        if not len(sides):
            return Cell(ABSENT)
        return Cell(f"{(sides > 0).sum()}:{(sides < 0).sum()}", shade=0.6 * sides.mean())

    numbered = sum(len(name) + 3 for name in names) > _WIDEST_HEADER
    header = [str(number) for number in range(1, len(names) + 1)] if numbered else names
    rows = [
        [Cell(f"{head}. {model}" if numbered else model), *(cell(model, rival) for rival in names)]
        for head, model in zip(header, names, strict=True)
    ]
    conditions = analysis.judged_on(data)
    unequal = any(analysis.duels[pair].count(UNEQUAL) for pair in combinations(names, 2))
    better = "is significantly better" if bases else "has a better mean score"
    caption = sentences(
        f"Of {counted(len(conditions), kind(analysis, conditions))}, the first number counts those",
        f"where the row's model {better} than the column's, and the second counts the opposite.",
        "Two models with unequal histories are not counted." if unequal else "",
        rests_on(bases) or "Nothing was tested.",
    )
    title = "Every model" if len(names) == len(analysis.order) else f"Each of the best {len(names)}"
    title += " against every other"
    name = "head-to-head"
    if len(sets := list(analysis.data_sets)) > 1:
        title += f", on {listed(sets) if data is None else data}"
        name += f"-{sets.index(data) + 1}" if data is not None and sets.index(data) else ""
    return Table(name, title, caption, ["", *header], rows)
