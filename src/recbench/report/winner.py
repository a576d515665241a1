"""Which model is the best, in words."""

from itertools import combinations

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.evidence import TUNED_ONCE
from recbench.consistency.stats.leaderboards import Board
from recbench.consistency.stats.significance import HOLDS, REVERSED
from recbench.consistency.stats.winners import Winners
from recbench.phrases import counted, listed
from recbench.report.paper_names import named
from recbench.report.section import Finding
from recbench.report.text import capital, percent, score, span, whole
from recbench.report.words import (
    BY_CHANCE,
    MOST_NAMED,
    THESE_SETTINGS,
    data_named,
    data_place,
    kind,
    lead_name,
    models_named,
    opened,
    places,
    sentences,
    under,
    untested,
)


def winner(analysis: Analysis) -> Finding:
    conditions = analysis.conditions
    boards, overall = analysis.boards(conditions), analysis.winners(conditions)
    by_data = {data: analysis.winners(some) for data, some in analysis.data_sets.items()}
    if len(conditions) <= MOST_NAMED:
        each = zip(places(analysis, conditions), boards, strict=True)
        points = [opened(place, _leader(analysis, board)) for place, board in each]
    elif len(by_data) <= MOST_NAMED:
        points = [
            capital(opened(data_place(analysis, data), _firsts(analysis, some, by_data[data])))
            for data, some in analysis.data_sets.items()
        ]
    else:
        points = [capital(_firsts(analysis, conditions, overall))]
    headline = f"{_headline(analysis, overall, by_data)}."
    return Finding(
        "main-table", headline, _upsets(analysis, boards), points, _reach(analysis, boards)
    )


def _headline(analysis: Analysis, overall: Winners, by_data: dict[str, Winners]) -> str:
    lead, what = lead_name(analysis), kind(analysis, analysis.conditions)
    if always := overall.always:
        total, names = overall.conditions, models_named(analysis, always)
        place = f" {under(total, total, what)}" if total > 1 else ""
        if len(always) > 1:
            return f"{names} tie for the best {lead}{place}"
        return f"{names} has the best {lead}{place}{_doubt(analysis, overall, always[0])}"
    if not overall.contested:
        if len(overall.unbeaten) != 1:
            return f"The best model by {lead} cannot be named, as results are missing"
        name, doubt = (
            models_named(analysis, overall.unbeaten),
            _doubt(analysis, overall, overall.unbeaten[0]),
        )
        return f"{name} has the best {lead} wherever it has a result{doubt}"
    asked = sum(len(conditions) > 1 for conditions in analysis.data_sets.values())
    if shown := [data for data, winners in by_data.items() if winners.depends(asked)]:
        place = f"on {data_named(analysis, shown)}" if len(by_data) > 1 else ""
        what = kind(analysis, analysis.data_sets[shown[0]])
        return capital(opened(place, f"the best model depends on the {what}"))
    if overall.depends():
        per_data = not any(winners.contested for winners in by_data.values())
        return (
            "The best model depends on the data set" if per_data else "No model is best everywhere"
        )
    for pair in combinations([model for model, _ in overall.firsts.most_common(MOST_NAMED)], 2):
        outcome = analysis.judge(*pair)
        here = np.isin(outcome.conditions, analysis.conditions)
        if {HOLDS, REVERSED} <= set(outcome.verdicts[here]):
            sure = {HOLDS, REVERSED} <= set(outcome.corrected[here])
            doubt = "" if sure else f", but that {BY_CHANCE}"
            return f"Which of {models_named(analysis, pair)} is better depends on the {what}{doubt}"
    if overall.all_beaten:
        return f"Every model is beaten somewhere, but that {BY_CHANCE}"
    doubt = "may be noise" if overall.tested else untested(analysis)
    return f"The observed winner changes with the {what}, but this {doubt}"


def _doubt(analysis: Analysis, winners: Winners, model: str) -> str:
    if winners.upsets:
        return ", but the replicates differ"
    if winners.unequal:
        return ", but the models read unequal histories"
    if not winners.tested:
        return f", but its lead {untested(analysis)}"
    if not winners.clear[model]:
        return ", but its lead may be noise"
    tuned = f", {THESE_SETTINGS}" if TUNED_ONCE in winners.bases else ""
    if winners.clear[model] < winners.firsts[model]:
        return f"{tuned}, but not always significantly"
    return tuned


def _leader(analysis: Analysis, board: Board) -> str:
    models = np.array(analysis.grid.models)
    best, points = models_named(analysis, models[board.best]), score(board.scores[board.leader])
    if board.best.sum() > 1:
        return f"{best} tie at {points}."
    if board.clear[board.leader]:
        return f"{best} scores {points} and beats every other model."
    if not board.others.any():
        return f"{best} scores {points}, and has no rival."
    if not board.leads.tested[board.others].any():
        return f"{best} is ahead with {points}."
    by_rank = np.argsort(board.ranking.ranks, kind="stable")
    rivals = models[by_rank[(board.may_be_best & board.others)[by_rank]]]
    return (
        f"{best} is ahead with {points}, but {models_named(analysis, rivals)} may be the best too."
    )


def _firsts(analysis: Analysis, conditions: list[int], winners: Winners) -> str:
    total, what = winners.conditions, kind(analysis, conditions)
    firsts: list[str] = []
    for model, count in winners.firsts.most_common():
        often = f" {under(count, total, what)}" if total > 1 else ""
        often = often.partition(" of ")[0] if firsts else often
        clear = f" (beating all others in {winners.clear[model]:,})" if winners.clear[model] else ""
        firsts.append(f"{named(analysis.grid, model)}{often}{clear}")
    if (rest := len(firsts) - MOST_NAMED) > 0:
        firsts[MOST_NAMED:] = [f"elsewhere to {counted(rest, 'other model')}"]
    return f"first place goes to {listed(firsts)}."


def _upsets(analysis: Analysis, boards: list[Board]) -> str:
    """Where the best by its own mean is behind on the replicates that it shares with another."""
    names = [named(analysis.grid, model) for model in analysis.grid.models]
    found = {
        f"{names[model]} is ahead of {names[board.leader]}": None
        for board in boards
        for model in np.flatnonzero(board.leads.gap < 0)
    }
    return f"On the replicates that both finished, {listed(list(found), 3)}." if found else ""


def _reach(analysis: Analysis, boards: list[Board]) -> str:
    """How many users were tested, and how small a gap they can show."""
    users = [n for b in boards if not np.isnan(n := analysis.grid.tested_users(b.condition))]
    gaps = [gap for board in boards if not np.isnan(gap := board.smallest_gap)]
    size = span(percent(min(gaps)), percent(max(gaps))) if gaps else ""
    order = ""
    if 1 < len(gaps) == len(boards) <= MOST_NAMED:
        size, order = listed(list(map(percent, gaps))), ", in the order above"
    return sentences(
        f"The scores are over {span(whole(min(users)), whole(max(users)))} users." if users else "",
        f"The smallest gap that these runs would reliably find is {size} of the best score{order}."
        if gaps
        else "",
    )
