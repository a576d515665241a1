"""A claim's verdict in words."""

from collections.abc import Sequence

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.fairness import EQUAL_HISTORIES
from recbench.consistency.stats.claims import (
    EQUIVALENT,
    HOLDS,
    REVERSED,
    UNDECIDED,
    Judgement,
    bases_of,
)
from recbench.consistency.stats.evidence import SCORES_ALONE, SINGLE_FITS
from recbench.consistency.stats.leaderboards import axes_among
from recbench.phrases import counted, listed
from recbench.report.text import label, score, setting, signed, span
from recbench.report.words import (
    THESE_SETTINGS,
    kind,
    noun,
    prefix,
    rests_on,
    sentences,
    share,
    under,
)

_MOST_DATA_SETS = 4  # with more, a claim is tallied over all of them at once
_QUALIFIED = {SINGLE_FITS: " (for these fits only)", SCORES_ALONE: " (by the scores alone)"}


def question(outcome: Judgement) -> str:
    return f"Does {outcome.model} beat {outcome.rival}?"


def answer(outcome: Judgement, qualified: bool = True) -> str:
    """The verdict over all conditions, in a few words. A table qualifies all in its caption."""
    if not (total := len(outcome.side)):
        return "They never met."
    if outcome.gaps.unequal.all():
        return "There is no verdict, as their histories differ."
    if not outcome.tested.any():
        return "It was not tested." if outcome.gaps.gap.any() else "They tie."
    holds, reverses, same = (outcome.count(v) for v in (HOLDS, REVERSED, EQUIVALENT))
    if not holds + reverses + same:
        return "It cannot be told."
    if holds and reverses:
        words = "It depends"
    elif holds == total:
        words = "Yes, on average" if (outcome.gaps.least < 0).any() else "Yes"
    elif holds:
        words = "In part" if same else "Yes, where it can be told"
    else:
        words = "No" if reverses else "They are equivalent"
        words += ", where it can be told" * (reverses + same < total)
    decided = np.isin(outcome.verdicts, (HOLDS, REVERSED, EQUIVALENT))
    words += f", {THESE_SETTINGS}" if outcome.gaps.tuned[decided].any() else ""
    bases = outcome.gaps.basis[decided & qualified]
    return words + next((text for name, text in _QUALIFIED.items() if name in bases), "") + "."


def explain(analysis: Analysis, outcome: Judgement) -> str:
    """The sentences behind an answer."""
    if not len(outcome.side):
        return _apart(analysis, outcome)
    data = analysis.grid.labels_at("data")[outcome.conditions]
    if len(analysis.data_sets) > _MOST_DATA_SETS:
        parts = [("Over all data sets, ", np.ones(len(data), dtype=bool))]
    else:
        parts = [(prefix(analysis, name), data == name) for name in dict.fromkeys(data)]
    found = [opening + _tally(analysis, outcome, here) for opening, here in parts]
    return sentences(*found, _reversal(analysis, outcome), histories(analysis, outcome))


def histories(analysis: Analysis, outcome: Judgement) -> str:
    """Why some conditions have no verdict, and the fix."""
    grid, unequal = analysis.grid, outcome.conditions[outcome.gaps.unequal]
    if not len(unequal):
        return ""
    more, less = outcome.model, outcome.rival
    if grid.history[grid.protocol_of(unequal[0]), grid.models.index(more)] < 0:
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
    unmet *= bool(outcome.unmet and len(outcome.side))
    return sentences(*_caveats(outcome), advice(outcome), unmet)


def basis(outcome: Judgement) -> str:
    return rests_on(bases_of([outcome]))


def advice(outcome: Judgement, among: Sequence[int] | None = None) -> str:
    """What would settle the undecided conditions. Among some of them, it names the two models."""
    unsettled = outcome.verdicts == UNDECIDED
    gap = f"a gap as small as the {share(outcome.margin)} margin"
    if among is not None:
        unsettled &= np.isin(outcome.conditions, among)
        gap += f" between {outcome.model} and {outcome.rival}"
    needed = outcome.seeds_needed[unsettled]
    finite, endless = needed[np.isfinite(needed)], int(np.isinf(needed).sum())
    if len(finite):
        seeds = span(f"{finite.min():,.0f}", f"{finite.max():,.0f}")
        rest = f", and in {counted(endless, 'case')} only more users would help" * bool(endless)
        return f"Finding {gap} would take about {seeds} seeds{rest}."
    if endless:
        return f"More seeds would not find {gap}: only more users would help."
    if (unsettled & (outcome.gaps.fits < 2)).any():
        return "Run several seeds, as with seed=0,1,2, to test the models."
    if unsettled.any():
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
    refitted, plain = (outcome.model, outcome.rival)[:: 1 if "true" in one else -1]
    return f"{refitted} was refitted on the validation items and {plain} was not. {EQUAL_HISTORIES}"


def _tally(analysis: Analysis, outcome: Judgement, here: np.ndarray) -> str:
    model, rival, total = outcome.model, outcome.rival, int(here.sum())
    gaps, tested = outcome.gaps.gap[here], int(outcome.tested[here].sum())
    verdicts = outcome.verdicts[here]
    within = f"within {share(outcome.margin)} of {rival}'s score"
    if total == 1:
        own, other = outcome.gaps.score[here].item(), outcome.gaps.rival_score[here].item()
        told = {EQUIVALENT: f"was shown to be {within}", UNDECIDED: "may be noise"}
        how = told.get(verdicts.item(), "is significant") if tested else "was not tested"
        return f"{model} scores {score(own)} and {rival} {score(other)}. The gap {how}."
    name = kind(analysis, outcome.conditions[here].tolist())
    observed = f"{model} is ahead of {rival} {under(int((gaps > 0).sum()), total, name)}"
    if (gaps < 0).all():
        observed = f"{model} is behind {rival} {under(total, total, name)}"
    if ties := int((gaps == 0).sum()):
        observed += f", and tied in {ties:,}"
    if len(analysis.judged) == 1:
        observed += f", with gaps of {span(signed(gaps.min()), signed(gaps.max()))}"
    if not tested:
        return f"{observed}. None of the gaps was tested."
    meanings = {
        HOLDS: "significantly better",
        REVERSED: "significantly worse",
        EQUIVALENT: f"equivalent ({within})",
    }
    counts = {text: int((verdicts == verdict).sum()) for verdict, text in meanings.items()}
    shown = [f"{text} in {'each' if n == total else n}" for text, n in counts.items() if n]
    found = f"It is {listed(shown)}" if shown else "None of the gaps is significant"
    if shown and (unsettled := tested - sum(counts.values())):
        found += f", and {unsettled:,} cannot be told"
    if tested < total:
        found += f"; {counted(total - tested, 'gap')} could not be tested"
    return f"{observed}. {found}."


def _reversal(analysis: Analysis, outcome: Judgement) -> str:
    """Which choice turns the lead round, with one case of it."""
    grid = analysis.grid
    if not outcome.flips:
        return (
            _exception(analysis, outcome)
            if outcome.count(HOLDS) and outcome.count(REVERSED)
            else ""
        )
    flip, *others = outcome.flips
    often = f" in {flip.count:,} of {flip.pairs:,} comparisons" if flip.pairs > 1 else ""
    if flip.axis != "data" and len(analysis.data_sets) > 1:
        often += f", on {listed(flip.data)}"
    labels = {at: label(grid, flip.axis, at) for at in (flip.ahead, flip.behind)}
    held = [a for a in axes_among(grid, outcome.conditions.tolist()) if a != flip.axis]
    where = f" (with {setting(grid, flip.ahead, held)})" if held else ""
    what = "a significant lead" if outcome.tested.any() else "the mean scores"
    also = [noun(other.axis) for other in others]
    return (
        f"Changing the {noun(flip.axis)} alone reverses {what}{often}: {outcome.model} is ahead "
        f"with {labels[flip.ahead]} and behind with {labels[flip.behind]}{where}."
        + f" So does changing the {' or the '.join(also)}."
        * bool(also)
    )


def _exception(analysis: Analysis, outcome: Judgement) -> str:
    """What all the conditions of the rarer verdict have in common, if anything."""
    grid, verdict = analysis.grid, min((REVERSED, HOLDS), key=outcome.count)
    rare = outcome.conditions[outcome.verdicts == verdict].tolist()
    differing = axes_among(grid, rare)
    shared = [a for a in axes_among(grid, outcome.conditions.tolist()) if a not in differing]
    how = "better" if verdict == HOLDS else "worse"
    where = setting(grid, rare[0], shared)
    return f"{outcome.model} is significantly {how} only with {where}." if shared else ""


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
