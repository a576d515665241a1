"""What `search=auto` and `refit=auto` mean. That depends on the whole sweep."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from recbench.config.composer import Composed
from recbench.config.tree import leaves
from recbench.errors import RecbenchError
from recbench.imports import importing_torch
from recbench.job import Job
from recbench.models.settings import EXTERNAL, ModelSettings
from recbench.notes import Note


@dataclass(frozen=True)
class Automatic:
    """A job with no validation part does neither."""

    search: bool = False
    refit: bool = False

    @classmethod
    def of(cls, configs: Sequence[Composed]) -> "Automatic":
        targets = {
            config.choices.get("model"): config.values.get("model", {}).get("_target_")
            for config in configs
        }
        if len(targets) < 2:
            return cls()
        kinds = set()
        if any(config.values.get("refit") == "auto" for config in configs):
            kinds = {
                reads_order(ModelSettings(name=str(name), target=target, params={}))
                for name, target in targets.items()
                if isinstance(target, str) and target != EXTERNAL
            }
        return cls(search=not _varies_a_model_key(configs), refit=len(kinds) == 2)


def decisions(built: Sequence[tuple[Composed, Job]]) -> Iterator[Note]:
    """A line for each thing that `auto` has turned on, with the key that turns it off."""
    jobs = [job for _, job in built]
    if racing := [job for job in jobs if job.automatic_search and job.searches]:
        yield (
            Note(
                "automatic_search",
                f"This sweep compares models, so each is tuned by {racing[0].search.trials} trials "
                "on validation, within each split and seed. search=none turns that off.",
            )
        )
    if any(job.refit and config.values["refit"] == "auto" for config, job in built):
        yield (
            Note(
                "automatic_refit",
                "Sequential models read the validation items, so all models are fitted again with "
                "those before the test. refit=false turns that off.",
            )
        )
        for name in dict.fromkeys(job.model.name for job in jobs if job.model.target == EXTERNAL):
            yield (
                Note.warning(
                    "outside_not_refitted",
                    f"{name} comes from another tool, and cannot be fitted again. For a fair "
                    "comparison, train it on the train and validation parts.",
                )
            )
    typed = [key for key in built[0][0].assigned if key.startswith("search.")]
    if typed and all(job.search.name == "none" for job in jobs):
        raise RecbenchError(f"{typed[0]} has no effect without a search. Add search=race.")


def _varies_a_model_key(configs: Sequence[Composed]) -> bool:
    seen = defaultdict(set)
    for config in configs:
        if keys := [key for key in config.assigned if key.startswith("model.")]:
            values = leaves(config.raw["model"], "model.")
            for key in keys:
                seen[key].add(repr(values.get(key)))
    return any(len(values) > 1 for values in seen.values())


def reads_order(model: ModelSettings) -> bool:
    """Whether it is sequential. Only a plug-in has to be imported for that."""
    if model.built_in or model.target == EXTERNAL:
        return model.traits.sequential
    return bool(_class_of(model).reads_order)


def needs_time(model: ModelSettings) -> bool:
    return model.traits.needs_time or reads_order(model)


def serves_new_users(model: ModelSettings) -> bool:
    """Another tool's lists may be for anyone."""
    if model.built_in:
        return model.traits.reads_histories
    return model.target == EXTERNAL or bool(_class_of(model).reads_histories())


def _class_of(model: ModelSettings) -> Any:
    with importing_torch():
        from recbench.training import loading

    return loading.model_class(model)
