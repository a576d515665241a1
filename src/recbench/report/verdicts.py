"""A claim's verdicts in words."""

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.fairness import EQUAL_HISTORIES
from recbench.consistency.stats.claims import Judgement
from recbench.consistency.stats.evidence import SCORES_ALONE
from recbench.consistency.stats.leaderboards import axes_among
from recbench.consistency.stats.significance import (
    DECIDED,
    EQUIVALENT,
    HOLDS,
    REVERSED,
    UNDECIDED,
)
from recbench.phrases import counted, listed
from recbench.report.paper_names import named, where
from recbench.report.text import gain, interval, score, span
from recbench.report.words import (
    BY_CHANCE,
    MOST_NAMED,
    THESE_SETTINGS,
    data_named,
    data_place,
    judged_places,
    kind,
    noun,
    opened,
    sentences,
    share,
    under,
)


def pair_names(analysis: Analysis, outcome: Judgement) -> tuple[str, str]:
    return named(analysis.grid, outcome.model), named(analysis.grid, outcome.rival)


def question(analysis: Analysis, outcome: Judgement) -> str:
    return "Does {} beat {}?".format(*pair_names(analysis, outcome))


def answer(outcome: Judgement) -> str:
    """The verdicts of all conditions, in a few words."""
    gaps = outcome.gaps
    if not len(outcome.side):
        return "They never met."
    if gaps.unequal.all():
        return "There is no verdict, as their histories differ."
    if not outcome.tested.any():
        sides = {1: "It is ahead, but that", -1: "It is behind, but that"}
        sign, *others = set(np.sign(gaps.gap).tolist())
        return (
            f"{'It' if others else sides[sign]} was not tested." if gaps.gap.any() else "They tie."
        )
    words = _everywhere(outcome) or _somewhere(outcome)
    if words.startswith("It cannot"):
        return f"{words}."
    return f"{words}{', where both finished' if outcome.unmet else ''}{qualifier([outcome])}."


def qualifier(outcomes: list[Judgement]) -> str:
    """What the verdicts do not cover, as the end of an answer."""
    decided = [one.gaps.take(np.isin(one.verdicts, DECIDED)) for one in outcomes]
    tuned = f", {THESE_SETTINGS}" if any(gaps.tuned.any() for gaps in decided) else ""
    alone = any(SCORES_ALONE in gaps.basis for gaps in decided)
    return f"{tuned} (by the scores alone)" if alone else tuned


def _everywhere(outcome: Judgement) -> str:
    """What holds in every condition needs no correction."""
    yes = "Yes, on average" if (outcome.gaps.least < 0).any() else "Yes"
    words = {HOLDS: yes, REVERSED: "No", EQUIVALENT: "They are equivalent"}
    verdict, *others = set(outcome.verdicts.tolist())
    return "" if others else words.get(verdict, "It cannot be told")


def _somewhere(outcome: Judgement) -> str:
    sure, seen = set(outcome.corrected) & set(DECIDED), set(outcome.verdicts) & set(DECIDED)
    if {HOLDS, REVERSED} <= sure:
        return "It depends"
    if HOLDS in sure:
        return "Yes, where it can be told" if seen == {HOLDS} else "In part"
    if REVERSED in sure:
        return "Not everywhere" if HOLDS in seen else "No, where it can be told"
    if sure == seen == {EQUIVALENT}:
        return "They are equivalent, where it can be told"
    return "It cannot be told overall" if seen else "It cannot be told"


def points(analysis: Analysis, outcome: Judgement) -> list[str]:
    """A line for each condition, or else for each data set, or else one in all."""
    conditions = outcome.conditions.tolist()
    if len(conditions) <= MOST_NAMED:
        place = judged_places(analysis)
        return [opened(place[c], _in_one(analysis, outcome, at)) for at, c in enumerate(conditions)]
    data = analysis.grid.labels_at("data")[conditions]
    if len(analysis.data_sets) > MOST_NAMED:
        return [_tally(analysis, outcome, np.ones(len(data), dtype=bool))]
    return [
        opened(data_place(analysis, name), _tally(analysis, outcome, data == name))
        for name in dict.fromkeys(data)
    ]


def explain(analysis: Analysis, outcome: Judgement) -> str:
    """What the points do not say by themselves."""
    if not len(outcome.side):
        return _apart(analysis, outcome)
    return sentences(undone(outcome), _reversal(analysis, outcome), histories(analysis, outcome))


def undone(outcome: Judgement) -> str:
    """Say which kinds of verdict the correction over the conditions leaves none of."""
    lost = set(outcome.verdicts) - set(outcome.corrected)
    if _everywhere(outcome) or not lost:
        return ""
    words = {HOLDS: "win", REVERSED: "loss", EQUIVALENT: "equivalence"}
    each = listed([word for verdict, word in words.items() if verdict in lost])
    return (
        f"Each {each} here {BY_CHANCE}: none survives a correction for all {outcome.tested.sum()}."
    )


def histories(analysis: Analysis, outcome: Judgement) -> str:
    """Why some conditions have no verdict, and the fix."""
    grid, unequal = analysis.grid, outcome.conditions[outcome.gaps.unequal]
    if not len(unequal):
        return ""
    more, less = pair_names(analysis, outcome)
    if grid.history[grid.protocol_of(unequal[0]), grid.models.index(outcome.model)] < 0:
        more, less = less, more
    rest = (
        ""
        if outcome.gaps.unequal.all()
        else f", so {counted(len(unequal), 'gap has', 'gaps have')} no verdict"
    )
    return (
        f"Without a refit, {more} read each user's validation items before the test and {less} "
        f"did not{rest}. {EQUAL_HISTORIES}"
    )


def details(outcome: Judgement) -> str:
    unmet = f"They did not both finish in {counted(outcome.unmet, 'other case')}."
    return sentences(
        *_caveats(outcome), _advice(outcome), unmet if outcome.unmet and len(outcome.side) else ""
    )


def _advice(outcome: Judgement) -> str:
    """What would settle the undecided conditions."""
    needed = outcome.seeds_needed[outcome.verdicts == UNDECIDED]
    gap = f"a gap as small as the {share(outcome.margin)} margin"
    finite, endless = needed[np.isfinite(needed)], int(np.isinf(needed).sum())
    if len(finite):
        seeds = span(f"{finite.min():,.0f}", f"{finite.max():,.0f}")
        rest = ", where seeds can do it. Elsewhere only more users would" if endless else ""
        return f"Finding {gap} would take about {seeds} seeds{rest}."
    if endless:
        return f"More seeds would not find {gap}: only more users would help."
    if (outcome.open & (outcome.gaps.fits < 2)).any():
        return "Run several seeds, as with seed=0,1,2, to test the models."
    if (~outcome.tested & ~outcome.gaps.unequal).any():
        return "Every seed gave the same gap, so a test needs the per-user results of run folders."
    return ""


def _apart(analysis: Analysis, outcome: Judgement) -> str:
    """Why two models never met."""
    one, other = (
        {row.labels.get("refit") for row in analysis.grid.rows if row.ok and row.model == name}
        for name in (outcome.model, outcome.rival)
    )
    if one ^ other != {"true", "false"}:
        return "The two did not both finish on any one split."
    refitted, plain = pair_names(analysis, outcome)[:: 1 if "true" in one else -1]
    return f"{refitted} was refitted on the validation items and {plain} was not. {EQUAL_HISTORIES}"


def _in_one(analysis: Analysis, outcome: Judgement, at: int) -> str:
    (model, rival), gaps = pair_names(analysis, outcome), outcome.gaps
    scores = f"{model} scores {score(gaps.score[at])} and {rival} {score(gaps.rival_score[at])}"
    if not outcome.tested[at]:
        return f"{scores}."
    told = {
        HOLDS: "is significant",
        REVERSED: "is significant",
        EQUIVALENT: f"lies within the {share(outcome.margin)} margin",
        UNDECIDED: "may be noise",
    }[outcome.verdicts[at]]
    middle, low, high = (part[at] for part in outcome.gains)
    size = "" if np.isnan(middle) else f" of {gain(middle)} ({interval(low, high)})"
    return f"{scores}. The gap{size} {told}."


def _tally(analysis: Analysis, outcome: Judgement, here: np.ndarray) -> str:
    (model, rival), total = pair_names(analysis, outcome), int(here.sum())
    if total == 1:
        return _in_one(analysis, outcome, int(here.argmax()))
    gaps, tested = outcome.gaps.gap[here], int(outcome.tested[here].sum())
    name = kind(analysis, outcome.conditions[here].tolist())
    observed = f"{model} is ahead of {rival} {under(int((gaps > 0).sum()), total, name)}"
    if (gaps < 0).all():
        observed = f"{model} is behind {rival} {under(total, total, name)}"
    if ties := int((gaps == 0).sum()):
        observed += f", and tied in {ties:,}"
    if not np.isnan(gains := outcome.gains[0][here]).any():
        observed += f", with gaps of {span(gain(gains.min()), gain(gains.max()))}"
    if not tested:
        return f"{observed}."
    meanings = {
        HOLDS: "significantly better",
        REVERSED: "significantly worse",
        EQUIVALENT: f"equivalent (within {share(outcome.margin)})",
    }
    counts = {text: int((outcome.verdicts[here] == one).sum()) for one, text in meanings.items()}
    shown = [f"{text} in {'each' if n == total else n}" for text, n in counts.items() if n]
    found = f"It is {listed(shown)}" if shown else "None of the gaps is significant"
    if shown and (unsettled := tested - sum(counts.values())):
        found += f", and {unsettled:,} cannot be told"
    if tested < total:
        found += f"; {counted(total - tested, 'gap')} could not be tested"
    return f"{observed}. {found}."


def _reversal(analysis: Analysis, outcome: Judgement) -> str:
    """Which choice turns the lead round, with one case of it. A few points show that themselves."""
    grid, model = analysis.grid, named(analysis.grid, outcome.model)
    if len(outcome.side) <= MOST_NAMED:
        return ""
    if not outcome.flips:
        return _exception(analysis, outcome) if {HOLDS, REVERSED} <= set(outcome.corrected) else ""
    flip, *others = outcome.flips
    often = f" in {flip.count:,} of {flip.pairs:,} comparisons" if flip.pairs > 1 else ""
    if flip.axis != "data" and len(analysis.data_sets) > 1:
        often += f", on {data_named(analysis, flip.data)}"
    ahead, behind = (where(grid, at, [flip.axis]) for at in (flip.ahead, flip.behind))
    held = [a for a in axes_among(grid, outcome.conditions.tolist()) if a != flip.axis]
    place = f" ({where(grid, flip.ahead, held)})" if held else ""
    what = "a significant lead" if outcome.tested.any() else "the mean scores"
    also = " or the ".join(noun(other.axis) for other in others)
    return sentences(
        f"Changing the {noun(flip.axis)} alone reverses {what}{often}: {model} is ahead {ahead} "
        f"and behind {behind}{place}.",
        f"So does changing the {also}." if also else "",
    )


def _exception(analysis: Analysis, outcome: Judgement) -> str:
    """What all the conditions of the rarer verdict have in common, if anything."""
    grid, verdict = analysis.grid, min((REVERSED, HOLDS), key=outcome.count)
    rare = outcome.conditions[outcome.verdicts == verdict].tolist()
    differing = axes_among(grid, rare)
    shared = [a for a in axes_among(grid, outcome.conditions.tolist()) if a not in differing]
    how, place = "better" if verdict == HOLDS else "worse", where(grid, rare[0], shared)
    return f"{named(grid, outcome.model)} is significantly {how} only {place}." if shared else ""


def _caveats(outcome: Judgement) -> list[str]:
    gaps, decided, found = outcome.gaps, outcome.side != 0, []

    def some(count: int) -> str:
        return (
            "The significant gap" if decided.sum() == 1 else f"Of the significant gaps, {count:,}"
        )

    if small := int((decided & outcome.small).sum()):
        verb = "is" if small == 1 else "are"
        found.append(f"{some(small)} {verb} small: under {share(outcome.margin)} of the score.")
    if mixed := int((decided & (gaps.least < 0) & (gaps.most > 0)).sum()):
        verb = "has" if mixed == 1 else "have"
        found.append(f"{some(mixed)} {verb} a replicate that goes the other way.")
    return found
