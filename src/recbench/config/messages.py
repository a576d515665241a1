"""Turn a wrong key or value into one message that names it."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher, get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from recbench.config.tree import Tree, leaves
from recbench.errors import RecbenchError
from recbench.training.settings import unsupported

_S = TypeVar("_S", bound=BaseModel)


def did_you_mean(word: str, known: Iterable[str], prefix: str = "") -> str:
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_lower)
    # Of equally close names, the one that its config lists first.
    ratios = {name: SequenceMatcher(None, name, word.lower()).ratio() for name in close}
    close.sort(key=lambda name: (-ratios[name], list(by_lower).index(name)))
    return f" Did you mean {prefix}{by_lower[close[0]]}?" if close else ""


def no_such_config(group: str, name: str, options: Sequence[str]) -> RecbenchError:
    hint = did_you_mean(name, options, f"{group}=")
    if group == "data" and not hint:
        hint = " For a file of your own, write data=file data.path=FILE."
    if name.startswith("["):
        hint = f" To sweep, leave out the brackets: -m {group}={name.strip('[]')}."
    return RecbenchError(f"There is no {group}={name}.{hint} Choose from: {', '.join(options)}.")


def unknown_key(key: str, tree: Tree, choices: Mapping[str, Any]) -> RecbenchError:
    """Name the closest key, and list those that stand where this one was looked for."""
    if refusal := unsupported(key):
        return refusal
    path, node = [], tree
    for part in key.split(".")[:-1]:
        if not isinstance(node.get(part), dict):
            break
        path.append(part)
        node = node[part]
    scope = ".".join(path)
    prefix = f"{scope}." if scope else ""
    names = [name for name in {**node, **({} if scope else choices)} if not name.startswith("_")]
    names = [name for name in names if f"{prefix}{name}" != "model.traits"]
    elsewhere = [name for name in leaves(tree) if name.split(".")[-1] == key.split(".")[-1]]
    elsewhere = [name for name in elsewhere if not name.startswith("model.traits.")]
    if scope == "hydra.launcher" and choices.get("hydra/launcher") == "basic":
        hint = " First choose hydra/launcher=parallel or hydra/launcher=slurm."
    elif elsewhere:
        hint = f" Did you mean {elsewhere[0]}?"
    else:
        hint = did_you_mean(key.removeprefix(prefix), [*names, *leaves(node)], prefix)
    group = scope.replace(".", "/")
    owner = f"{group}={choices[group]}" if choices.get(group) else scope or "The top level"
    listed = ", ".join(name for name in names if "/" not in name) or "no keys"
    return RecbenchError(f"Unknown key {key}.{hint} {owner} has: {listed}.")


def checked(kind: type[_S], values: Any, key: str = "") -> _S:
    """Build the settings that stand at `key` in the config."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise RecbenchError(_explain(error.errors()[0], kind, values, key)) from None


def _explain(fault: Mapping[str, Any], kind: type[BaseModel], values: Any, key: str) -> str:
    parts, node = [key] if key else [], values
    for part in fault["loc"]:  # past the config's own keys come list positions and union members
        if not isinstance(node, dict):
            break
        parts.append(str(part))
        node = node.get(part)
    dotted = ".".join(parts)
    if fault["type"] == "extra_forbidden":
        hint = did_you_mean(parts[-1], kind.model_fields, f"{key}." if key else "")
        return f"Unknown key {dotted}.{hint}"
    if fault["type"] == "missing":
        return f"{dotted} is not set. Add {dotted}=VALUE."
    if fault["type"] in ("tuple_type", "list_type"):
        return f"{dotted}={shown(node)} is not allowed: it should be a list, as in [{shown(node)}]."
    reason = fault["msg"].removeprefix("Value error, ")
    for subject in ("Input", "String", "Tuple", "List"):
        reason = reason.replace(f"{subject} should", "it should")
    return f"{dotted}={shown(node)} is not allowed: {reason.rstrip('.')}."


def shown(value: Any) -> str:
    """Write a value as it is typed on the command line.

    >>> shown([4.0, None, True, 0.5])
    '[4,null,true,0.5]'
    """
    if isinstance(value, list | tuple):
        return f"[{','.join(map(shown, value))}]"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value)
