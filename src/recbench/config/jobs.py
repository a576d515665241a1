"""From a composed config to a checked job."""

import os
from pathlib import Path

from omegaconf import MISSING, DictConfig, OmegaConf

from recbench.config.composer import Composed, Composer
from recbench.config.labels import protocol_labels
from recbench.config.messages import checked, did_you_mean
from recbench.config.model import model_settings
from recbench.config.tree import JOB_REFERENCE, Tree, leaves, map_text
from recbench.data.settings import DataSettings, FilterSettings, SplitSettings
from recbench.errors import RecbenchError
from recbench.evaluation.settings import SamplingSettings
from recbench.job import Job
from recbench.runs.settings import LoggerSettings
from recbench.settings import Settings
from recbench.training.settings import SearchSettings, TrainerSettings

_GROUPS: dict[str, type[Settings]] = {
    "data": DataSettings,
    "filter": FilterSettings,
    "split": SplitSettings,
    "sampling": SamplingSettings,
    "search": SearchSettings,
    "trainer": TrainerSettings,
    "logger": LoggerSettings,
}
_KEYS = (*_GROUPS, "model", "seed", "cutoffs", "cache", "tuned")
_OPTIONAL_KEYS = ("refit", "save", "settle")  # a user's own primary config need not have them


class _Switches(Settings):
    cache: bool
    tuned: bool
    refit: bool = False


def build_job(composer: Composer, config: Composed) -> Job:
    values = config.values
    _check_keys(values)
    switches = checked(_Switches, {k: values[k] for k in _Switches.model_fields if k in values})
    seed = values["seed"]
    if type(seed) is not int or seed < 0:  # or it would be blamed on the split.seed that copies it
        raise RecbenchError(f"seed={seed} is not allowed: it should be a whole number from 0.")
    groups: Tree = {key: checked(kind, values[key], key) for key, kind in _GROUPS.items()}
    model = model_settings(
        composer,
        config,
        groups["data"],
        use_tuned=switches.tuned,
        searching=groups["search"].name != "none",
    )
    fields: Tree = {
        **groups,
        "model": model,
        "seed": seed,
        "cutoffs": values["cutoffs"],
        "cache_dir": cache_folder() if switches.cache else None,
        "refit": switches.refit,
        **{key: values[key] for key in ("save", "settle") if key in values},
        "labels": protocol_labels(composer, config, groups, switches.refit),
    }
    return checked(Job, fields)


def with_job_values(job: Job, hydra: DictConfig) -> Job:
    """Fill in the references, such as ${hydra:runtime.output_dir}, that wait for a running job."""

    def fill(text: str) -> str:
        return JOB_REFERENCE.sub(lambda match: str(OmegaConf.select(hydra, match[1])), text)

    changes: Tree = {}
    for group in ("trainer", "logger"):
        settings = getattr(job, group)
        if JOB_REFERENCE.search(repr(settings)):
            changes[group] = checked(type(settings), map_text(settings.model_dump(), fill), group)
    changes["model"] = job.model.model_copy(update={"params": map_text(job.model.params, fill)})
    return job.model_copy(update=changes)


def _check_keys(values: Tree) -> None:
    if "study" in values:
        raise RecbenchError("A study's file must start with the line `# @package _global_`.")
    for key in values:
        if key not in (known := _KEYS + _OPTIONAL_KEYS):
            raise RecbenchError(f"Unknown key {key}.{did_you_mean(key, known)}")
    missing = [key for key in _KEYS if key not in values]
    missing += [key for key, value in leaves(values).items() if value == MISSING]
    if missing:
        example = "PATH" if missing[0].endswith(".path") else "VALUE"
        raise RecbenchError(f"{missing[0]} is not set. Add {missing[0]}={example}.")


def cache_folder() -> Path:
    return Path(os.environ.get("RECBENCH_CACHE_DIR") or "multirun/.cache").expanduser().absolute()
