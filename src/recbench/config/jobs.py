"""From a composed config to a checked job, and back."""

import os
from pathlib import Path

from omegaconf import MISSING

from recbench.config.composer import Composed, Composer
from recbench.config.labels import protocol_labels
from recbench.config.model import model_settings
from recbench.config.refusals import checked, did_you_mean
from recbench.config.tree import Tree, leaves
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


class _Switches(Settings):
    cache: bool
    tuned: bool


def build_job(composer: Composer, config: Composed) -> Job:
    values = config.values
    _check_keys(values)
    switches = checked(_Switches, {key: values[key] for key in _Switches.model_fields})
    seed = values["seed"]
    if type(seed) is not int or seed < 0:  # or it would be blamed on the split.seed that copies it
        raise RecbenchError(f"seed={seed} is not allowed: it should be a whole number from 0.")
    groups: Tree = {key: checked(kind, values[key], key) for key, kind in _GROUPS.items()}
    model = model_settings(
        config,
        groups["data"],
        composer.config_dirs,
        use_tuned=switches.tuned,
        searching=groups["search"].name != "none",
    )
    fields = {
        **groups,
        "model": model,
        "seed": seed,
        "cutoffs": values["cutoffs"],
        "cache_dir": _cache_dir() if switches.cache else None,
        "labels": protocol_labels(composer, config, groups),
    }
    return checked(Job, fields)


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


def _cache_dir() -> Path:
    return Path(os.environ.get("RECBENCH_CACHE_DIR") or "multirun/.cache").expanduser().absolute()
