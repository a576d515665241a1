"""From a composed config to a checked job."""

import os
from pathlib import Path
from typing import Literal

from omegaconf import MISSING, DictConfig, OmegaConf

from recbench.config.automatic import Automatic
from recbench.config.composer import PRIMARY, Composed, Composer
from recbench.config.labels import protocol_labels
from recbench.config.messages import checked, did_you_mean
from recbench.config.metrics import more_metrics
from recbench.config.model import model_settings
from recbench.config.split import splitter_of
from recbench.config.tree import JOB_REFERENCE, Tree, leaves, map_text
from recbench.config.tuned_files import TunedFiles
from recbench.data.settings import DataSettings, FilterSettings
from recbench.errors import RecbenchError
from recbench.evaluation.settings import SamplingSettings
from recbench.job import Job
from recbench.models.settings import EXTERNAL, ModelSettings
from recbench.runs.settings import LoggerSettings
from recbench.settings import Settings
from recbench.training.settings import SearchSettings, TrainerSettings

_GROUPS: dict[str, type[Settings]] = {
    "data": DataSettings,
    "filter": FilterSettings,
    "sampling": SamplingSettings,
    "trainer": TrainerSettings,
    "logger": LoggerSettings,
}
_KEYS = (
    *_GROUPS,
    "split",
    "search",
    "model",
    "seed",
    "cutoffs",
    "metrics",
    "refit",
    "cache",
    "save",
    "tuned",
    "settle",
)


class _Switches(Settings):
    cache: bool
    tuned: bool
    refit: bool | Literal["auto"]


def build_job(composer: Composer, config: Composed, automatic: Automatic, files: TunedFiles) -> Job:
    values = config.values
    _check_keys(values)
    switches = checked(_Switches, {k: values[k] for k in _Switches.model_fields})
    seed = values["seed"]
    if type(seed) is not int or seed < 0:  # or it would be blamed on the split.seed that copies it
        raise RecbenchError(f"seed={seed} is not allowed: it should be a whole number from 0.")
    groups: Tree = {key: checked(kind, values[key], key) for key, kind in _GROUPS.items()}
    groups["split"] = splitter_of(values["split"], config.choices.get("split"), seed)
    validates = groups["split"].validates
    is_auto = isinstance(values["search"], dict) and values["search"].get("name") == "auto"
    search = values["search"]
    if is_auto:
        search = search | {"name": "race"} if automatic.search and validates else {"name": "none"}
    groups["search"] = checked(SearchSettings, search, "search")
    refit = switches.refit
    if refit == "auto":
        refit = automatic.refit and validates and values["model"].get("_target_") != EXTERNAL
    labels = protocol_labels(composer, config, groups, refit)
    model = model_settings(
        composer,
        config,
        groups["data"].label,
        labels | {"features": groups["data"].features.label},
        files if switches.tuned else None,
        searching=not is_auto and groups["search"].name != "none",
        racing=groups["search"].name == "race",
    )
    fields: Tree = {
        **groups,
        "trainer": _with_own_budget(composer, config, groups["trainer"], model),
        "common_trainer": groups["trainer"],
        "model": model,
        "seed": seed,
        "cutoffs": values["cutoffs"],
        "metrics": more_metrics(composer, values["metrics"], values),
        "cache_dir": cache_folder() if switches.cache else None,
        "refit": refit,
        "automatic_search": is_auto and groups["search"].name != "none",
        "save": values["save"],
        "settle": values["settle"],
        "labels": labels,
    }
    return checked(Job, fields)


def _with_own_budget(
    composer: Composer, config: Composed, trainer: TrainerSettings, model: ModelSettings
) -> TrainerSettings:
    """The model's `trainer:` block overrides a data set's keys, and gives way to the user's."""
    if not model.trainer:
        return trainer
    if "monitor" in model.trainer:
        raise RecbenchError(
            "model.trainer.monitor is not allowed, since all models are chosen by one metric. "
            "Set trainer.monitor."
        )
    typed = {key.split(".")[1] for key in config.assigned if key.startswith("trainer.")}
    for name in config.files:
        if name != PRIMARY and not name.startswith(("data/", "model/", "hydra/")):
            typed |= set(composer.content(name).get("trainer") or ())
    own = {key: value for key, value in model.trainer.items() if key not in typed}
    return checked(TrainerSettings, config.values["trainer"] | own, "model.trainer")


def with_job_values(job: Job, hydra: DictConfig) -> Job:
    """Fill in the references, such as ${hydra:runtime.output_dir}, that wait for a running job."""

    def fill(text: str) -> str:
        return JOB_REFERENCE.sub(lambda match: str(OmegaConf.select(hydra, match[1])), text)

    changes: Tree = {}
    for group in ("trainer", "common_trainer", "logger"):
        settings = getattr(job, group)
        if JOB_REFERENCE.search(repr(settings)):
            changes[group] = checked(type(settings), map_text(settings.model_dump(), fill), group)
    changes["model"] = job.model.model_copy(update={"params": map_text(job.model.params, fill)})
    return job.model_copy(update=changes)


def _check_keys(values: Tree) -> None:
    if "study" in values:
        raise RecbenchError("A study's file must start with the line `# @package _global_`.")
    for key in values:
        if key not in _KEYS:
            raise RecbenchError(f"Unknown key {key}.{did_you_mean(key, _KEYS)}")
    missing = [key for key in _KEYS if key not in values]
    missing += [key for key, value in leaves(values).items() if value == MISSING]
    if missing:
        example = "PATH" if missing[0].endswith(".path") else "VALUE"
        raise RecbenchError(f"{missing[0]} is not set. Add {missing[0]}={example}.")


def cache_folder() -> Path:
    return Path(os.environ.get("RECBENCH_CACHE_DIR") or "multirun/.cache").expanduser().absolute()
