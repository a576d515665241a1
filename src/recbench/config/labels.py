"""Name each axis of a job's protocol: its config's name, and whatever was changed from it."""

from collections.abc import Iterable

from recbench.axes import label_of
from recbench.config.composer import Composed, Composer
from recbench.config.messages import shown
from recbench.config.tree import Tree, without

_NOT_AN_AXIS = ("name", "seed", "fold")  # seeds and folds mark replicates
# The other keys of data only say how to read the rows.
_SELECTING_ROWS = ("events", "min_rating", "min_timestamp", "max_timestamp", "repeats")


def protocol_labels(
    composer: Composer, config: Composed, groups: Tree, refit: bool
) -> dict[str, str]:
    """`groups` holds each group's checked settings."""
    data, trainer = groups["data"], groups["trainer"]
    own = composer.default("data", config.choices.get("data"))  # it may have its own stopping rule
    labels = {
        "data": _label(data.label, data.model_dump(mode="json"), own["data"], _SELECTING_ROWS)
    }
    for group in ("filter", "split", "sampling", "search"):
        settings = groups[group]
        values = settings.params if group == "split" else dict(settings)
        # Compare with the config of that name, so that equal values get equal labels.
        is_config = settings.name in composer.options(group)
        named = settings.name if is_config else config.choices.get(group)
        keys = (config.raw[group].keys() & values.keys()) - set(_NOT_AN_AXIS)
        usual = without(composer.default(group, named).get(group, {}), "window")  # always shown
        usual = {key: field.default for key, field in type(settings).model_fields.items()} | usual
        labels[group] = _label(settings.name, values, usual, keys)
    rule = trainer.stopping_rule
    labels["stopping"] = _label("early", rule, own["trainer"], rule)
    return labels | ({"refit": "true"} if refit else {})


def _label(name: str, values: Tree, own: Tree, keys: Iterable[str]) -> str:
    changed = [key for key in sorted(keys) if values.get(key) != own.get(key)]
    return label_of(name, {key: shown(values.get(key)) for key in changed})
