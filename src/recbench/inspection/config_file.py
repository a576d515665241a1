"""The settings of a data set, as a file for a config folder."""

import re
from pathlib import Path
from typing import Any

import yaml

from recbench.config.plan import Plan
from recbench.config.tree import Tree, leaves, merge, nest
from recbench.errors import RecbenchError
from recbench.files import atomic


def config_name(plan: Plan) -> str:
    """It starts as no built-in file does, since that would shadow it."""
    stem = plan.jobs[0].data.label.partition(".")[0].removeprefix("my_")
    return "my_" + (re.sub(r"[^a-z0-9]+", "_", stem.lower()).strip("_") or "data")


def config_text(plan: Plan, advised: Tree, filter: str, split: str) -> str:
    """What differs from the built-in file of this source, with paths that hold in any folder."""
    data = plan.jobs[0].data
    own = leaves(plan.composer.default("data", data.source)["data"])
    paths = {"path": data.path, "features.path": data.features.path}
    values = leaves(merge(data.model_dump(mode="json", exclude_unset=True), advised))
    values |= {key: str(path.absolute()) for key, path in paths.items() if path}
    changed: Tree = {}
    for key, value in values.items():
        if (value or value == 0 or own.get(key) is not None) and value != own.get(key):
            changed = merge(changed, nest(key, _for_hydra(value)))
    if changed and not (data.path or data.name):  # or its runs would pass for the named set's
        changed["name"] = config_name(plan)
    choices = {"filter": filter, "split": split}
    overrides = [{f"override /{group}@_global_.{group}": name} for group, name in choices.items()]
    tree = {"defaults": [data.source, "_self_", *overrides], **changed}
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True, width=1000)


def _for_hydra(value: Any) -> Any:
    return value.replace("${", "\\${") if isinstance(value, str) else value


def save(text: str, path: Path) -> None:
    if path.exists() and path.read_bytes() != text.encode():
        raise RecbenchError(f"{path} exists, with other settings. Delete it, or change out.")
    with atomic(path) as scratch:
        scratch.write_bytes(text.encode())
