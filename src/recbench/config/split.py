"""From the `split` node of a config to its splitter."""

from typing import Any

from recbench.config.messages import checked
from recbench.data.splitter import Splitter
from recbench.data.splitters import built_in_splits
from recbench.errors import RecbenchError
from recbench.plugins.targets import is_built_in, locate
from recbench.settings import Settings


class _Traits(Settings):
    """What the file of a user's split may say of it. Its other keys go to the function."""

    needs_time: bool = False
    keeps_time: bool = False
    validates: bool = True
    tests_new_users: bool = False
    description: str = ""


def splitter_of(node: Any, choice: str | None, seed: int) -> Splitter:
    """`choice` is the name of the split's file."""
    if not isinstance(node, dict):
        raise RecbenchError("split is not set. Choose one, as in split=to_rs.")
    params = dict(node)
    target, name, seed = (
        params.pop("_target_", ""),
        params.pop("name", ""),
        params.pop("seed", seed),
    )
    known = built_in_splits()
    if target and not is_built_in(str(target)):
        name = name if name and str(name) not in known else choice  # that of a file that it extends
        return _users_own(params, {"name": name, "seed": seed, "target": target})
    kind = known.get(str(name)) or (locate(target, f"split {choice}") if target else None)
    if kind is None or kind not in known.values():
        raise RecbenchError(f"split/{choice}.yaml needs `_target_`, its function's import path.")
    name = name or next(own for own in known if known[own] is kind)
    identity = checked(Splitter, {"name": name, "seed": seed, "target": target}, "split")
    return checked(kind, params, "split").splitter(identity.name, identity.seed)


def _users_own(params: dict[str, Any], fields: dict[str, Any]) -> Splitter:
    if str(fields["name"]) in built_in_splits():
        raise RecbenchError(f"{fields['name']} is a built-in split. Give yours another name.")
    given = {key: params.pop(key) for key in _Traits.model_fields if key in params}
    traits = checked(_Traits, given, "split")
    fields |= {
        "params": params,
        "needs_time": traits.needs_time or traits.keeps_time,
        "order": "time" if traits.keeps_time else None,
        "validates": traits.validates,
        "tests_new_users": traits.tests_new_users,
        "description": traits.description,
    }
    return checked(Splitter, fields, "split")
