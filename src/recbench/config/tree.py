"""Configs as nested plain dicts, which are light enough to keep for every cell of a sweep."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from recbench.config.limits import MAX_DEPTH, MAX_ENTRIES, text_entries
from recbench.errors import RecbenchError

Tree = dict[str, Any]

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_ANY_REFERENCE = re.compile(r"(?<!\\)\$\{\s*(?:oc\.select:\s*)?(\.*)([\w.\[\]-]+)\s*[,}]")
_HYDRA_REFERENCE = re.compile(r"(?<!\\)\$\{hydra:")
# What Hydra knows only once a job has started. These stay as written until then.
JOB_REFERENCE = re.compile(
    r"\$\{hydra:(runtime\.output_dir|job\.(?:id|num|override_dirname)|run\.dir|sweep\.(?:sub)?dir)\}"
)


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


def map_text(value: Any, change: Callable[[str], Any]) -> Any:
    """
    >>> map_text({"a": ["b", 1]}, str.upper)
    {'a': ['B', 1]}
    """
    if isinstance(value, dict):
        return {key: map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def resolve(tree: Tree, key: str | None = None) -> Any:
    """Fill in the interpolations of one dotted key, or of everything but the hydra node."""

    def follow(text: str) -> Any:
        match = _REFERENCE.fullmatch(text)
        return tree[match[1]] if match and isinstance(tree.get(match[1]), int | float) else text

    if key is None:
        # Most configs refer only to ${seed}, which needs no OmegaConf.
        values = map_text(without(tree, "hydra"), follow)
        if "${" not in repr(values):
            return values
        return _resolved(tree if "hydra" in repr(values) else values, list(values))
    return _resolved(tree, [key])[key]


def _resolved(tree: Tree, keys: list[str]) -> Tree:
    tree = map_text(tree, _before_the_job)
    _check_references(tree, keys)
    config = OmegaConf.create(tree)
    found = {}
    for key in keys:
        try:
            value = OmegaConf.select(config, key, default=MISSING)
            is_node = OmegaConf.is_config(value)
            found[key] = OmegaConf.to_container(value, resolve=True) if is_node else value
        except OmegaConfBaseException as error:
            reason = str(error).splitlines()[0]
            raise RecbenchError(f"Cannot resolve {error.full_key or key}: {reason}.") from None
    return found


def _check_references(tree: Tree, keys: list[str]) -> None:
    """References multiply as YAML's aliases do, and OmegaConf would follow every one."""
    entries = 0

    def visit(path: list[str], within: tuple[list[str], ...]) -> None:
        nonlocal entries
        node: Any = tree
        for part in path:
            node = _child(node, part)
        entries += text_entries(node) if isinstance(node, str) else 1
        if len(within) > 2 * MAX_DEPTH or entries > 2 * MAX_ENTRIES:
            raise RecbenchError(
                f"Cannot resolve {'.'.join(within[0] if within else path)}: with its ${{...}} "
                f"references written out, the config has more than {2 * MAX_ENTRIES:,} values or "
                f"{2 * MAX_DEPTH} levels, which is the limit. Use fewer references."
            )
        names = range(len(node)) if isinstance(node, list) else ()
        below = [[*path, str(name)] for name in (node if isinstance(node, dict) else names)]
        for dots, name in _ANY_REFERENCE.findall(node) if isinstance(node, str) else ():
            below.append([*(path[: -len(dots)] if dots else ()), *re.findall(r"[\w-]+", name)])
        for other in below:
            if other not in (*within, path):  # OmegaConf explains a cycle
                visit(other, (*within, path))

    for key in keys:
        visit(str(key).split("."), ())


def _child(node: Any, name: str) -> Any:
    if isinstance(node, list) and name.isdecimal() and int(name) < len(node):
        return node[int(name)]
    return node.get(name) if isinstance(node, dict) else None


def _before_the_job(text: str) -> str:
    """Outside a job the hydra resolver has no config, but the tree has the same values."""
    return _HYDRA_REFERENCE.sub(
        lambda start: f"\\{start[0]}" if JOB_REFERENCE.match(text, start.start()) else "${hydra.",
        text,
    )
