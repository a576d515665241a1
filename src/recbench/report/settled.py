"""How a claim that `settle.claim` named has ended, in each condition."""

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.claims import EQUIVALENT, HOLDS, REVERSED, UNDECIDED
from recbench.consistency.leaderboards import axes_among
from recbench.phrases import counted, listed
from recbench.report.section import Finding, Section
from recbench.report.table import Cell, Table
from recbench.report.text import heading, signed, span
from recbench.report.words import share

NO_HELP, NO_BUDGET = "more seeds cannot help", "undecided within the budget"
_ENDINGS = {
    HOLDS: "It holds",
    REVERSED: "It is reversed",
    EQUIVALENT: "The two are equivalent",
    NO_HELP: "More seeds cannot help",
    NO_BUDGET: "More seeds than the budget might decide it",
}


def settled(analysis: Analysis) -> Section | None:
    if (outcome := analysis.settled) is None or analysis.settling is None:
        return None
    grid, gaps = analysis.grid, outcome.gaps
    axes = axes_among(grid, outcome.conditions.tolist())
    places = np.array([heading(grid, condition, axes) for condition in outcome.conditions])
    unsettled = np.where(outcome.open, NO_BUDGET, NO_HELP)
    endings = np.where(outcome.verdicts == UNDECIDED, unsettled, outcome.verdicts)
    text = [
        sentence + (f" under {listed(list(places[endings == ending]), 6)}." if axes else ".")
        for ending, sentence in _ENDINGS.items()
        if (endings == ending).any()
    ]
    seeds = span(str(outcome.seeds.min()), str(outcome.seeds.max())) if len(endings) else "no"
    headline = f"The claim {outcome.model} > {outcome.rival}, after {seeds} seeds:"
    rows = [
        [
            Cell(t)
            for t in (place, ending, str(n), signed(gap), signed(gap - half), signed(gap + half))
        ]
        for place, ending, n, gap, half in zip(
            places, endings, outcome.seeds, gaps.gap, outcome.half_width, strict=True
        )
    ]
    looks = analysis.settling.looks
    caption = (
        f"Seeds were added only where the claim was undecided. The 5% level is shared among "
        f"{counted(len(looks), 'look')}, at {listed(list(map(str, looks)), 9)} seeds, and the "
        f"intervals allow for that and for Holm's correction. Equivalent means within "
        f"{share(outcome.margin)}."
    )
    header = [", ".join(axes) or "metric", "ending", "seeds", "gap", "from", "to"]
    table = Table("settled", "Where the claim was settled", caption, header, rows, words=(0, 1))
    return Section(
        "settled", "Settled", "", [Finding("settled", headline, " ".join(text))], tables=[table]
    )
