"""Names as papers print them. One that recbench does not know stays as it is."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from recbench.axes import METRIC, label_of, split_label
from recbench.built_in import built_in_configs
from recbench.consistency.grid import Grid
from recbench.consistency.groups import GROUP
from recbench.consistency.names import split_loss
from recbench.data.named import NAMED_SETS
from recbench.data.splitters import built_in_splits
from recbench.metric import built_in_metrics
from recbench.models.traits import built_in_traits
from recbench.phrases import printable
from recbench.runs.result import MetricRecord

LOSSES = {"bpr": "BPR", "bce": "BCE", "softmax": "softmax"}
# A label's heading, and how a sentence has it.
_LABELS = {
    "filter": {"none": ("no filter", "with no filter")},
    "sampling": {"full": ("full ranking", "with full ranking")},
    "search": {
        "none": ("no search", "with no search"),
        "race": ("race", "with a race"),
        "grid": ("grid search", "with grid search"),
        "sequential": ("sequential search", "with sequential search"),
        "tpe": ("TPE", "with TPE"),
    },
    "stopping": {"early": ("early stopping", "with early stopping")},
    "refit": {"true": ("refit", "with a refit"), "false": ("no refit", "without a refit")},
    GROUP: {
        "users_low": ("least active users", "for the least active users"),
        "users_mid": ("middle users", "for the middle third of users"),
        "users_high": ("most active users", "for the most active users"),
        "items_head": ("popular items", "on the popular items"),
        "items_tail": ("other items", "on the less popular items"),
        "items_cold": ("cold items", "on the items with no training interaction"),
        "items_repeat": ("repeated items", "on the items that a user had before"),
        "items_new": ("new items", "on the items that are new to a user"),
    },
}
_SAMPLING = {
    ("per", "user"): " per user",
    ("correction", "rank"): ", rank-corrected",
    ("correction", "mle"): ", MLE-corrected",
}


def model_name(model: str) -> str:
    """
    >>> [model_name(name) for name in ("itemknn", "sasrec_bce", "ease[reg=5]", "my_bce")]
    ['ItemKNN', 'SASRec (BCE)', 'EASE[reg=5]', 'my_bce']
    """
    name, bracket, variant = model.partition("[")
    base, loss = split_loss(name)
    if (traits := built_in_traits().get(base)) is None:
        return model
    return f"{traits.title}{f' ({LOSSES[loss]})' if loss else ''}{bracket}{variant}"


def data_name(label: str) -> str:
    name, bracket, variant = label.partition("[")
    if name == "demo":
        return f"Demo (synthetic){bracket}{variant}"
    return (NAMED_SETS[name].title if name in NAMED_SETS else name) + bracket + variant


def metric_name(metric: str, recorded: Mapping[str, MetricRecord] | None = None) -> str:
    """`recorded` has what the runs say of their metrics."""
    name, at, cutoff = metric.partition("@")
    if (traits := (recorded or {}).get(name) or built_in_metrics().get(name)) is None:
        return metric
    version = "" if traits.title == name else "".join(name.partition("[")[1:])
    return traits.title + version + at + cutoff


def named(grid: Grid, model: str) -> str:
    """Where a user's model has the paper's name of a built-in one, both keep their own."""
    title = model_name(model)
    return model if title in grid.models else title


def label_name(grid: Grid, axis: str, label: str) -> str:
    """For a heading."""
    return _names(grid, axis, label)[0]


def label_phrase(grid: Grid, axis: str, label: str) -> str:
    """For a sentence, as in "without a refit"."""
    return _names(grid, axis, label)[1]


def label_column(grid: Grid, axis: str) -> Callable[[str], str]:
    return lambda label: label_name(grid, axis, label) if label else ""


def heading(grid: Grid, condition: int, axes: Sequence[str], separator: str = ", ") -> str:
    """A condition's labels on these axes, or its metric where there are none."""
    names = (label_name(grid, axis, grid.labels_at(axis)[condition]) for axis in axes or [METRIC])
    return separator.join(map(printable, names))


def where(grid: Grid, condition: int, axes: Sequence[str]) -> str:
    """The same for a sentence. It is empty where there are no axes."""
    text = previous = ""
    for axis in axes:
        phrase = label_phrase(grid, axis, grid.labels_at(axis)[condition])
        if phrase.startswith("with ") and previous.startswith("with "):
            text += f" and {phrase.removeprefix('with ')}"
        else:
            text += f" {phrase}"
        previous = phrase
    return text.lstrip()


def _names(grid: Grid, axis: str, label: str) -> tuple[str, str]:
    if axis == METRIC:
        name = metric_name(label, grid.traits)
        return name, f"by {name}"
    found = _known(axis, label)
    if found and found[0] not in grid.labels(axis):
        return found
    name = label or "(blank)"
    phrase = {"data": f"on {name}", "split": f"under the {name} split"}.get(
        axis, f"with {axis}={name}"
    )
    # A bare true or false would not say what it is about.
    return f"{axis}={name}" if name in ("true", "false") else name, phrase


def _known(axis: str, label: str) -> tuple[str, str] | None:
    """
    >>> _known("split", "ro_rs[test_ratio=0.2]")
    ('random 7:1:2', 'under the random 7:1:2 split')
    >>> _known("sampling", "uni100[correction=rank,per=user]")[0]
    '100 uniform negatives per user, rank-corrected'
    """
    name, changed = split_label(label)
    if label_of(name, changed) != label or not label:
        return None
    if axis == "data":
        return data_name(label), f"on {data_name(label)}"
    if axis == "split" and name in built_in_splits():
        title = _split_title(name, changed)
        return label_of(title, changed), label_of(f"under the {title} split", changed)
    if axis == "filter" and (core := re.fullmatch(r"core(\d+)", name)):
        return label_of(f"{core[1]}-core", changed), label_of(
            f"with the {core[1]}-core filter", changed
        )
    if axis == "sampling" and (drawn := re.fullmatch(r"(uni|pop)(\d+)", name)):
        title = f"{drawn[2]} {'uniform' if drawn[1] == 'uni' else 'popular'} negatives"
        title += "".join(text for item, text in _SAMPLING.items() if item in changed.items())
        title = label_of(title, dict(item for item in changed.items() if item not in _SAMPLING))
        return title, f"with {title}"
    names = _LABELS.get(axis, {}).get(name)
    return names and (label_of(names[0], changed), label_of(names[1], changed))


def _split_title(name: str, changed: dict[str, str]) -> str:
    """It takes the ratios that it shows out of `changed`."""
    title, keys = built_in_splits()[name].title, ("valid_ratio", "test_ratio")
    with suppress(KeyError, ValueError):
        if "{}" in title:
            settings = built_in_configs("split")[name] | changed
            held_out = [round(100 * float(settings[key]), 6) for key in keys]
            shares = [100 - sum(held_out), *held_out]
            unit = 1 if any(share % 10 for share in shares) else 10
            for key in keys:
                changed.pop(key, None)
            return title.format(":".join(f"{share / unit:g}" for share in shares))
    return title.format("ratio")
