"""The `hydra` node: where results go, and what runs the jobs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from recbench.config.built_in import LAUNCHERS
from recbench.config.composer import Composed, Composer
from recbench.config.overrides import parse, typed_path
from recbench.config.refusals import checked, shown
from recbench.config.tree import leaves, merge, nest, resolve, without
from recbench.errors import RecbenchError
from recbench.settings import Settings
from recbench.sweep.settings import LocalLauncher, SlurmLauncher

_HONOURED = (
    "hydra.run.dir",
    "hydra.sweep.dir",
    "hydra.mode",
    "hydra.job.name",
    "hydra.sweeper.params",
    "hydra.launcher",
)
# Settings that ask for what recbench does anyway.
_AS_IT_IS = {"hydra.job.chdir": False, "hydra.output_subdir": None, "hydra.verbose": False}
_WHY_NOT = {
    "hydra.sweep.subdir": "a job's folder is named by its model and a hash of its settings",
    "hydra.searchpath": "use --config-dir",
    "hydra.job.chdir": "jobs run in the current folder",
    "hydra.job.env_set": "jobs inherit your environment",
    "hydra.job_logging": "each job logs to its run.log",
    "hydra.verbose": "each job logs to its run.log",
}


@dataclass(frozen=True)
class Launch:
    is_sweep: bool
    folder: Path
    folder_is_default: bool  # named by the clock, so another command may want the same name
    launcher: LocalLauncher | SlurmLauncher


class _Axes(Settings):
    params: dict[str, Any] | None = Field(default=None)


def sweep_axes(config: Composed) -> list[str]:
    """The overrides that a study, or anything else, lists in hydra.sweeper.params."""
    params = checked(_Axes, {"params": resolve(config.raw, "hydra.sweeper.params")}).params
    return [f"{key}={shown(value)}" for key, value in leaves(params or {}).items()]


def read_launch(composer: Composer, config: Composed, multirun: bool) -> Launch:
    """Read a config that was composed with its hydra node."""
    changed = _changed_keys(composer, config)
    mode = str(config.raw["hydra"]["mode"]).upper()
    if mode not in ("NONE", "RUN", "MULTIRUN"):
        raise RecbenchError(f"hydra.mode={mode} is neither RUN nor MULTIRUN.")

    is_sweep = bool(
        multirun
        or mode == "MULTIRUN"
        or config.choices.get("study")
        or sweep_axes(config)
        or config.choices.get("hydra/launcher") != "basic"
    )
    keys = (
        ["hydra.sweep.dir", "hydra.run.dir"] if is_sweep else ["hydra.run.dir", "hydra.sweep.dir"]
    )
    key = next((key for key in keys if key in changed), keys[0])
    folder = resolve(config.raw, key)
    if folder is None or folder == "":
        raise RecbenchError(f"{key} is empty. Name a folder.")
    return Launch(
        is_sweep, typed_path(str(folder)), key not in changed, _launcher(composer, config)
    )


def _changed_keys(composer: Composer, config: Composed) -> list[str]:
    """The hydra.* keys that the user set. One that would do nothing is refused."""
    default = leaves(composer.compose([], with_hydra=True).raw["hydra"], "hydra.")
    current = leaves(config.raw["hydra"], "hydra.")
    changed = [key for key in current if current[key] != default.get(key) or key in config.assigned]
    silenced = tuple(
        f"hydra.{group}."
        for group in ("job_logging", "hydra_logging")
        if config.choices.get(f"hydra/{group}") in ("none", "disabled")
    )
    for key in changed:
        is_met = key.startswith(_HONOURED + silenced) or (key, current[key]) in _AS_IT_IS.items()
        if not is_met:
            raise _not_honoured(key)
    return changed


def _launcher(composer: Composer, config: Composed) -> LocalLauncher | SlurmLauncher:
    kind = str(config.raw["hydra"]["launcher"].get("_target_")).rpartition(".")[2]
    if kind == "BasicLauncher":
        return LocalLauncher(n_jobs=1)
    if kind == "JoblibLauncher":
        node = resolve(config.raw, "hydra.launcher")
        own = [key for key in LocalLauncher.model_fields if key in node]
        stock = composer.compose([parse("hydra/launcher=joblib")], with_hydra=True)
        for key, value in node.items():
            if key not in own and value != stock.raw["hydra"]["launcher"].get(key):
                raise _not_honoured(f"hydra.launcher.{key}")
        return checked(LocalLauncher, {key: node[key] for key in own}, "hydra.launcher")
    if kind == "SlurmLauncher":
        # The default submitit_folder follows the sweep's folder, which is not settled yet.
        raw = merge(config.raw, nest("hydra.sweep.dir", "."))
        node = without(resolve(raw, "hydra.launcher"), "_target_")
        written = config.raw["hydra"]["launcher"]["submitit_folder"]
        if not str(written).startswith("${hydra.sweep.dir}"):
            node["submitit_folder"] = typed_path(node["submitit_folder"]).absolute()
        return checked(SlurmLauncher, node, "hydra.launcher")
    raise RecbenchError(
        f"recbench cannot run hydra/launcher={config.choices.get('hydra/launcher')}. "
        f"Choose from: {', '.join(LAUNCHERS)}."
    )


def _not_honoured(key: str) -> RecbenchError:
    why = next((f": {why}" for start, why in _WHY_NOT.items() if key.startswith(start)), "")
    return RecbenchError(f"{key} has no effect in recbench{why}. Leave it out.")
