"""Overrides that set a value. Unlike in Hydra, a + neither allows a typo nor is ever needed."""

from typing import Any

from hydra.core.override_parser.types import Override
from pydantic import TypeAdapter, ValidationError

from recbench.config.messages import unknown_key
from recbench.config.overrides import alternatives
from recbench.config.tree import Tree, leaves, merge, nest, without
from recbench.errors import RecbenchError

# Nodes whose keys are the user's to name.
_OPEN = (
    "data.features.",  # though its settings refuse an unknown one
    "hydra.callbacks.",
    "hydra.job.env_set.",
    "hydra.launcher.additional_parameters.",
    "hydra.sweeper.params.",
    "model.auto.",
    "model.first_trials.",
    "model.space.",
    "model.trainer.",
    "trainer.callbacks.",
)
ALWAYS_THERE = ("model.name", "split.seed")  # though a file may leave them out
_ABSENT = object()


def apply_value(override: Override, tree: Tree, choices: dict[str, Any]) -> Tree:
    key = override.key_or_group
    scope = tree if override.is_hydra_override() else without(tree, "hydra")
    known = leaves(scope)
    if override.is_delete():
        if not any(name == key or name.startswith(f"{key}.") for name in known):
            raise unknown_key(key, scope, choices)
        return without(tree, key)
    if key.startswith("hydra.sweeper.params."):  # an axis may have dots in its name
        axis = key.removeprefix("hydra.sweeper.params.")
        return merge(tree, nest("hydra.sweeper.params", {axis: override.value()}))
    update = nest(key, override.value())
    # Only Hydra and its plug-ins know which keys they take.
    is_added = override.is_hydra_override() and (override.is_add() or override.is_force_add())
    for name in leaves(update):
        if name in known or name in ALWAYS_THERE or is_added or f"{name}.".startswith(_OPEN):
            continue
        if below := [other for other in known if other.startswith(f"{name}.")]:
            raise RecbenchError(f"{name} holds several keys. Set one of them, such as {below[0]}.")
        if not any(name.startswith(f"{other}.") and known[other] == {} for other in known):
            raise unknown_key(name, scope, choices)
    return merge(tree, update)


def for_hydra(override: Override, tree: Tree) -> list[str]:
    """The same override, with the prefix that Hydra needs to apply it to `tree`."""
    key, line = override.key_or_group, str(override.input_line).lstrip("+")
    if key == "tuned" and not override.is_delete():  # Hydra sees a group: conf/tuned/
        return [f"+tuned={','.join(map(_switch_name, alternatives(override, [])))}"]
    node: Any = tree
    for part in key.split("."):
        node = node.get(part, _ABSENT) if isinstance(node, dict) else _ABSENT
    if override.is_delete():  # Hydra will not delete a key that is null or absent
        return [f"++{key}=0", f"~{key}"] if node is _ABSENT or node is None else [line]
    return [f"++{line}" if node is _ABSENT or isinstance(override.value(), dict) else line]


def _switch_name(override: Override) -> str:
    try:
        return "'true'" if TypeAdapter(bool).validate_python(override.value()) else "'false'"
    except ValidationError:
        raise RecbenchError(
            f"{override.input_line} is not allowed: it should be true or false."
        ) from None
