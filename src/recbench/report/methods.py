"""A paragraph that states the protocol in full, for a paper's methods section."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.claims import bases_of
from recbench.consistency.evidence import REPLICATES, SCORES_ALONE, SINGLE_FITS
from recbench.consistency.fairness import unequal_histories
from recbench.consistency.names import ordered_labels
from recbench.consistency.row import Row
from recbench.phrases import counted, listed
from recbench.report.paper_names import data_name, metric_name, model_name
from recbench.report.text import span
from recbench.report.words import noun, share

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
    SINGLE_FITS: "by a paired t test over users of single fits, which leaves out the variance of "
    "training",
    SCORES_ALONE: "by a t test over the replicates' scores, which leaves out the variance of a "
    "test set that they share",
}


def methods(analysis: Analysis) -> str:
    grid = analysis.grid
    rows = [row for row in grid.rows if row.ok]
    models = listed([model_name(grid.models[model]) for model in sorted(analysis.order)], _ALL)
    versions = sorted(
        {v for row in rows if (v := row.recorded("provenance", "versions", "recbench"))}
    )
    tool = f" with recbench {listed(versions)}" if versions else ""
    sentences = [f"We evaluated {models}{tool}."]
    sentences += [_axis(rows, axis) for axis in grid.axes]
    if any(row.run for row in rows):
        sentences.append(
            "A user's repeated interactions with one item were reduced to the earliest. "
            f"{_learned_from(rows)} ranking left out each user's training and validation items."
        )
    if any(row.recorded("fit", "sequential") for row in rows):
        sentences.append(
            "Sequential models read each user's training and validation items at test time."
        )
    if unequal_histories(grid):
        sentences.append("Without a refit, they were not tested against the other models.")
    if outside := list(dict.fromkeys(model_name(row.model) for row in rows if row.outside)):
        sentences.append(f"The lists of {listed(outside, _ALL)} were made by another tool.")
    sentences += [_tuning(rows), _replicates(analysis, rows), _statistics(analysis)]
    return " ".join(filter(None, sentences))


def protocol_in_words(row: Row) -> str:
    """How a run was split and ranked, or "" where it does not record that."""
    split, ranked = (
        spell(row.recorded("protocol", axis) or {}, row)
        for axis, spell in (("split", _split), ("sampling", _sampling))
    )
    return f"We split {split}, and rank against {ranked}." if split and ranked else ""


def _learned_from(rows: list[Row]) -> str:
    refits = {row.labels.get("refit") == "true" for row in rows}
    if all(refits):
        return "Test"
    subject = "Unless refitted, models" if any(refits) else "Models"
    return f"{subject} learned from the training part alone, and test"


def _axis(rows: list[Row], axis: str) -> str:
    """Each of an axis' labels, spelled out where the runs recorded what they stand for.

    A data set may give a label its own meaning, as it does the stopping rule, or lack a label.
    """
    first: dict[tuple[str, str, bool], Row] = {}
    for row in rows:
        if axis in ("stopping", "refit") and row.is_guest(axis):
            continue  # it records the label that it ran under, and not this one
        unvalidated = axis == "stopping" and row.recorded("protocol", "split", "valid_ratio") == 0
        key = row.labels.get(axis, ""), row.labels.get("data", ""), unvalidated
        # A run on an exported split bears the original's labels, but not its settings.
        if key[0] and (key not in first or first[key].given):
            first[key] = row
    if not first or (axis == "search" and {label for label, *_ in first} == {"none"}):
        return ""
    opening, spell = _AXES.get(axis, ("", lambda *_: ""))
    used_on: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (label, data, _), row in first.items():
        used_on[label, spell(row.recorded("protocol", axis) or {}, row)].append(data)
    spelled = all(meaning for _, meaning in used_on)
    phrases = []
    for (label, meaning), sets in used_on.items():
        if axis == "data":
            phrases.append(data_name(label) + f" ({meaning})" * spelled)
        else:
            label = f"refit={label}" if axis == "refit" and spelled else label
            phrases.append((f"{meaning} ({label})" if spelled else label) + _on(sets, rows))
    if not spelled:
        labels = list(dict.fromkeys(phrases))
        return f"The {noun(axis)}{'s were' if len(labels) > 1 else ' was'} {listed(labels, _ALL)}."
    return f"{opening} {'; or '.join(phrases) if axis != 'data' else listed(phrases, _ALL)}."


def _on(data: list[str], rows: list[Row]) -> str:
    """Name the data sets that a phrase is true of, unless it is true of all."""
    everywhere = set(data) == {row.labels.get("data", "") for row in rows}
    return "" if everywhere else f" on {listed(list(dict.fromkeys(map(data_name, data))), _ALL)}"


def _data(values: dict[str, Any], row: Row) -> str:
    parts = ["synthetic"] if values.get("source") == "demo" else []
    if (rating := values.get("min_rating")) is not None:
        parts.append(f"ratings of {rating:g} and up")
    if (start := values.get("min_timestamp")) is not None:
        parts.append(f"from timestamp {start}")
    if (end := values.get("max_timestamp")) is not None:
        parts.append(f"up to timestamp {end}")
    if events := values.get("events"):
        parts.append(f"only the events {listed(events, _ALL)}")
    counts = [row.recorded("counts", name) for name in ("users", "items", "interactions")]
    if None not in counts:
        sizes = "{:,} users, {:,} items and {:,} interactions".format(*counts)
        parts.append(f"{sizes} with filter {row.labels.get('filter')}")
    return "; ".join(parts)


def _filter(values: dict[str, Any], _: Row) -> str:
    if "min_user" not in values:
        return ""
    users, items = values["min_user"], values["min_item"]
    if max(users, items) <= 1:
        return "no user or item"
    return f"users with under {users} items and items with under {items} users, until none was left"


def _split(values: dict[str, Any], row: Row) -> str:
    cut = _cut(values, row)
    if cut and values.get("ties") == "file":
        return f"{cut}, with equal times in the order of the file"
    by_user = values.get("name", "").startswith("to_")
    return cut + ", with equal times in a seeded random order" * by_user


def _cut(values: dict[str, Any], row: Row) -> str:
    name = values.get("name", "")
    if "folds" in values and name == "kfold":
        return (
            f"each user's interactions into {values.get('folds')} random folds, with one for test "
            "and an eighth of the rest for validation"
        )
    order = {
        "ro": "each user's interactions in random order",
        "to": "each user's interactions in time order",
        "gt": "all users' interactions on one timeline",
        "wi": "all users' interactions on one timeline",
    }.get(name[:2])
    if order is None:
        cut = any("became validation" in note for note in row.recorded("notes") or ())
        share = f", with {100 * (values.get('valid_ratio') or 0):g}% of training for validation"
        rest = share if cut else ", with no validation" * (values.get("valid_ratio") == 0)
        return f"the interactions as the given files do{rest}" if name == "given" else ""
    if name.endswith("ls"):
        return f"{order}, the last for test and the one before for validation"
    if values.get("valid_ratio") is None or not values.get("test_ratio"):
        return order
    valid, test = 100 * values["valid_ratio"], 100 * values["test_ratio"]
    if name == "windows":
        end = 100 - test * (values["windows"] - 1 - values["window"])
        checked = f", validating on the {valid:g}% before" * bool(valid)
        return f"the first {end:g}% of {order}, testing on the {test:g}% at its end{checked}"
    if "valid_from" in values or "test_from" in values:
        starts = [
            f"{part} from {values[key]}" if key in values else f"{size:g}% for {part}"
            for part, key, size in (
                ("validation", "valid_from", valid),
                ("test", "test_from", test),
            )
        ]
        return f"{order}, with {' and '.join(starts)}"
    if not valid:
        return f"{order}, {100 - test:g}:{test:g} into training and test"
    return f"{order}, {100 - valid - test:g}:{valid:g}:{test:g} into training, validation and test"


def _sampling(values: dict[str, Any], _: Row) -> str:
    if values.get("distribution") == "full":
        return "the whole catalogue"
    if not values.get("negatives"):
        return ""
    how = "uniformly" if values.get("distribution") == "uniform" else "by popularity"
    per = "per user, all distinct" if values.get("per") == "user" else "per held-out item"
    correction = _CORRECTIONS.get(values.get("correction", ""), "")
    return f"{values['negatives']:,} negatives drawn {how} {per}{correction}"


def _search(values: dict[str, Any], _: Row) -> str:
    if values.get("name") == "race":
        return _race(values)
    parts = [_SEARCHES.get(values.get("name", ""), "")]
    parts += [f"in at most {values['trials']} trials"] if values.get("trials") else []
    parts += ["pruning those that lagged"] if values.get("prune") else []
    if values.get("patience"):
        parts.append(f"leaving each after {counted(values['patience'], 'value')} with no gain")
    return ", ".join(parts) if parts[0] else ""


def _race(values: dict[str, Any]) -> str:
    trials = f" of {counted(values['trials'], 'trial')}" if values.get("trials") else ""
    pruned = "" if values.get("prune") is False else "stopped lagging trials early, "
    return (
        f"by a race{trials} for each model within each split and seed, which began with settings "
        f"that did well on other data, went on near the best so far, {pruned}and moved past the "
        "edge of a range where the best value lay on it"
    )


def _stopping(values: dict[str, Any], row: Row) -> str:
    if "patience" not in values:
        return ""
    if row.recorded("protocol", "split", "valid_ratio") == 0:
        return f"after {counted(values['max_epochs'], 'epoch')} where there was no validation"
    sample = values.get("valid_users")
    sampled = sample and sample < (row.recorded("counts", "valid_users") or 0)
    every = values.get("valid_every", 1)
    return (
        f"after {counted(values['patience'], 'epoch')} with no gain in full-ranking validation "
        f"{metric_name(values.get('metric', 'ndcg@10'))}"
        f"{f' on {sample:,} sampled users' if sampled else ''}, "
        f"{f'measured every {every} epochs, ' if every != 1 else ''}"
        f"or after {values.get('max_epochs')} in all, and the best epoch was tested"
    )


def _refit(_: dict[str, Any], row: Row) -> str:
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
        unset = set(row.recorded("fit", "params") or ()) - set(row.recorded("explicit") or ())
        if unset and not row.outside:
            tunable[row.model].append(row)
    phrases = []
    for tuning, phrase in _TUNING.items():
        models = defaultdict(list)
        for model, runs in tunable.items():
            if some := [row for row in runs if row.recorded("fit", "tuning") == tuning]:
                models[_part_of(some, runs)].append(model_name(model))
        if models:
            groups = [f"for {listed(names, _ALL)}{on}" for on, names in models.items()]
            phrases.append(f"{phrase} {', and '.join(groups)}")
    budgets = defaultdict[tuple[str, int], dict[str, None]](dict)
    for row in rows:
        if search := row.recorded("fit", "tuned_by"):
            budgets[search["search"], search["trials"]][model_name(row.model)] = None
    spent = [
        f"{counted(trials, 'trial')} of {'TPE' if name == 'tpe' else name} search for "
        + listed(list(models), _ALL)
        for (name, trials), models in budgets.items()
    ]
    fixed = {
        f"{key}={value} for {model_name(row.model)}": None
        for row in rows
        for key, value in (row.recorded("explicit") or {}).items()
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
    shown = [analysis.grid.metric_of(c) for part in analysis.main_conditions for c in part]
    return (
        f"We report {listed(list(dict.fromkeys(map(metric_name, shown))), _ALL)}, {over}{seeded}."
    )


def _statistics(analysis: Analysis) -> str:
    sentences = []
    if not analysis.leading.empty:
        sentences.append(
            "Rankings of the models were compared by Spearman's rank correlation (SRC) and the "
            "overlap of their top k (OR@k), within each data set."
        )
    bases = bases_of(analysis.duels.values())
    if bases:
        how = "; or ".join(text for basis, text in _TESTS.items() if basis in bases)
        sentences.append(
            f"Differences between models were tested at the 5% level with Holm's correction, "
            f"{how}. Two models were called equivalent where the 90% interval of their difference "
            f"lay within {share(analysis.margin)} of the rival's score."
        )
    for (model, rival), settling in analysis.settling.items():
        sentences.append(
            f"For {model_name(model)} against {model_name(rival)}, seeds were added until a "
            f"verdict was reached, more seeds could not help, or {settling.looks[-1]} had run. "
            f"The level was shared among looks at {listed(list(map(str, settling.looks)), _ALL)} "
            "seeds, which widens that pair's intervals."
        )
    if analysis.leading["p"].notna().any():
        sentences.append(
            "A choice was said to change the order of the models where a test of inequality "
            "constraints rejected one common order, at the 5% level with Bonferroni's correction "
            "over that choice's comparisons."
        )
    return " ".join(sentences)


_AXES: dict[str, tuple[str, Callable[[dict[str, Any], Row], str]]] = {
    "data": ("The data was", _data),
    "filter": ("We dropped", _filter),
    "split": ("We split", _split),
    "sampling": ("Held-out items were ranked against", _sampling),
    "search": ("Hyperparameters were searched on validation", _search),
    "stopping": ("Training stopped", _stopping),
    "refit": ("The tested model was", _refit),
}
