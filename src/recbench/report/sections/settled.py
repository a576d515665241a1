"""How a claim that `settle.claim` named has ended, in each condition."""

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.claims import Judgement
from recbench.consistency.stats.leaderboards import axes_among
from recbench.consistency.stats.significance import DECIDED, EQUIVALENT, HOLDS, REVERSED, UNEQUAL
from recbench.phrases import counted, listed
from recbench.report.paper_names import heading
from recbench.report.section import Finding, Section
from recbench.report.table import Cell, Table
from recbench.report.text import signed, span
from recbench.report.verdicts import histories, pair_names, undone
from recbench.report.words import THESE_SETTINGS, noun, places, sentences, share

NO_HELP, NO_BUDGET = "more seeds cannot help", "undecided within the budget"
UNFINISHED = "stopped early"
_ENDINGS = {
    HOLDS: "It holds",
    REVERSED: "It is reversed",
    EQUIVALENT: "The two are equivalent",
    UNEQUAL: "It cannot be settled",
    NO_HELP: "More seeds cannot help",
    NO_BUDGET: "More seeds than the budget might decide it",
    UNFINISHED: "It is undecided with seeds left to run (did a job fail?)",
}


def settled(analysis: Analysis) -> Section | None:
    parts = [
        _part(analysis, outcome, analysis.settling[claim].looks, "settled" + f"-{n}" * (n > 1))
        for n, (claim, outcome) in enumerate(analysis.settled.items(), 1)
    ]
    findings, tables = [finding for finding, _ in parts], [table for _, table in parts]
    return (
        Section("settled", "Settled", "", findings, tables=tables, folded=False) if parts else None
    )


def _part(
    analysis: Analysis, outcome: Judgement, looks: tuple[int, ...], name: str
) -> tuple[Finding, Table]:
    grid, gaps = analysis.grid, outcome.gaps
    axes = axes_among(grid, outcome.conditions.tolist())
    heads = [heading(grid, condition, axes) for condition in outcome.conditions]
    phrases = np.array(places(analysis, outcome.conditions.tolist()))
    claim = " > ".join(pair_names(analysis, outcome))
    unsettled = np.select(
        [~outcome.open, outcome.seeds >= looks[-1]], [NO_HELP, NO_BUDGET], UNFINISHED
    )
    endings = np.where(np.isin(outcome.verdicts, (*DECIDED, UNEQUAL)), outcome.verdicts, unsettled)
    tuned = gaps.tuned & np.isin(endings, DECIDED)
    text = [
        sentence
        + (f" {THESE_SETTINGS}" if tuned[endings == ending].any() else "")
        + (f" {listed(list(phrases[endings == ending]), 6, '; ')}." if axes else ".")
        for ending, sentence in _ENDINGS.items()
        if (endings == ending).any()
    ]
    seeds = span(str(outcome.seeds.min()), str(outcome.seeds.max())) if len(endings) else "no"
    headline = f"The claim {claim}, after {seeds} seeds:"
    endings = np.where(tuned, np.char.add(endings, f" {THESE_SETTINGS}"), endings)
    rows = [
        [
            Cell(t)
            for t in (place, ending, str(n), signed(gap), signed(gap - half), signed(gap + half))
        ]
        for place, ending, n, gap, half in zip(
            heads, endings, outcome.seeds, gaps.gap, gaps.half_width(), strict=True
        )
    ]
    caption = (
        f"Seeds were added only where the claim was undecided. The 5% level is shared among "
        f"{counted(len(looks), 'look')}, at {listed(list(map(str, looks)), 9)} seeds, and the "
        f"intervals allow for that. Equivalent means within "
        f"{share(outcome.margin)}."
    )
    header = [", ".join(map(noun, axes)) or "metric", "ending", "seeds", "gap", "from", "to"]
    title = f"Where {claim} was settled"
    table = Table(name, title, caption, header, rows, words=(0, 1))
    return Finding(
        "settled", headline, sentences(*text, undone(outcome), histories(analysis, outcome))
    ), table
