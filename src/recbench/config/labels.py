"""Name each axis of a job's protocol: its config's name, and whatever was changed from it."""

from collections.abc import Iterable

from recbench.config.composer import Composed, Composer
from recbench.config.overrides import parse, quote
from recbench.config.refusals import shown
from recbench.config.tree import Tree

_NOT_AN_AXIS = ("name", "seed", "fold")  # seeds and folds mark replicates
_SELECTING_ROWS = ("min_rating", "min_timestamp")  # data's other keys only say how to read them


def protocol_labels(composer: Composer, config: Composed, groups: Tree) -> dict[str, str]:
    """`groups` holds each group's checked settings."""
    data, trainer = groups["data"], groups["trainer"]
    own = config.only("config", "data")  # a data set may have a stopping rule of its own
    labels = {"data": _label(data.label, data.model_dump(), own["data"], _SELECTING_ROWS)}
    for group in ("filter", "split", "sampling", "search"):
        name, values = groups[group].name, groups[group].model_dump()
        # Compare with the config of that name, so that equal values get equal labels.
        named = config
        if name != config.choices.get(group) and name in composer.options(group):
            named = composer.compose([parse(f"{group}={quote(name)}")])
        keys = config.raw[group].keys() - _NOT_AN_AXIS
        labels[group] = _label(name, values, named.only(group).get(group, {}), keys)
    rule = trainer.stopping_rule
    labels["stopping"] = _label("early", rule, own["trainer"], rule)
    return labels


def _label(name: str, values: Tree, own: Tree, keys: Iterable[str]) -> str:
    changed = [key for key in sorted(keys) if values.get(key) != own.get(key)]
    listed = ",".join(f"{key}={shown(values.get(key))}" for key in changed)
    return f"{name}[{listed}]" if listed else name
