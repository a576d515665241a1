"""The `hydra` node: where results go, and what runs the jobs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from omegaconf import MISSING, OmegaConf
from pydantic import Field

from recbench.config.composer import Composed, Composer, explained
from recbench.config.launchers import ParallelSettings, SlurmSettings
from recbench.config.messages import checked, shown
from recbench.config.overrides import typed_path
from recbench.config.tree import leaves, merge, nest, resolve, without
from recbench.errors import RecbenchError
from recbench.settings import Settings


@dataclass(frozen=True)
class Launch:
    is_sweep: bool
    folder: Path
    folder_is_default: bool  # named by the clock, so another command may want the same name
    subdir_is_default: bool  # whether recbench chooses the folder that gets a job's .hydra/
    launcher: ParallelSettings | SlurmSettings | None  # None for a launcher that is not ours


class _Axes(Settings):
    params: dict[str, Any] | None = Field(default=None)


def sweep_axes(config: Composed) -> list[str]:
    """The overrides that a study, or anything else, lists in hydra.sweeper.params."""
    params = config.raw["hydra"]["sweeper"].get("params")
    if "${" in repr(params):
        params = resolve(config.raw, "hydra.sweeper.params")
    params = checked(_Axes, {"params": params}, "hydra.sweeper").params
    return [f"{key}={shown(value)}" for key, value in leaves(params or {}).items()]


def read_launch(composer: Composer, config: Composed, multirun: bool) -> Launch:
    hydra, default = config.raw["hydra"], composer.default()["hydra"]
    mode = str(hydra["mode"]).upper()
    if mode not in ("NONE", "RUN", "MULTIRUN"):
        raise RecbenchError(f"hydra.mode={mode} is neither RUN nor MULTIRUN.")
    if "hydra.searchpath" in config.assigned:
        raise RecbenchError("recbench does not read hydra.searchpath. Use --config-dir instead.")
    if (sweeper := config.choices["hydra/sweeper"]) != "fits":
        raise RecbenchError(
            f"hydra/sweeper={sweeper} would neither share fits nor write the report. Leave it "
            "out, and start a primary config of your own with `defaults: [config, _self_]`. "
            "To search hyperparameters, use search=tpe."
        )

    is_sweep = bool(
        multirun
        or mode == "MULTIRUN"
        or config.choices.get("study")
        or sweep_axes(config)
        or config.choices["hydra/launcher"] != "basic"
    )

    def is_set(node: str, key: str) -> bool:
        return hydra[node][key] != default[node][key] or f"hydra.{node}.{key}" in config.assigned

    nodes = ["sweep", "run"] if is_sweep else ["run", "sweep"]
    node = next((node for node in nodes if is_set(node, "dir")), nodes[0])
    return Launch(
        is_sweep,
        _folder(composer, config, node),
        folder_is_default=not is_set(node, "dir"),
        subdir_is_default=not is_set("sweep", "subdir"),
        launcher=_launcher(composer, config),
    )


def _folder(composer: Composer, config: Composed, node: str) -> Path:
    key, raw = f"hydra.{node}.dir", config.raw
    if "override_dirname" in str(raw["hydra"][node]["dir"]):
        with explained():
            name = OmegaConf.select(
                composer.by_hydra(config.overrides), "hydra.job.override_dirname"
            )
        raw = merge(raw, nest("hydra.job.override_dirname", name))
        raw = merge(raw, nest(key, raw["hydra"][node]["dir"].replace("${hydra:", "${hydra.")))
    folder = resolve(raw, key)
    if folder in (None, "", MISSING):
        raise RecbenchError(f"{key} is empty. Name a folder.")
    return typed_path(str(folder))


def _launcher(composer: Composer, config: Composed) -> ParallelSettings | SlurmSettings | None:
    target = str(config.raw["hydra"]["launcher"].get("_target_"))
    if not target.startswith("hydra_plugins.recbench_"):
        return None
    node = without(resolve(config.raw, "hydra.launcher"), "_target_")
    if target.endswith("SlurmLauncher"):
        return checked(SlurmSettings, node, "hydra.launcher")
    stock = composer.default("hydra/launcher", "parallel")["hydra"]["launcher"]
    for key in (node.keys() & stock.keys()) - ParallelSettings.model_fields.keys():
        if node.pop(key) != stock[key]:
            raise RecbenchError(
                f"hydra.launcher.{key} has no effect under hydra/launcher=parallel. Leave it out, "
                "or choose hydra/launcher=joblib."
            )
    return checked(ParallelSettings, node, "hydra.launcher")
