"""Which model is the best, in words, and what that rests on."""

import math

from recbench.consistency.analysis import Analysis
from recbench.consistency.stats.evidence import SINGLE_FITS, TUNED_FILE
from recbench.consistency.stats.winners import Winners
from recbench.phrases import counted, listed
from recbench.report.section import Finding
from recbench.report.text import score, span
from recbench.report.verdicts import advice
from recbench.report.words import THESE_SETTINGS, kind, on_data, prefix, rests_on, sentences, under


def winner(analysis: Analysis) -> Finding:
    by_data = analysis.winners_by_data
    text = [_first_places(analysis, data, winners) for data, winners in by_data.items()]
    bases = {
        basis
        for winners in [analysis.winners, *by_data.values()]
        for basis in ([winners.basis] if winners.differ else winners.lead_bases)
    }
    bases |= {TUNED_FILE} & set(analysis.winners.lead_bases)
    uneven = "The models' means cover different replicates." * analysis.winners.uneven
    text += [_upsets(analysis), uneven, _remedy(analysis)]
    return Finding("leaderboards", f"{_headline(analysis)}.", sentences(*text), rests_on(bases))


def _headline(analysis: Analysis) -> str:
    overall, by_data, lead = analysis.winners, analysis.winners_by_data, analysis.lead
    if always := overall.always:
        name, total = kind(analysis, analysis.conditions), overall.conditions
        where = f" {under(total, total, name)}" if total > 1 else ""
        if len(always) > 1:
            return f"{listed(always)} tie for the best {lead}{where}"
        return f"{always[0]} has the best {lead}{where}{_doubt(overall, always[0])}"
    if not overall.contested:
        if len(overall.unbeaten) == 1:
            model = overall.unbeaten[0]
            return f"{model} has the best {lead} wherever it has a result{_doubt(overall, model)}"
        return f"The best model by {lead} cannot be named, as results are missing"
    if shown := [data for data, winners in by_data.items() if winners.depends]:
        where = f" on {listed(shown)}" if len(by_data) > 1 else ""
        return f"The best model depends on the protocol{where}"
    per_data = not any(winners.contested for winners in by_data.values())
    if overall.depends:
        return (
            "The best model depends on the data set" if per_data else "No model is best everywhere"
        )
    differ = "The observed winners differ" + " between the data sets" * per_data
    if overall.differ:
        return f"{differ}, but each model was fitted only once"
    return f"{differ}, but this may be noise"


def _doubt(winners: Winners, model: str) -> str:
    if winners.upsets:
        return ", but the replicates differ"
    if winners.unequal:
        return ", but the models read unequal histories"
    if not winners.tested:
        return ", but its lead was not tested"
    if not winners.clear[model]:
        return ", but its lead may be noise"
    fits = " among these fits" * (SINGLE_FITS in winners.lead_bases)
    fits += f", {THESE_SETTINGS}" if TUNED_FILE in winners.lead_bases else ""
    return fits + ", but not always significantly" * (winners.clear[model] < winners.firsts[model])


def _first_places(analysis: Analysis, data: str, winners: Winners) -> str:
    total, name = winners.conditions, kind(analysis, analysis.data_sets[data])
    several = len(analysis.data_sets) > 1
    if not winners.always:
        (model, count), *others = winners.firsts.most_common()
        places = [f"{model} {under(count, total, name)}", *(f"{m} under {n:,}" for m, n in others)]
        doubt = ", which may be noise" * (several and winners.contested and not winners.depends)
        return on_data(analysis, data, f"first place goes to {listed(places)}{doubt}.")
    alone = len(winners.leads) > 0 and len(winners.always) == 1
    leads = span(score(winners.leads.min()), score(winners.leads.max())) if alone else ""
    if several:
        verb = "comes" if len(winners.always) == 1 else "come"
        where = f" {under(total, total, name)}" if total > 1 else f" by {leads}" * alone
        doubt = _doubt(winners, winners.always[0]) * (
            alone and bool(analysis.winners.tested or winners.unequal)
        )
        return f"{prefix(analysis, data)}{listed(winners.always)} {verb} first{where}{doubt}."
    if not alone:
        return ""
    count = winners.clear.total()
    where = f" {under(count, total, name)}" if total > 1 else ""
    clear = f"It is significantly better than every other model{where}."
    return sentences(f"Its lead over the runner-up is {leads}.", clear * bool(count))


def _upsets(analysis: Analysis) -> str:
    """Where the best by its own mean is behind on the replicates that it shares with another."""
    found = [
        f"{model} is ahead of {best}"
        + f" under {counted(count, 'protocol')}" * (len(analysis.conditions) > 1)
        for (model, best), count in analysis.winners.upsets.items()
    ]
    return f"On the replicates that both finished, {listed(found, 3)}." if found else ""


def _remedy(analysis: Analysis) -> str:
    """What would settle whether the winners really differ."""
    overall, by_data = analysis.winners, analysis.winners_by_data
    if not overall.contested or overall.depends or any(w.depends for w in by_data.values()):
        return ""
    if overall.unequal:
        return "To settle it, give all models the same history with refit=true."
    if math.isnan(overall.p) or overall.basis == SINGLE_FITS:
        untested = "That was not tested. " * math.isnan(overall.p)
        return f"{untested}To settle it, sweep seed=0,1,2 or more and analyse the run folders."
    data = next((data for data, winners in by_data.items() if winners.contested), None)
    (model, _), (rival, _) = (overall if data is None else by_data[data]).firsts.most_common(2)
    duel = analysis.duels.get((model, rival))
    needed = advice(duel, analysis.judged_on(data)) if duel else ""
    return needed or "More seeds or more users would settle it."
