"""A model's settings: its YAML file, then the tuned values, then the command line."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import yaml
from omegaconf import OmegaConf

from recbench.config.built_in import BUILT_IN
from recbench.config.composer import Composed, Composer
from recbench.config.messages import checked
from recbench.config.overrides import typed_path
from recbench.config.tree import Tree
from recbench.data.settings import DataSettings
from recbench.errors import RecbenchError
from recbench.models.settings import EXTERNAL, ModelSettings, Tuned

_NOT_PARAMS = ("_target_", "name", "space")
_REFERENCE = re.compile(r"\$\{(hydra:)?[\w.]+\}")  # to another key, unlike ${oc.env:NAME}


def model_settings(
    composer: Composer,
    config: Composed,
    data: DataSettings,
    *,
    use_tuned: bool,
    searching: bool,
) -> ModelSettings:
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

    tuned, tuned_for = None, {}
    if node["_target_"] == EXTERNAL:
        params["path"] = str(typed_path(str(params["path"])))
    elif use_tuned:
        names = [f"{one}.yaml" for one in (name, own_name, choice)]
        folders = [folder / "tuned" for folder in (*composer.config_dirs, Path.cwd())]
        paths = [folder / data.label / file for folder in folders for file in names]
        # By source and not by label: a user's file may have the name of a set that we tuned on.
        paths.append(BUILT_IN / "tuned" / data.source / f"{own_name}.yaml")
        path = next(filter(Path.is_file, paths), None)
        tuned_for = {} if path else _tuned_for(folders, names)
        tuned = path and _read_tuned(path, path.stat().st_mtime_ns)
        if tuned and (unknown := tuned.model.keys() - params.keys()):
            raise RecbenchError(
                f"{path} sets {min(unknown)}, which is no parameter of {name}. "
                "Remove it, or add tuned=false."
            )
    space = node.get("space") or {}
    if tuned:
        # A search that began at an earlier winner would have that search's budget and data too.
        kept = [*explicit, *(space if searching and isinstance(space, dict) else ())]
        params |= {key: value for key, value in tuned.model.items() if key not in kept}
    searched = space if isinstance(space, dict) else {}
    if str(node["_target_"]).startswith("recbench.models."):
        _check_negatives(params, searched, name)
    params = _without_unset(params, searched, config)
    values = {
        "name": name,
        "target": node["_target_"],
        "params": params,
        "explicit": [key for key in explicit if key in params],
        "replaced": {key: (own | (tuned.model if tuned else {})).get(key) for key in explicit},
        "references": {k: v for k, v in config.raw["model"].items() if _REFERENCE.search(str(v))},
        "space": space,
        "tuned": tuned,
        "tuned_for": tuned_for,
    }
    return checked(ModelSettings, values, "model")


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


def _tuned_for(folders: Sequence[Path], names: Sequence[str]) -> dict[str, str]:
    """The folders of a model's tuned files, by the fingerprint of their data."""
    found = {}
    for path in (path for folder in folders for path in folder.glob("*/*") if path.name in names):
        with suppress(RecbenchError, OSError):  # a file for other data must not stop this run
            if fingerprint := _read_tuned(path, path.stat().st_mtime_ns).data_fingerprint:
                found[fingerprint] = str(path.parent)
    return found


@lru_cache(maxsize=256)
def _read_tuned(path: Path, modified: int) -> Tuned:
    try:
        # OmegaConf reads 1e-4 as a number. Plain YAML would make it text.
        return checked(Tuned, OmegaConf.to_container(OmegaConf.load(path)))
    except (RecbenchError, yaml.YAMLError, OSError, ValueError) as error:
        raise RecbenchError(f"Cannot use {path}: {error}") from None
