"""One model's claims against several rivals, in words."""

from collections import defaultdict

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.claims import Judgement
from recbench.consistency.stats.significance import (
    AHEAD,
    BEHIND,
    EQUIVALENT,
    HOLDS,
    REVERSED,
    TIED,
    UNDECIDED,
    UNEQUAL,
)
from recbench.phrases import listed
from recbench.report import verdicts
from recbench.report.paper_names import named
from recbench.report.section import Finding
from recbench.report.text import capital
from recbench.report.words import BY_CHANCE, MOST_NAMED, kind, models_named, opened, places, under

_VERBS = {
    HOLDS: "beats",
    REVERSED: "loses to",
    EQUIVALENT: "is equivalent to",
    UNDECIDED: "cannot be told from",
    AHEAD: "is ahead, with no test, of",
    BEHIND: "is behind, with no test,",
    TIED: "ties with",
    UNEQUAL: "read other histories than",
}


def against_rivals(analysis: Analysis, outcomes: list[Judgement]) -> Finding:
    model = named(analysis.grid, outcomes[0].model)
    # By condition and verdict, the rivals.
    rivals: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    by_answer = defaultdict(list)
    for outcome in outcomes:
        by_answer[verdicts.answer(outcome)].append(outcome.rival)
        for condition, verdict in zip(outcome.conditions.tolist(), outcome.verdicts, strict=True):
            rivals[condition][verdict].append(outcome.rival)
    conditions = sorted(rivals)
    met = {outcome.rival for outcome in outcomes if len(outcome.side)}
    if len(conditions) <= MOST_NAMED and len(met) == len(outcomes):
        points = [
            opened(place, f"{model} {_fates(analysis, rivals[condition])}.")
            for condition, place in zip(conditions, places(analysis, conditions), strict=True)
        ]
    else:
        points = [
            f"Against {models_named(analysis, names, 12)}: {answer.lower()}"
            for answer, names in by_answer.items()
        ]
    whom = (
        "every rival" if len(outcomes) > 2 else models_named(analysis, (o.rival for o in outcomes))
    )
    answer = _answer(analysis, outcomes, rivals)
    unequal = next(filter(None, (verdicts.histories(analysis, one) for one in outcomes)), "")
    return Finding("head-to-head", f"Does {model} beat {whom}? {answer}.", unequal, points)


def _fates(analysis: Analysis, rivals: dict[str, list[str]]) -> str:
    found = [
        f"{verb} {models_named(analysis, rivals[v])}" for v, verb in _VERBS.items() if v in rivals
    ]
    return "; it ".join(found)


def _answer(
    analysis: Analysis, outcomes: list[Judgement], rivals: dict[int, dict[str, list[str]]]
) -> str:
    conditions = sorted(rivals)
    if not any(outcome.tested.any() for outcome in outcomes):
        return "It was not tested"
    won = [at for at in conditions if len(rivals[at].get(HOLDS, ())) == len(outcomes)]
    if won == conditions:
        return f"Yes{verdicts.qualifier(outcomes)}"
    if any(
        len(outcome.side) and outcome.count(REVERSED) == len(conditions) for outcome in outcomes
    ):
        return f"No{verdicts.qualifier(outcomes)}"
    if not won:
        return "That was not shown" if len(conditions) == 1 else "That was not shown anywhere"
    place = under(len(won), len(conditions), kind(analysis, conditions))
    if len(won) <= 2:
        named_places = dict(zip(conditions, places(analysis, conditions), strict=True))
        place = listed([named_places[at] for at in won])
    sure = set(won).intersection(*(o.conditions[o.corrected == HOLDS].tolist() for o in outcomes))
    doubt = verdicts.qualifier(outcomes) if sure else f", but that {BY_CHANCE}"
    return f"{capital(place)}, yes{doubt}"
