"""The opening of the report: its title, what was run, and the answers in plain sentences."""

from collections import defaultdict

from recbench.consistency.analysis import Analysis
from recbench.consistency.load.rows import each_run_once
from recbench.consistency.stats.claims import Judgement, bases_of
from recbench.phrases import counted, listed
from recbench.report import verdicts
from recbench.report.paper_names import named, where
from recbench.report.rivals import against_rivals
from recbench.report.section import Finding
from recbench.report.words import data_named, lead_name, models_named, noun, rests_on

_MOST_IN_TITLE = 3
_STATED = ("split", "filter", "sampling")  # even where they do not vary


def title(analysis: Analysis) -> str:
    grid, focus = analysis.grid, analysis.focus
    models = [grid.models[model] for model in analysis.order] or grid.models
    others = [model for model in models if model != focus]
    text = counted(len(others), "rival" if focus else "model")
    if 0 < len(others) <= _MOST_IN_TITLE:
        text = models_named(analysis, others)
    text = f"{named(grid, focus)} against {text}" if focus else text
    if len(data := grid.labels("data")) > _MOST_IN_TITLE:
        return f"{text} on {counted(len(data), 'data set')}"
    return f"{text} on {data_named(analysis, data)}" if any(data) else text


def scope(analysis: Analysis) -> str:
    grid = analysis.grid
    runs = counted(len(each_run_once(grid.rows)), "run")
    axes = [counted(len(grid.labels(axis)), noun(axis)) for axis in grid.varying]
    stated = [axis for axis in _STATED if axis not in grid.varying and grid.label(0, axis)]
    held = where(grid, 0, stated) if analysis.lead else ""
    over = f"{runs} over {listed(axes, 6)}" if axes else runs
    by = f"ranked by {lead_name(analysis)}" if analysis.lead else ""
    return f"{', '.join(filter(None, [over, held, by]))}."


def claim_findings(analysis: Analysis, outcomes: list[Judgement]) -> list[Finding]:
    """One for each model that is said to be better."""
    by_model = defaultdict(list)
    for outcome in outcomes:
        by_model[outcome.model].append(outcome)
    return [
        against_rivals(analysis, some) if len(some) > 1 else _one_claim(analysis, some[0])
        for some in by_model.values()
    ]


def basis(analysis: Analysis) -> str:
    """Which kinds of luck the report's tests counted. The page says that once."""
    boards = analysis.boards(analysis.conditions)
    return rests_on(bases_of(analysis.claims).union(*(board.bases for board in boards)))


def _one_claim(analysis: Analysis, outcome: Judgement) -> Finding:
    return Finding(
        "head-to-head",
        f"{verdicts.question(analysis, outcome)} {verdicts.answer(outcome)}",
        verdicts.explain(analysis, outcome),
        verdicts.points(analysis, outcome),
        verdicts.details(outcome),
    )
