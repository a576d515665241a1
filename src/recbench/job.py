"""One cell of a sweep, as plain checked values. Everything below Hydra starts from this."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from recbench.data.settings import DataSettings, FilterSettings, SplitSettings
from recbench.errors import RecbenchError
from recbench.evaluation.settings import SamplingSettings
from recbench.models.settings import EXTERNAL, ModelSettings
from recbench.runs.record import FORMAT
from recbench.runs.settings import LoggerSettings
from recbench.settings import Settings
from recbench.training.settings import SearchSettings, TrainerSettings


class SettleSettings(Settings):
    claim: str | None = None
    margin: float = Field(default=0.02, gt=0, lt=1)
    max_seeds: int = Field(default=20, ge=2, le=1000)
    # The sweep sets these two.
    looks: tuple[int, ...] = ()  # the numbers of seeds at which the claim is judged
    added: bool = False  # this job's seed is one that settling added


class Job(Settings):
    data: DataSettings
    filter: FilterSettings
    split: SplitSettings
    sampling: SamplingSettings
    search: SearchSettings
    trainer: TrainerSettings
    model: ModelSettings
    logger: LoggerSettings
    seed: int = Field(ge=0, lt=2**63)
    cutoffs: tuple[Annotated[int, Field(ge=1)], ...] = Field(min_length=1)
    refit: bool = False
    automatic_search: bool = False  # search=auto chose it, so a tuned file may take its place
    common_trainer: TrainerSettings  # the protocol's, without the model's own budget
    save: Literal["none", "tested", "all"] = "none"
    settle: SettleSettings = SettleSettings()
    cache_dir: Path | None  # None under cache=false
    labels: dict[str, str]  # for each axis of the protocol, such as uni100[correction=rank]

    @property
    def searches(self) -> bool:
        replaced = self.automatic_search and self.model.tuned
        return self.search.name != "none" and bool(self.model.open_space) and not replaced

    @property
    def budget(self) -> dict[str, Any]:
        """What the model's `trainer:` block has changed of the stopping rule."""
        own, common = self.trainer.stopping_rule, self.common_trainer.stopping_rule
        return {key: value for key, value in own.items() if value != common.get(key)}

    def on_data(self, fingerprint: str, has_validation: bool) -> Self:
        """Only the data shows whether a tuned file holds, and whether a search can choose."""
        changes: dict[str, Any] = {"model": self.model.on_data(fingerprint)}
        if self.automatic_search and not has_validation:
            changes["search"], changes["automatic_search"] = SearchSettings(name="none"), False
            changes["labels"] = self.labels | {"search": "none"}
        return self.model_copy(update=changes)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.searches and not self.split.validates:
            raise RecbenchError(
                f"search={self.search.name} chooses on validation, and split.valid_ratio=0 leaves "
                "none. Keep a validation part, and add refit=true to learn from it afterwards."
            )
        if self.model.target == EXTERNAL and self.save != "none":
            raise RecbenchError(f"model=external has no model to keep. Leave save={self.save} out.")
        if self.model.target == EXTERNAL and self.refit:
            raise RecbenchError(
                f"{self.model.name} comes from another tool, so recbench cannot fit it again. Run "
                "it without refit=true, and analyse its runs together with the others."
            )
        return self

    @property
    def identity(self) -> str:
        """A hash of what decides the result. How it is cached and logged is left out."""
        values = self.model_dump(
            mode="json",
            exclude={
                "logger": True,
                "cache_dir": True,
                "save": True,
                "settle": True,
                "automatic_search": True,
                "common_trainer": True,
                "model": {
                    "references": True,
                    "replaced": True,
                    "tuned_for": True,
                    "untuned": True,
                    "hint_from": True,
                    "trainer": True,
                    "tuned": {"data_fingerprint", "space"},
                },
            },
        )
        values["trainer"] = {**self.trainer.stopping_rule, "accelerator": self.trainer.accelerator}
        if not self.searches:
            for key in ("space", "first_trials", "hint"):
                del values["model"][key]
        return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]

    def config(self) -> dict[str, Any]:
        """The resolved values under the command line's keys, for the run folder's config.yaml."""
        derived = dict.fromkeys(("cache_dir", "labels", "automatic_search", "common_trainer"), True)
        values = self.model_dump(mode="json", exclude={**derived, "settle": {"looks", "added"}})
        model = values["model"]
        values["model"] = {
            "_target_": model["target"],
            "name": model["name"],
            **model["params"],
            "space": model["space"],
            **{block: model[block] for block in ("auto", "first_trials") if model[block]},
        }
        return {**values, "cache": self.cache_dir is not None, "tuned": bool(self.model.tuned)}

    def header(self) -> dict[str, Any]:
        """The start of result.json: what was asked for, whether or not it succeeds."""
        groups: dict[str, dict[str, Any]] = {
            axis: getattr(self, axis).model_dump(mode="json")
            for axis in ("data", "filter", "split", "sampling", "search")
        }
        rule = {k: v for k, v in self.common_trainer.stopping_rule.items() if k != "monitor"}
        groups["stopping"] = {"name": "early", "metric": self.common_trainer.monitor, **rule}
        if self.refit:  # a run without this axis was not refitted
            groups["refit"] = {"name": "true"}
        return {
            "format": FORMAT,
            "model": self.model.name,
            "seed": self.seed,
            **self._origins(),
            **({"settle": self.settle.model_dump(mode="json")} if self.settle.claim else {}),
            "protocol": {
                axis: {**values, "label": self.labels[axis]} for axis, values in groups.items()
            },
        }

    def _origins(self) -> dict[str, Any]:
        """The model's settings by where they come from, which decides what names a variant."""
        model = self.model
        searched = list(model.open_space) if self.searches else []
        rest = {k: v for k, v in model.params.items() if k not in (*model.explicit, *searched)}
        tuned = {k: v for k, v in rest.items() if model.tuned and k in model.tuned.model}
        defaults = {k: model.references.get(k, v) for k, v in rest.items() if k not in tuned}
        return {
            "explicit": {key: model.params[key] for key in model.explicit},
            # An outside model's keys only say where to find its lists.
            "defaults": {} if model.target == EXTERNAL else defaults,
            "replaced": model.replaced,
            "tuned": tuned,
            "searched": searched,
            "budget": self.budget,
        }
