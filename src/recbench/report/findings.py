"""The main findings in plain sentences: the claims, the winner, and what changes the order."""

from collections import defaultdict
from dataclasses import replace

from recbench.consistency.analysis import Analysis
from recbench.consistency.load.rows import each_run_once
from recbench.consistency.stats.claims import bases_of
from recbench.phrases import counted, listed
from recbench.report import verdicts
from recbench.report.changes import order_findings
from recbench.report.section import Finding
from recbench.report.winner import winner
from recbench.report.words import noun, rests_on, sentences

MOST_SPELLED_OUT = 3  # more claims than this are read better from a table


def scope(analysis: Analysis) -> str:
    grid = analysis.grid
    runs = counted(len(each_run_once(grid.rows)), "run")
    models = counted(len(grid.models), "model")
    axes = [counted(len(grid.labels(axis)), noun(axis)) for axis in grid.varying]
    protocols = counted(len(grid.protocols), "protocol") + f" ({listed(axes, 6)})" * bool(axes)
    if len(axes) == 1 and grid.varying != ["data"]:
        protocols = axes[0]
    data = grid.labels("data")
    on = f" on {data[0]}" if len(data) == 1 and data[0] else ""
    by = f", ranked by {analysis.lead}" if analysis.lead else ""
    demo = any(row.record.protocol.data.source == "demo" for row in grid.rows)
    return f"{runs} of {models}{on} under {protocols}{by}." + " The demo data is synthetic." * demo


def main_findings(analysis: Analysis) -> list[Finding]:
    """The first answers the reader's question: their claim, or else which model is the best."""
    ranking = [winner(analysis), *order_findings(analysis)] if len(analysis.order) > 1 else []
    found = (claim_findings(analysis) if analysis.claims or analysis.own_models else []) + ranking
    # What the tests rest on is said again only where it changes.
    said = ""
    for place, finding in enumerate(found):
        if finding.basis == said:
            found[place] = replace(finding, basis="")
        said = finding.basis or said
    return found


def claim_findings(analysis: Analysis) -> list[Finding]:
    outcomes = analysis.claims or analysis.opening
    if len(outcomes) <= MOST_SPELLED_OUT:
        return [
            Finding(
                "head-to-head",
                f"{verdicts.question(outcome)} {verdicts.answer(outcome)}",
                verdicts.explain(analysis, outcome),
                verdicts.basis(outcome),
                verdicts.details(outcome),
            )
            for outcome in outcomes
        ]
    rivals: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        rivals[outcome.model][verdicts.answer(outcome)].append(outcome.rival)
    findings = []
    for model, answers in rivals.items():
        text = [
            f"Against {listed(names, 12)}: {answer.lower()}" for answer, names in answers.items()
        ]
        basis = rests_on(bases_of([outcome for outcome in outcomes if outcome.model == model]))
        question = f"Does {model} beat the others?"
        findings.append(Finding("head-to-head", question, sentences(*text), basis))
    return findings
