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
from recbench.report.words import (
    BY_CHANCE,
    MOST_NAMED,
    judged_places,
    kind,
    models_named,
    opened,
    under,
)

_FATES = {
    HOLDS: "beats {}",
    REVERSED: "loses to {}",
    EQUIVALENT: "is equivalent to {}",
    UNDECIDED: "cannot be told from {}",
    AHEAD: "is ahead of {}, with no test",
    BEHIND: "is behind {}, with no test",
    TIED: "ties with {}",
    UNEQUAL: "read other histories than {}",
}


def against_rivals(analysis: Analysis, outcomes: list[Judgement]) -> Finding:
    model, place = named(analysis.grid, outcomes[0].model), judged_places(analysis)
    rivals = _by_condition(outcomes)
    if len(place) <= MOST_NAMED:
        points = [opened(place[at], f"{model} {_fates(analysis, rivals[at])}.") for at in place]
    else:
        by_answer = defaultdict(list)
        for outcome in outcomes:
            by_answer[verdicts.answer(outcome)].append(outcome.rival)
        points = [
            f"Against {models_named(analysis, names, 12)}: {answer.lower()}"
            for answer, names in by_answer.items()
        ]
    # As for the main table's gain, a rival is the variant that validation chose.
    others = analysis.other_contenders(outcomes[0].model)
    chosen = [outcome for outcome in outcomes if outcome.rival in others] or outcomes
    whom = "every rival" if len(chosen) > 2 else models_named(analysis, (o.rival for o in chosen))
    whom += ", as chosen on validation" if len(chosen) < len(outcomes) else ""
    headline = f"Does {model} beat {whom}? {_answer(analysis, chosen, place)}."
    unequal = next(filter(None, (verdicts.histories(analysis, one) for one in outcomes)), "")
    return Finding("head-to-head", headline, unequal, points)


def _by_condition(outcomes: list[Judgement]) -> dict[int, dict[str, list[str]]]:
    """The rivals, by condition and verdict."""
    rivals: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        for condition, verdict in zip(outcome.conditions.tolist(), outcome.verdicts, strict=True):
            rivals[condition][verdict].append(outcome.rival)
    return rivals


def _fates(analysis: Analysis, rivals: dict[str, list[str]]) -> str:
    found = [
        phrase.format(models_named(analysis, rivals[verdict]))
        for verdict, phrase in _FATES.items()
        if verdict in rivals
    ]
    return "; it ".join(found) or "has no result beside a rival's"


def _answer(analysis: Analysis, outcomes: list[Judgement], place: dict[int, str]) -> str:
    if not any(outcome.tested.any() for outcome in outcomes):
        return "It was not tested"
    rivals = _by_condition(outcomes)
    won = [at for at in place if len(rivals[at].get(HOLDS, ())) == len(outcomes)]
    lost = [at for at in place if REVERSED in rivals[at]]
    if len(place) in (len(won), len(lost)):
        return f"{'Yes' if won else 'No'}{verdicts.qualifier(outcomes)}"
    if not won and not lost:
        return "That was not shown" if len(place) == 1 else "That was not shown anywhere"
    # These pick among the conditions, so they are corrected.
    sure = {
        "yes": set(won).intersection(*(o.conditions[o.corrected == HOLDS] for o in outcomes)),
        "no": {at for o in outcomes for at in o.conditions[o.corrected == REVERSED]},
    }
    parts = []
    for word, some in (("yes", won), ("no", lost)):
        named_places = listed([place[at] for at in some])
        if len(some) > 2:
            named_places = under(len(some), len(place), kind(analysis, list(place)))
        if some:
            parts.append(f"{word} {named_places}" + ("" if sure[word] else f", which {BY_CHANCE}"))
    return capital("; ".join(parts)) + verdicts.qualifier(outcomes)
