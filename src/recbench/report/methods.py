"""A paragraph that states the protocol in full, for a paper's methods section."""

from collections.abc import Callable
from typing import Any

import numpy as np

from recbench.consistency.analysis import Analysis
from recbench.consistency.names import counted, listed
from recbench.consistency.rows import Row
from recbench.report.text import span

_ALL = 10**6
_TUNING = {
    "default": "kept their default values",
    "tuned": "were tuned beforehand on this data and protocol",
    "transferred": "were tuned under another protocol or loss",
    "searched": "were searched within each protocol",
}
_CORRECTIONS = {
    "rank": ", with ranks scaled up to the whole catalogue",
    "mle": ", with a maximum-likelihood correction",
}


def methods(analysis: Analysis) -> str:
    grid = analysis.grid
    rows = [row for row in grid.rows if row.ok]
    models = listed([grid.models[model] for model in sorted(analysis.order)], _ALL)
    versions = sorted(
        {v for row in rows if (v := row.recorded("provenance", "versions", "recbench"))}
    )
    tool = f" with recbench {listed(versions)}" if versions else ""
    sentences = [f"We evaluated {models}{tool}."]
    for axis in grid.axes:
        if (choices := _choices(rows, axis)) and (axis, choices) != ("search", "none"):
            opening = _AXES[axis][0] if axis in _AXES else f"The {axis} was"
            sentences.append(f"{opening} {choices}.")
    if any(row.run for row in rows):
        sentences.append(
            "A user's repeated interactions with one item were reduced to the earliest. Models "
            "learned from the training part alone, and test ranking left out each user's training "
            "and validation items."
        )
    sentences += [_tuning(rows), _replicates(analysis, rows), _statistics(analysis)]
    return " ".join(filter(None, sentences))


def _choices(rows: list[Row], axis: str) -> str:
    """Each of an axis' labels, with what it stands for where a run recorded that."""
    first: dict[str, Row] = {}
    for row in rows:
        # A run on an exported split bears the original's labels, but not its settings.
        if (label := row.labels.get(axis)) and (label not in first or first[label].given):
            first[label] = row
    phrases = []
    for label, row in first.items():
        values = row.recorded("protocol", axis)
        meaning = _AXES[axis][1](values, row) if values and axis in _AXES else ""
        phrases.append(f"{label} ({meaning})" if meaning else label)
    return listed(phrases, _ALL)


def _data(values: dict[str, Any], row: Row) -> str:
    parts = ["synthetic"] if values.get("source") == "demo" else []
    if (rating := values.get("min_rating")) is not None:
        parts.append(f"ratings of {rating:g} and up")
    if (start := values.get("min_timestamp")) is not None:
        parts.append(f"from timestamp {start}")
    counts = [row.recorded("counts", name) for name in ("users", "items", "interactions")]
    if None not in counts:
        sizes = "{:,} users, {:,} items and {:,} interactions".format(*counts)
        parts.append(f"{sizes} with filter {row.labels.get('filter')}")
    return "; ".join(parts)


def _filter(values: dict[str, Any], _: Row) -> str:
    users, items = values.get("min_user") or 0, values.get("min_item") or 0
    if max(users, items) <= 1:
        return "nothing dropped"
    return f"users with under {users} items and items with under {items} users dropped repeatedly"


def _split(values: dict[str, Any], _: Row) -> str:
    name = values.get("name", "")
    if name == "kfold":
        return f"{values.get('folds')} random folds per user, an eighth of the rest for validation"
    order = {
        "ro": "each user's interactions in random order",
        "to": "each user's interactions in time order",
        "gt": "one timeline for all users",
    }.get(name[:2])
    if order is None:
        return "the parts as given in files" if name == "given" else ""
    if name.endswith("ls"):
        return f"{order}, the last for test and the one before for validation"
    valid, test = (100 * (values.get(key) or 0.1) for key in ("valid_ratio", "test_ratio"))
    return f"{order}, cut {100 - valid - test:g}:{valid:g}:{test:g}"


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
    parts = [f"at most {values['trials']} trials"] if values.get("trials") else []
    if values.get("patience"):
        parts.append(f"leaving a hyperparameter after {values['patience']} values with no gain")
    return ", ".join(parts)


def _stopping(values: dict[str, Any], row: Row) -> str:
    if "patience" not in values:
        return ""
    sample = values.get("valid_users")
    sampled = sample and sample < (row.recorded("counts", "valid_users") or 0)
    return (
        f"after {counted(values['patience'], 'epoch')} with no gain in full-ranking validation "
        f"{values.get('metric', 'ndcg@10')}{f' on {sample:,} sampled users' if sampled else ''}, "
        f"or after {values.get('max_epochs')} in all; the best epoch was tested"
    )


def _tuning(rows: list[Row]) -> str:
    phrases = []
    for tuning, phrase in _TUNING.items():
        models = {
            row.model: None
            for row in rows
            if row.recorded("fit", "tuning") == tuning
            and set(row.recorded("fit", "params") or ()) - set(row.recorded("explicit") or ())
        }
        if models:
            phrases.append(f"{phrase} for {listed(list(models), _ALL)}")
    fixed = {
        f"{key}={value} for {row.model}": None
        for row in rows
        for key, value in (row.recorded("explicit") or {}).items()
        if key.partition(".")[0] not in ("name", "path", "columns") and f"{key}=" not in row.model
    }
    sentences = [f"Hyperparameters {'; '.join(phrases)}."] if phrases else []
    return " ".join(sentences + [f"We set {listed(list(fixed), _ALL)}."] * bool(fixed))


def _replicates(analysis: Analysis, rows: list[Row]) -> str:
    counts = (~np.isnan(analysis.grid.scores[analysis.conditions])).sum(axis=2)
    seeds = list(dict.fromkeys(row.replicate[0] for row in rows if row.replicate[0]))
    seeded = f" (seed{'s' * (len(seeds) > 1)} {listed(seeds, 10)})" if seeds else ""
    many = span(str(counts[counts > 0].min()), str(counts.max()))
    over = f"as the mean of {many} replicates" if counts.max() > 1 else "from one replicate"
    return f"We report {listed(analysis.judged, _ALL)}, {over}{seeded}."


def _statistics(analysis: Analysis) -> str:
    sentences = []
    if not analysis.leading.empty:
        sentences.append(
            "Rankings of the models were compared by Spearman's rank correlation (SRC) and the "
            "overlap of their top k (OR@k), within each data set."
        )
    if any(outcome.tested.any() for outcome in analysis.duels.values()):
        sentences.append(
            "Differences between models were tested by a paired bootstrap over users, at the 5% "
            "level with Holm's correction."
        )
    return " ".join(sentences)


_AXES: dict[str, tuple[str, Callable[[dict[str, Any], Row], str]]] = {
    "data": ("The data was", _data),
    "filter": ("It was filtered by", _filter),
    "split": ("It was split by", _split),
    "sampling": ("Held-out items were ranked under sampling", _sampling),
    "search": ("The hyperparameter search was", _search),
    "stopping": ("The stopping rule was", _stopping),
}
