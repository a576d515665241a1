"""Configs as nested plain dicts, which merge a hundred times faster than OmegaConf's nodes."""

import re
from collections.abc import Mapping
from typing import Any

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from recbench.errors import RecbenchError

Tree = dict[str, Any]

_REFERENCE = re.compile(r"\$\{(\w+)\}")


def merge(base: Mapping[str, Any], update: Mapping[str, Any]) -> Tree:
    """Merge as OmegaConf does. Neither argument is changed."""
    merged = dict(base)
    for key, value in update.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge(merged[key], value)
        elif value != MISSING or key not in merged:
            merged[key] = value
    return merged


def nest(key: str, value: Any) -> Tree:
    """
    >>> nest("model.lr", 0.1)
    {'model': {'lr': 0.1}}
    """
    first, _, rest = key.partition(".")
    return {first: nest(rest, value) if rest else value}


def without(tree: Tree, key: str) -> Tree:
    first, _, rest = key.partition(".")
    if rest:
        return {**tree, first: without(tree[first], rest)}
    return {name: value for name, value in tree.items() if name != first}


def leaves(tree: Mapping[str, Any], prefix: str = "") -> Tree:
    """
    >>> leaves({"model": {"lr": 0.1, "space": {}}, "seed": 0})
    {'model.lr': 0.1, 'model.space': {}, 'seed': 0}
    """
    flat = {}
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            flat.update(leaves(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def resolve(tree: Tree, key: str | None = None) -> Any:
    """Fill in the interpolations of the whole tree, or of the value at one dotted key."""
    try:
        if key is not None:
            value = OmegaConf.select(OmegaConf.create(tree), key, throw_on_missing=True)
        else:
            # Most configs refer only to ${seed}, which needs no OmegaConf.
            tree = _follow_references(tree, tree)
            if "${" not in repr(tree):
                return tree
            value = OmegaConf.create(tree)
        return OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
    except OmegaConfBaseException as error:
        reason = str(error).splitlines()[0]
        raise RecbenchError(f"Cannot resolve {error.full_key or key}: {reason}.") from None


def _follow_references(value: Any, root: Tree) -> Any:
    if isinstance(value, dict):
        return {key: _follow_references(item, root) for key, item in value.items()}
    match = isinstance(value, str) and _REFERENCE.fullmatch(value)
    return root[match[1]] if match and isinstance(root.get(match[1]), int | float) else value
