"""What one run is asked to do, as plain checked values. Everything below Hydra starts from this."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from recbench.data.settings import DataSettings, FeatureSettings, FilterSettings
from recbench.data.splitter import Splitter
from recbench.digests import hashed
from recbench.errors import RecbenchError
from recbench.evaluation.settings import SamplingSettings
from recbench.metric import Metric
from recbench.models.settings import EXTERNAL, NO_HISTORIES, ModelSettings
from recbench.runs.describing import split_record
from recbench.runs.result import FORMAT, Result, plain
from recbench.runs.settings import LoggerSettings
from recbench.settings import MARGIN, Settings
from recbench.training.settings import SearchSettings, TrainerSettings

_WHERE = ("folder", "title", "group", "in_sweep", "cache_dir")


class SettleSettings(Settings):
    claim: str | None = None
    margin: float = Field(default=MARGIN, gt=0, lt=1)
    max_seeds: int = Field(default=20, ge=2, le=1000)
    # The sweep sets these two.
    looks: tuple[int, ...] = ()  # the numbers of seeds at which the claim is judged
    added: bool = False  # this job's seed is one that settling added


class Job(Settings):
    data: DataSettings
    filter: FilterSettings
    split: Splitter
    sampling: SamplingSettings
    search: SearchSettings
    trainer: TrainerSettings
    model: ModelSettings
    logger: LoggerSettings
    seed: int = Field(ge=0, lt=2**63)
    cutoffs: tuple[Annotated[int, Field(ge=1)], ...] = Field(min_length=1)
    metrics: tuple[Metric, ...] = ()  # beside the standard ones
    refit: bool = False
    automatic_search: bool = False  # search=auto chose it, so a tuned file may take its place
    common_trainer: TrainerSettings  # the protocol's, without the model's own budget
    save: Literal["none", "tested", "all"] = "none"
    settle: SettleSettings = SettleSettings()
    cache_dir: Path | None  # None under cache=false
    labels: dict[str, str]  # for each axis of the protocol, such as uni100[correction=rank]
    # Where it runs. A job of the Python API may have no folder.
    folder: Path | None = None
    title: str = ""  # the model, and what sets this job apart from the others in its sweep
    group: str = ""  # W&B's name for the sweep
    in_sweep: bool = False

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def into(self, folder: Path) -> Self:
        """As a single run."""
        return self.but(folder=folder, title=self.model.name, group=folder.resolve().name)

    @property
    def place(self) -> Path:
        """The folder of a job that must have one."""
        assert self.folder is not None
        return self.folder

    @property
    def searches(self) -> bool:
        replaced = self.automatic_search and self.model.tuned
        return self.search.name != "none" and bool(self.model.open_space) and not replaced

    @property
    def budget(self) -> dict[str, Any]:
        """What the model's `trainer:` block has changed of the stopping rule."""
        own, common = self.trainer.stopping_rule, self.common_trainer.stopping_rule
        return {key: value for key, value in own.items() if value != common.get(key)}

    def new_users_refused(self) -> RecbenchError:
        """For a model that cannot read a history, under a split that tests users it never saw."""
        protocol = f"the new users of {self.labels['split']}"
        return RecbenchError(NO_HISTORIES.format(model=self.model.name, protocol=protocol))

    def on_data(self, fingerprint: str, has_validation: bool) -> Self:
        """Only the data shows whether a tuned file holds, and whether a search can choose."""
        changes: dict[str, Any] = {"model": self.model.on_data(fingerprint)}
        if self.automatic_search and not has_validation:
            changes["search"], changes["automatic_search"] = SearchSettings(name="none"), False
            changes["labels"] = self.labels | {"search": "none"}
        return self.but(**changes)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.searches and not self.split.validates:
            raise RecbenchError(
                f"search={self.search.name} chooses on validation, and split.valid_ratio=0 leaves "
                "none. Keep a validation part, and add refit=true to learn from it afterwards."
            )
        if self.model.target == EXTERNAL and self.save != "none":
            raise RecbenchError(f"model=external has no model to keep. Leave save={self.save} out.")
        if self.model.target == EXTERNAL and self.split.own("target") == "successive":
            raise RecbenchError(
                "model=external has one list for each user, and split.target=successive needs one "
                "for each row. Use another target, or write the model as a plug-in."
            )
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
                **dict.fromkeys(_WHERE, True),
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
                    "traits": True,
                    "config": True,
                    "tuned": {"data_fingerprint", "space"},
                },
            },
        )
        values["trainer"] = {**self.trainer.stopping_rule, "accelerator": self.trainer.accelerator}
        if not self.searches:
            for key in ("space", "first_trials", "hint"):
                del values["model"][key]
        return hashed(values)[:12]

    def config(self) -> dict[str, Any]:
        """The resolved values under the command line's keys, for the run folder's config.yaml."""
        derived = dict.fromkeys((*_WHERE, "labels", "automatic_search", "common_trainer"), True)
        values = self.model_dump(mode="json", exclude={**derived, "settle": {"looks", "added"}})
        model = values["model"]
        values["model"] = {
            "_target_": model["target"],
            "name": model["name"],
            **model["params"],
            "space": model["space"],
            **{block: model[block] for block in ("auto", "first_trials") if model[block]},
        }
        split = values["split"]
        values["split"] = {
            "_target_": split["target"],
            "name": split["name"],
            "seed": split["seed"],
        }
        values["split"] |= split["params"]
        values["metrics"] = [metric.name for metric in self.metrics]
        return {**values, "cache": self.cache_dir is not None, "tuned": bool(self.model.tuned)}

    def blank_result(self) -> Result:
        """What was asked for, whether or not it succeeds."""
        groups = self.model_dump(mode="json", include={"data", "filter", "sampling", "search"})
        if self.data.features == FeatureSettings():
            del groups["data"]["features"]
        groups["split"] = split_record(self.split, self.labels["split"]).plain()
        rule = {k: v for k, v in self.common_trainer.stopping_rule.items() if k != "monitor"}
        groups["stopping"] = {"name": "early", "metric": self.common_trainer.monitor, **rule}
        if self.refit:  # a run without this axis was not refitted
            groups["refit"] = {"name": "true"}
        asked = {
            "format": FORMAT,
            "model": self.model.name,
            "seed": self.seed,
            **self._origins(),
            "protocol": {axis: own | {"label": self.labels[axis]} for axis, own in groups.items()},
        }
        if self.model.config not in (None, self.model.name):
            asked["config"] = self.model.config
        if self.settle.claim:
            asked["settle"] = self.settle.model_dump()
        return Result.model_validate(plain(asked))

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
