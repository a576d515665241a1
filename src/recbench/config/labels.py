"""Name each axis of a job's protocol: its config's name, and whatever was changed from it."""

from collections.abc import Iterable

from recbench.config.composer import Composed, Composer
from recbench.config.messages import shown
from recbench.config.tree import Tree

_NOT_AN_AXIS = ("name", "seed", "fold")  # seeds and folds mark replicates
_SELECTING_ROWS = ("min_rating", "min_timestamp")  # data's other keys only say how to read them


def protocol_labels(composer: Composer, config: Composed, groups: Tree) -> dict[str, str]:
    """`groups` holds each group's checked settings."""
    data, trainer = groups["data"], groups["trainer"]
    own = composer.default("data", config.choices.get("data"))  # it may have its own stopping rule
    labels = {"data": _label(data.label, data.model_dump(), own["data"], _SELECTING_ROWS)}
    for group in ("filter", "split", "sampling", "search"):
        name, values = groups[group].name, groups[group].model_dump()
        # Compare with the config of that name, so that equal values get equal labels.
        named = name if name in composer.options(group) else config.choices.get(group)
        keys = config.raw[group].keys() - _NOT_AN_AXIS
        labels[group] = _label(name, values, composer.default(group, named).get(group, {}), keys)
    rule = trainer.stopping_rule
    labels["stopping"] = _label("early", rule, own["trainer"], rule)
    return labels


def _label(name: str, values: Tree, own: Tree, keys: Iterable[str]) -> str:
    changed = [key for key in sorted(keys) if values.get(key) != own.get(key)]
    listed = ",".join(f"{key}={shown(values.get(key))}" for key in changed)
    return f"{name}[{listed}]" if listed else name
