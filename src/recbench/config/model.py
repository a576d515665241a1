"""A model's settings: its YAML file, then a tuned file that holds, then the command line."""

import re
from collections.abc import Mapping

from recbench.built_in import BUILT_IN
from recbench.config.composer import Composed, Composer
from recbench.config.messages import checked
from recbench.config.overrides import typed_path
from recbench.config.tree import Tree, merge
from recbench.config.tuned_files import TunedFiles
from recbench.errors import RecbenchError
from recbench.models.settings import BLOCKS, EXTERNAL, ModelSettings
from recbench.models.traits import Traits, traits_of_class
from recbench.plugins.targets import is_built_in

_NOT_PARAMS = ("_target_", "_recursive_", "name", *BLOCKS)
_REFERENCE = re.compile(r"\$\{(hydra:)?[\w.]+\}")  # to another key, unlike ${oc.env:NAME}

_OWN_TRAITS = {"ranges", "slowness", "needs_features", "needs_time"}


def model_settings(
    composer: Composer,
    config: Composed,
    data_name: str,
    labels: Mapping[str, str],
    files: TunedFiles | None,
    searching: bool,
    racing: bool,
) -> ModelSettings:
    """`files` is None under tuned=false. `searching` says that the user asked for a search."""
    node, choice = config.values["model"], config.choices.get("model")
    own = composer.default("model", choice).get("model", {}) if choice else {}
    if "_target_" not in node:
        raise RecbenchError(f"model/{choice}.yaml needs `_target_`, its class's import path.")
    params = {key: value for key, value in node.items() if key not in _NOT_PARAMS}
    assigned = {key.split(".")[1] for key in config.assigned if key.startswith("model.")}
    explicit = [
        key for key in params if key in assigned or config.raw["model"][key] != own.get(key)
    ]
    own_name = str(own.get("name") or choice)
    name = node.get("name") or own_name
    values: Tree = {block: node[block] for block in BLOCKS if node.get(block)}
    space = values["space"] if isinstance(values.get("space"), dict) else {}
    if not is_built_in(
        str(node["_target_"])
    ):  # a key that only its space lists starts in the middle
        listed = {key: own for key, own in space.items() if own and isinstance(own, list)}
        params |= {key: own[len(own) // 2] for key, own in listed.items() if key not in params}
    if racing and (held := _held_by_its_file(composer, config)):
        values["space"] = space = {key: space[key] for key in space if key not in held}

    tuned: Tree = {}
    if node["_target_"] == EXTERNAL:
        params["path"] = str(typed_path(str(params["path"])))
    elif files:
        names = (name, own_name, str(choice))
        if (file := files.find(data_name, names, params)) is None:
            values["tuned_for"] = files.folders_by_fingerprint(names)
        elif made_under := file.made_elsewhere(labels, params.get("loss")):
            values |= {"hint": file.model, "hint_from": made_under}
        else:
            # A search that began at its own earlier winner would have had that budget too.
            kept, tuned = [*explicit, *(space if searching else ())], file.model
            taken = {key: value for key, value in tuned.items() if key not in kept}
            values |= {"tuned": file, "untuned": {key: params[key] for key in taken}}
            params |= taken
    if str(node["_target_"]).startswith("recbench.models."):
        _check_negatives(params, space, name)
    params = _without_unset(params, space, config)
    values |= {
        "name": name,
        "target": node["_target_"],
        "traits": _traits(composer, config, str(node["_target_"])),
        "config": choice,
        "recursive": node.get("_recursive_", True),
        "params": params,
        "explicit": [key for key in explicit if key in params],
        "replaced": {key: (own | tuned).get(key) for key in explicit},
        "references": {k: v for k, v in config.raw["model"].items() if _REFERENCE.search(str(v))},
    }
    return checked(ModelSettings, values, "model")


def _traits(composer: Composer, config: Composed, target: str) -> Traits:
    """A plug-in does not inherit those of a built-in file, which are of another class."""
    if typed := [key for key in config.assigned if key.startswith("model.traits")]:
        raise RecbenchError(f"{typed[0]} says what the model is, so only its file can set it.")
    own: Tree = {}
    for name in config.files:
        if name.startswith("model/") and not (BUILT_IN / f"{name}.yaml").is_file():
            own = merge(own, {"traits": composer.content(name).get("traits") or {}})
    if not own.get("traits"):
        return traits_of_class(target)
    if not isinstance(own["traits"], dict) or own["traits"].keys() - _OWN_TRAITS:
        raise RecbenchError(
            "The `traits` of your own model may have `ranges`, `slowness`, `needs_features` and "
            "`needs_time`. Its `name` is what tables print, and its base class says the rest."
        )
    values = merge(traits_of_class(target).model_dump(), own["traits"])
    return checked(Traits, values, "model.traits")


def _held_by_its_file(composer: Composer, config: Composed) -> set[str]:
    """The keys that a file sets over the model that it extends, and lists in no space of its own.

    That value is what the file is for, as in an ablation, so a race must not search it away.
    """
    held: set[str] = set()
    for content in (composer.content(name) for name in config.files if name.startswith("model/")):
        space = content.get("space")
        held = (held | set(content)) - set(space if isinstance(space, dict) else ())
    return held - {key.split(".")[2] for key in config.assigned if key.startswith("model.space.")}


def _check_negatives(params: Tree, space: Tree, name: str) -> None:
    losses = f"{params.get('loss')} {space.get('loss')}"
    if params.get("negatives") is not None and "softmax" not in losses:
        raise RecbenchError(
            f"model.negatives counts the draws of model.loss=softmax, and {name} has "
            f"loss={params.get('loss')}. Change the loss, or set model.negatives=null."
        )


def _without_unset(params: Tree, space: Tree, config: Composed) -> Tree:
    """Leave out the keys that built-in files gained after format 1, while they are null.

    Old and new runs are then of one model, and a plug-in that extends such a file gets no new key.
    """
    files = (BUILT_IN / f"{name}.yaml" for name in config.files if name.startswith("model/"))
    if not any(file.is_file() for file in files):
        return params
    unset = {key for key in ("negatives", "init", "draw") if params.get(key) is None} - space.keys()
    return {key: value for key, value in params.items() if key not in unset}
