"""A paragraph that states the protocol in full, for a paper's methods section."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.fairness import unequal_histories
from recbench.consistency.grid import Grid
from recbench.consistency.load.row import Row
from recbench.consistency.names import ordered_labels
from recbench.consistency.stats.across import TOO_FEW
from recbench.consistency.stats.claims import bases_of
from recbench.consistency.stats.evidence import REPLICATES, SCORES_ALONE, SINGLE_FITS
from recbench.phrases import counted, listed
from recbench.report.paper_names import data_name, label_name, metric_name, model_name, named
from recbench.report.text import span
from recbench.report.words import noun, share
from recbench.runs.result import SearchRecord

_ALL = 10**6
_TUNING = {
    "default": "kept their default values",
    "tuned": "were tuned beforehand on this data and protocol",
    "transferred": "were tuned under another protocol or loss",
    "searched": "were chosen anew within each protocol",
}
_SEARCHES = {
    "none": "not at all",
    "grid": "over their whole grid",
    "sequential": "one at a time from a random start",
    "tpe": "by a tree-structured Parzen estimator",
}
_CORRECTIONS = {
    "rank": ", with ranks scaled up to the whole catalogue",
    "mle": ", with a maximum-likelihood correction",
}
_TESTS = {
    REPLICATES: "over users and replicates together (the Obuchowski-Rockette-Hillis method)",
    SINGLE_FITS: "by a paired t test over users where each model was fitted once and draws no "
    "random numbers",
    SCORES_ALONE: "by a t test over the replicates' scores, which leaves out the variance of a "
    "test set that they share",
}


def methods(analysis: Analysis) -> str:
    grid = analysis.grid
    rows = [row for row in grid.rows if row.ok]
    models = listed([named(grid, grid.models[model]) for model in sorted(analysis.order)], _ALL)
    versions = sorted({v for row in rows if (v := row.record.provenance.versions.get("recbench"))})
    tool = f" with recbench {listed(versions)}" if versions else ""
    sentences = [f"We evaluated {models}{tool}."]
    sentences += [_axis(grid, rows, axis) for axis in grid.axes]
    sentences += _cases([row for row in rows if row.run])
    if unequal_histories(grid):
        sentences.append("Without a refit, they were not tested against the other models.")
    if outside := list(dict.fromkeys(model_name(row.model) for row in rows if row.outside)):
        sentences.append(f"The lists of {listed(outside, _ALL)} were made by another tool.")
    sentences += [_tuning(rows), _replicates(analysis, rows), _statistics(analysis)]
    return " ".join(filter(None, sentences))


def protocol_in_words(row: Row) -> str:
    """How a run was split and ranked, or "" where it does not record that."""
    split, ranked = _split(row), _sampling(row)
    return f"We split {split}, and rank against {ranked}." if split and ranked else ""


def _cases(rows: list[Row]) -> Iterator[str]:
    """What was ranked, and from which history."""
    kept = [row.record.protocol.data.repeats == "keep" for row in rows]
    handed = ["test_cases" in row.record.counts for row in rows]
    if not all(kept):
        which = "Unless repeats were kept, a" if any(kept) else "A"
        seen = (
            "the items of each history"
            if any(handed)
            else "each user's training and validation items"
        )
        yield (
            f"{which} user's repeated interactions with one item were reduced to the earliest. "
            f"{_learned_from(rows)} ranking left out {seen}."
        )
    if any(kept):
        yield "With repeats kept, a pair had a row for each time, and no item was left out."
    if any(row.record.fit.sequential and not own for row, own in zip(rows, handed, strict=True)):
        yield "Sequential models read each user's training and validation items at test time."
    origins = defaultdict(list)
    for row in rows:
        origins[row.record.fit.features].append(row.labels.get("data", ""))
    for origin, sets in origins.items():
        if origin:
            yield f"Models could read item features{_on(sets, rows)}: {origin}."
    if any(row.record.protocol.split.target == "successive" for row in rows):
        yield "A user with several targets counted once, with their mean."
    if names := list(dict.fromkeys(model_name(r.model) for r in rows if r.record.fit.as_learned)):
        yield f"{listed(names, _ALL)} read no history, and scored each user as learned in training."


def _learned_from(rows: list[Row]) -> str:
    refits = {row.labels.get("refit") == "true" for row in rows}
    if all(refits):
        return "Test"
    subject = "Unless refitted, models" if any(refits) else "Models"
    return f"{subject} learned from the training part alone, and test"


def _axis(grid: Grid, rows: list[Row], axis: str) -> str:
    """Each of an axis' labels, spelled out where the runs recorded what they stand for.

    A data set may give a label its own meaning, as it does the stopping rule, or lack a label.
    """
    first: dict[tuple[str, str, bool], Row] = {}
    for row in rows:
        if axis in ("stopping", "refit") and row.is_guest(axis):
            continue  # it records the label that it ran under, and not this one
        unvalidated = axis == "stopping" and not row.record.protocol.split.validates
        is_cold = axis == "sampling" and "candidates" in row.record.counts
        key = row.labels.get(axis, ""), row.labels.get("data", ""), unvalidated or is_cold
        # A run on an exported split bears the original's labels, but not its settings.
        if key[0] and (key not in first or first[key].given):
            first[key] = row
    if not first or (axis == "search" and {label for label, *_ in first} == {"none"}):
        return ""
    opening, spell = _SENTENCES.get(axis, ("", lambda _: ""))
    used_on: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (label, data, _), row in first.items():
        used_on[label, spell(row)].append(data)
    spelled = all(meaning for _, meaning in used_on)
    phrases = []
    for (label, meaning), sets in used_on.items():
        if axis == "data":
            phrases.append(data_name(label) + f" ({meaning})" * spelled)
        else:
            name, typed = label_name(grid, axis, label), f"{axis}={label}"
            if spelled:  # a split has a name that its description does not give away
                name = (
                    f"{meaning} ({f'{name}, ' if axis == 'split' and name != label else ''}{typed})"
                )
            phrases.append(name + _on(sets, rows))
    if not spelled:
        labels = list(dict.fromkeys(phrases))
        return f"The {noun(axis)}{'s were' if len(labels) > 1 else ' was'} {listed(labels, _ALL)}."
    return f"{opening} {'; or '.join(phrases) if axis != 'data' else listed(phrases, _ALL)}."


def _on(data: list[str], rows: list[Row]) -> str:
    """Name the data sets that a phrase is true of, unless it is true of all."""
    everywhere = set(data) == {row.labels.get("data", "") for row in rows}
    return "" if everywhere else f" on {listed(list(dict.fromkeys(map(data_name, data))), _ALL)}"


def _data(row: Row) -> str:
    data = row.record.protocol.data
    parts = ["synthetic"] if data.source == "demo" else []
    if data.min_rating is not None:
        parts.append(f"ratings of {data.min_rating:g} and up")
    if data.min_timestamp is not None:
        parts.append(f"from timestamp {data.min_timestamp}")
    if data.max_timestamp is not None:
        parts.append(f"up to timestamp {data.max_timestamp}")
    if data.events and data.events != ["all"]:
        parts.append(f"only the events {listed(data.events, _ALL)}")
    if row.record.counts.get("dropped_label"):
        parts.append("rows with a negative label dropped")
    if data.repeats == "keep":
        parts.append("repeats kept")
    counts = [row.record.counts.get(name) for name in ("users", "items", "interactions")]
    if None not in counts:
        sizes = "{:,} users, {:,} items and {:,} interactions".format(*counts)
        parts.append(f"{sizes} with filter {row.labels.get('filter')}")
    return "; ".join(parts)


def _filter(row: Row) -> str:
    users, items = row.record.protocol.filter.min_user, row.record.protocol.filter.min_item
    if users is None or items is None:
        return ""
    if max(users, items) <= 1:
        return "no user or item"
    where = " in the training part" if row.record.protocol.filter.rows == "train" else ""
    few = f"users with under {users} items and items with under {items} users"
    return f"{few}{where}, until none was left"


def _split(row: Row) -> str:
    split = row.record.protocol.split
    is_users_own = "params" in split.model_fields_set
    return split.description or ("by a function of our own" if is_users_own else "")


def _sampling(row: Row) -> str:
    sampling = row.record.protocol.sampling
    if sampling.distribution == "full":
        is_cold = "candidates" in row.record.counts
        return "the cold items of their own part" if is_cold else "the whole catalogue"
    if not sampling.negatives:
        return ""
    how = "uniformly" if sampling.distribution == "uniform" else "by popularity"
    per = "per user, all distinct" if sampling.per == "user" else "per held-out item"
    correction = _CORRECTIONS.get(sampling.correction, "")
    return f"{sampling.negatives:,} negatives drawn {how} {per}{correction}"


def _search(row: Row) -> str:
    search = row.record.protocol.search
    if search.name == "race":
        return _race(search)
    parts = [_SEARCHES.get(search.name or "", "")]
    parts += [f"in at most {search.trials} trials"] if search.trials else []
    parts += ["pruning those that lagged"] if search.prune else []
    if search.patience:
        parts.append(f"leaving each after {counted(search.patience, 'value')} with no gain")
    return ", ".join(parts) if parts[0] else ""


def _race(search: SearchRecord) -> str:
    trials = f" of {counted(search.trials, 'trial')}" if search.trials else ""
    pruned = "" if search.prune is False else "stopped lagging trials early, "
    return (
        f"by a race{trials} for each model within each split and seed, which began with settings "
        f"that did well on other data, went on near the best so far, {pruned}and moved past the "
        "edge of a range where the best value lay on it"
    )


def _stopping(row: Row) -> str:
    rule = row.record.protocol.stopping
    if rule.patience is None or rule.max_epochs is None:
        return ""
    if not row.record.protocol.split.validates:
        return f"after {counted(rule.max_epochs, 'epoch')} where there was no validation"
    sample, every = rule.valid_users, rule.valid_every
    users, cases = (row.record.counts.get(key) or 0 for key in ("valid_users", "valid_cases"))
    sampled = ""
    if sample and sample < max(users, cases):
        sampled = f" on {sample:,} sampled {'cases' if cases > users else 'users'}"
    measured = "" if every in (1, "auto") else f"measured every {every} epochs, "
    return (
        f"after {counted(rule.patience, 'epoch')} with no gain in full-ranking validation "
        f"{metric_name(rule.metric or 'ndcg@10')}"
        f"{sampled}, "
        f"{measured}or after {rule.max_epochs} in all, and the best epoch was tested"
    )


def _refit(row: Row) -> str:
    if row.labels["refit"] != "true":
        return "the one that validation chose"
    return "fitted afresh on training and validation, with the chosen settings and epochs"


def _part_of(some: list[Row], runs: list[Row]) -> str:
    """Say which of a model's runs these are, unless they are all."""
    if len(some) == len(runs):
        return ""
    used = {
        axis: ordered_labels(row.labels.get(axis, "") for row in some) for axis in some[0].labels
    }
    matching = [row for row in runs if all(row.labels.get(a, "") in used[a] for a in used)]
    if len(matching) > len(some):  # no choice of labels picks them out
        return " under some protocols"
    narrowed = [a for a in used if {row.labels.get(a, "") for row in runs} != set(used[a])]
    return " with " + " ".join(f"{axis}={','.join(used[axis])}" for axis in narrowed)


def _tuning(rows: list[Row]) -> str:
    tunable = defaultdict(list)
    for row in rows:
        unset = row.record.fit.params.keys() - row.record.explicit.keys()
        if unset and not row.outside:
            tunable[row.model].append(row)
    phrases = []
    for tuning, phrase in _TUNING.items():
        models = defaultdict(list)
        for model, runs in tunable.items():
            if some := [row for row in runs if row.record.fit.tuning == tuning]:
                models[_part_of(some, runs)].append(model_name(model))
        if models:
            groups = [f"for {listed(names, _ALL)}{on}" for on, names in models.items()]
            phrases.append(f"{phrase} {', and '.join(groups)}")
    budgets = defaultdict[tuple[str, int], dict[str, None]](dict)
    for row in rows:
        if search := row.record.fit.tuned_by:
            budgets[search.search, search.trials][model_name(row.model)] = None
    spent = [
        f"{counted(trials, 'trial')} of {'TPE' if name == 'tpe' else name} search for "
        + listed(list(models), _ALL)
        for (name, trials), models in budgets.items()
    ]
    fixed = {
        f"{key}={value} for {model_name(row.model)}": None
        for row in rows
        for key, value in row.record.explicit.items()
        if key.partition(".")[0] not in ("name", "path", "columns") and f"{key}=" not in row.model
    }
    sentences = [f"Hyperparameters {'; and they '.join(phrases)}."] if phrases else []
    sentences += [f"The earlier tuning took {'; and '.join(spent)}."] * bool(spent)
    return " ".join(sentences + [f"We set {listed(list(fixed), _ALL)}."] * bool(fixed))


def _replicates(analysis: Analysis, rows: list[Row]) -> str:
    counts = (~np.isnan(analysis.grid.scores[analysis.conditions])).sum(axis=2)
    seeds = list(dict.fromkeys(row.replicate[0] for row in rows if row.replicate[0]))
    seeded = f" (seed{'s' * (len(seeds) > 1)} {listed(seeds, 10)})" if seeds else ""
    many = span(str(counts[counts > 0].min()), str(counts.max()))
    over = f"as the mean of {many} replicates" if counts.max() > 1 else "from one replicate"
    grid = analysis.grid
    shown = [grid.metric_of(c) for part in analysis.main_conditions for c in part]
    names = dict.fromkeys(metric_name(metric, grid.traits) for metric in shown)
    return f"We report {listed(list(names), _ALL)}, {over}{seeded}."


def _statistics(analysis: Analysis) -> str:
    sentences = []
    if not analysis.effects.pairs.empty:
        sentences.append(
            "Rankings of the models were compared by Spearman's rank correlation (SRC) and the "
            "overlap of their top k (OR@k), within each data set."
        )
    bases = bases_of(analysis.duels.values())
    if bases:
        how = "; or ".join(text for basis, text in _TESTS.items() if basis in bases)
        sentences.append(
            f"Differences between models were tested pair by pair at the 5% level, "
            f"{how}. Ranges of ranks hold for all models at once, with 95%. "
            "Two models were called equivalent where the 90% interval of their difference "
            f"lay within {share(analysis.margin)} of the rival's score."
        )
    for (model, rival), settling in analysis.settling.items():
        sentences.append(
            f"For {model_name(model)} against {model_name(rival)}, seeds were added until a "
            f"verdict was reached, more seeds could not help, or {settling.looks[-1]} had run. "
            f"The level was shared among looks at {listed(list(map(str, settling.looks)), _ALL)} "
            "seeds, which widens that pair's intervals."
        )
    if analysis.effects.pairs["p"].notna().any():
        sentences.append(
            "A choice was said to change the order of the models where a test of inequality "
            "constraints rejected one common order, at the 5% level against the usual choice, with "
            "Holm's correction within each data set."
        )
    if any(claim.verdict != TOO_FEW for claim in analysis.general):
        sentences.append(
            "Claims over the data sets were tested by a t test of the log ratios of the scores, "
            "with each data set as one unit and Holm's correction over the rivals."
        )
    return " ".join(sentences)


_SENTENCES: dict[str, tuple[str, Callable[[Row], str]]] = {
    "data": ("The data was", _data),
    "filter": ("We dropped", _filter),
    "split": ("We split", _split),
    "sampling": ("Held-out items were ranked against", _sampling),
    "search": ("Hyperparameters were searched on validation", _search),
    "stopping": ("Training stopped", _stopping),
    "refit": ("The tested model was", _refit),
}
