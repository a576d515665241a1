"""Claims as tables, and as the data behind the page's chooser of two models."""

from itertools import combinations
from typing import Any

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.claims import Judgement
from recbench.consistency.stats.significance import (
    AHEAD,
    BEHIND,
    DECIDED,
    TIED,
    UNDECIDED,
    UNEQUAL,
)
from recbench.phrases import counted
from recbench.report import verdicts
from recbench.report.paper_names import heading, named
from recbench.report.section import Section
from recbench.report.table import Cell, Table
from recbench.report.text import ABSENT, score, signed, whole
from recbench.report.words import MOST_NAMED, data_place, kind, noun, sentences, share, telling_axes

_WIDEST_HEADER = 100  # characters; past it, columns bear their model's number
_MOST_IN_MATRIX = 25
_VERDICTS = (*DECIDED, UNDECIDED, AHEAD, BEHIND, TIED, UNEQUAL)


def head_to_head(analysis: Analysis) -> Section | None:
    if not analysis.duels:
        return None
    tables = [claims_summary(analysis)] if analysis.claims else []
    if len(analysis.rivals) > 2:
        apart = 1 < len(analysis.data_sets) <= MOST_NAMED
        tables += [
            _wins_table(analysis, data) for data in (analysis.data_sets if apart else [None])
        ]
    return Section("head-to-head", "Head to head", tables=tables, folded=False)


def claims_summary(analysis: Analysis) -> Table:
    outcomes = analysis.claims
    models = {named(analysis.grid, outcome.model) for outcome in outcomes}
    shown = [verdict for verdict in _VERDICTS if any(one.count(verdict) for one in outcomes)]
    rows = []
    for outcome in outcomes:
        model, rival = verdicts.pair_names(analysis, outcome)
        counts = [whole(outcome.count(verdict)) for verdict in shown]
        flips = ", ".join(noun(flip.axis) for flip in outcome.flips) or ABSENT
        texts = [rival if len(models) == 1 else f"{model} > {rival}", verdicts.answer(outcome)[:-1]]
        rows.append([Cell(text) for text in (*texts, *counts, flips)])
    caption = "The table counts conditions, each a protocol and a metric, by their verdict."
    if any(outcome.tested.any() for outcome in outcomes):
        caption += (
            " Each is the pair's own test at the 5% level. An answer that rests on only some of "
            "them has Holm's correction over them all. Equivalent means within "
            f"{share(analysis.margin)} of the rival's score."
        )
    title, first = (
        (f"{models.pop()} against each rival", "rival") if len(models) == 1 else ("Claims", "claim")
    )
    header = [first, "answer", *(name.replace(" ", "\n", 1) for name in shown), "flipped by"]
    words = 0, 1, len(header) - 1
    return Table("claims", title, caption, header, rows, words, folded=len(outcomes) == 1)


def chooser_data(analysis: Analysis) -> dict[str, Any]:
    """A claim's rows are stored once, and the page mirrors them for the opposite claim.

    Numbers go as text, so that the page rounds them as every table does.
    """
    grid = analysis.grid
    conditions = grid.conditions_of(analysis.judged)
    axes = telling_axes(analysis, conditions)
    names = list(dict.fromkeys(analysis.rivals + [n for claim in analysis.asked for n in claim]))
    duels: dict[str, Any] = {}
    for (model, rival), outcome in analysis.duels.items():
        key = names.index(model), names.index(rival)
        tally = verdicts.points(analysis, outcome) if len(outcome.side) > MOST_NAMED else []
        text = sentences(*tally, verdicts.explain(analysis, outcome), verdicts.details(outcome))
        duel: dict[str, Any] = {"answer": verdicts.answer(outcome), "text": text}
        mirrored = f"{key[1]} {key[0]}" in duels
        # These two depend on whose score the margin is a share of.
        codes = "".join(str(_VERDICTS.index(verdict)) for verdict in outcome.verdicts.tolist())
        duel |= {"verdicts": codes, "seeds": _seeds(outcome)}
        duels[f"{key[0]} {key[1]}"] = duel if mirrored else duel | {"rows": _rows(outcome)}
    first = (analysis.claims or analysis.opening)[0]
    return {
        "models": [named(grid, name) for name in names],
        "verdicts": _VERDICTS,
        "offered": f"Only the best {len(analysis.rivals)} models are offered. Ask for others with "
        "--claim."
        if len(analysis.rivals) < len(analysis.order)
        else "",
        "first": [names.index(first.model), names.index(first.rival)],
        "axes": ", ".join(map(noun, axes)) or "metric",
        "margin": share(analysis.margin),
        "conditions": {c: heading(grid, c, axes, " \N{MIDDLE DOT} ") for c in conditions},
        "duels": duels,
    }


def _seeds(outcome: Judgement) -> list[int]:
    """JSON has neither NaN nor infinity, so 0 stands for no figure and -1 for more users."""
    needed = np.nan_to_num(outcome.seeds_needed, nan=0, posinf=-1).astype(int)
    return list(needed.tolist()) if needed.any() else []


def _rows(outcome: Judgement) -> list[str]:
    gaps = outcome.gaps
    ends = gaps.gap - gaps.half_width(), gaps.gap + gaps.half_width()
    extremes = (np.where(gaps.replicates > 1, end, np.nan) for end in (gaps.least, gaps.most))
    columns = [
        map(str, outcome.conditions.tolist()),
        *(map(score, values.tolist()) for values in (gaps.score, gaps.rival_score)),
        *(map(signed, values.tolist()) for values in (gaps.gap, *ends, *extremes)),
    ]
    return [" ".join(row).replace(ABSENT, "") for row in zip(*columns, strict=True)]


def _wins_table(analysis: Analysis, data: str | None) -> Table:
    """On one data set, or on all."""
    names = analysis.rivals[:_MOST_IN_MATRIX]
    tested = any(analysis.duels[pair].tested.any() for pair in combinations(names, 2))
    titles = [named(analysis.grid, name) for name in names]
    labels = analysis.grid.labels_at("data")

    def cell(model: str, rival: str) -> Cell:
        if model == rival:
            return Cell("")
        outcome = analysis.duels[model, rival]
        sides = outcome.sides(tested)
        here = True if data is None else labels[outcome.conditions] == data
        sides = sides[here & ~outcome.gaps.unequal]
        if not len(sides):
            return Cell(ABSENT)
        return Cell(f"{(sides > 0).sum()}:{(sides < 0).sum()}", shade=0.6 * sides.mean())

    numbered = sum(len(name) + 3 for name in titles) > _WIDEST_HEADER
    header = [str(number) for number in range(1, len(names) + 1)] if numbered else titles
    rows = [
        [Cell(f"{head}. {title}" if numbered else title), *(cell(model, rival) for rival in names)]
        for head, title, model in zip(header, titles, names, strict=True)
    ]
    conditions = analysis.judged_on(data)
    unequal = any(analysis.duels[pair].count(UNEQUAL) for pair in combinations(names, 2))
    better = "is significantly better" if tested else "has a better mean score"
    caption = sentences(
        f"Of {counted(len(conditions), kind(analysis, conditions))}, the first number counts those",
        f"where the row's model {better} than the column's, and the second counts the opposite.",
        "Two models with unequal histories are not counted." if unequal else "",
        "" if tested else "Nothing was tested.",
    )
    title = "Every model" if len(names) == len(analysis.order) else f"Each of the best {len(names)}"
    title += " against every other"
    name = "head-to-head"
    if len(sets := list(analysis.data_sets)) > 1:
        title += ", on all data sets" if data is None else f", {data_place(analysis, data)}"
        name += f"-{sets.index(data) + 1}" if data is not None and sets.index(data) else ""
    return Table(name, title, caption, ["", *header], rows, folded=True)
