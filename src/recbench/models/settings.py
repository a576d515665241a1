"""The `model` config group. No torch, so that a typo is answered at once."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator

from recbench.errors import RecbenchError
from recbench.models.formulas import AUTO, Sizes, relative_to, work_out
from recbench.models.traits import Traits, traits_of_class
from recbench.settings import Settings

EXTERNAL = "external"
BLOCKS = ("space", "auto", "first_trials", "trainer", "traits")  # in a file, and no parameters
NO_TIMES = (
    "{model} goes by the times of the interactions, and {data} has no timestamps. Use another "
    "model. If your file's rows are in time order, set data.columns.timestamp=row_order."
)
NO_HISTORIES = (
    "{model} scores only the users that it was fitted on, so it cannot serve {protocol}. Use a "
    "model that reads histories, such as ease, ials or sasrec. A plug-in needs score_histories."
)

_TYPICAL = Sizes(users=1000, items=1000, rows=50_000)  # on which formulas are checked beforehand


class Tuned(Settings):
    """A `tuned/<data>/<model>.yaml` file: settings, and how they were chosen."""

    model: dict[str, Any]  # every setting of the winner but a loss that was not searched
    searched: list[str] = Field(default_factory=list)
    space: dict[str, list[Any]] | None = None  # the values that were tried
    protocol: dict[str, str]  # the labels of data, filter, split, stopping and any features
    data_fingerprint: str | None = None  # tells two data sets of one name apart
    loss: str | None = None
    search: str
    trials: int
    seed: int
    valid: float
    note: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _apply_a_searched_loss(cls, values: Any) -> Any:
        is_sound = isinstance(values, dict) and isinstance(values.get("model"), dict)
        if is_sound and values.get("loss") and "loss" in (values.get("searched") or ()):
            return values | {"model": values["model"] | {"loss": values["loss"]}}
        return values

    def made_elsewhere(self, labels: Mapping[str, str], loss: object) -> str | None:
        """What it was made under, of the things that differ in a run with these labels."""
        then = {axis: self.protocol.get(axis) for axis in ("data", "filter", "split")}
        if "features" in self.protocol:
            then["features"] = self.protocol["features"]
        # The data may have been renamed since. Its folder and its fingerprint say which it is.
        same = {axis: labels[axis] == label for axis, label in then.items()}
        same["data"] = labels["data"].partition("[")[2] == str(then["data"]).partition("[")[2]
        other = [f"{axis}={label}" for axis, label in then.items() if not same[axis]]
        if self.loss not in (None, loss) and "loss" not in self.model:
            other.append(f"model.loss={self.loss}")
        return " ".join(other) or None


class ModelSettings(Settings):
    name: str = Field(min_length=1)
    target: str  # the class's import path, or EXTERNAL
    params: dict[str, Any]  # the YAML's values, then the tuned ones, then the command line's
    explicit: tuple[str, ...] = ()  # the params that were set on the command line
    replaced: dict[str, Any] = Field(default_factory=dict)  # what those would have been
    references: dict[str, Any] = Field(default_factory=dict)  # as written, such as ${seed}
    space: dict[str, list[Any]] = Field(default_factory=dict)  # the values that a search tries
    auto: dict[str, str] = Field(default_factory=dict)  # the formula of each param that may be auto
    first_trials: list[dict[str, Any]] = Field(default_factory=list)  # a race's, after the defaults
    trainer: dict[str, Any] = Field(default_factory=dict)  # the model's own budget, as written
    # A built-in class has those of its own file, whichever file names it.
    traits: Traits = Field(default_factory=lambda given: traits_of_class(given.get("target", "")))
    config: str | None = None  # the name of its file
    recursive: bool = True  # whether a `_target_` among a plug-in's params is built
    tuned: Tuned | None = None  # a file that holds for this job
    untuned: dict[str, Any] = Field(default_factory=dict)  # the values that it replaced
    hint: dict[str, Any] = Field(default_factory=dict)  # the values of a file that does not hold
    hint_from: str | None = None  # what that file was made under
    tuned_for: dict[str, str] = Field(default_factory=dict)  # unused folders, by data fingerprint

    @property
    def built_in(self) -> bool:
        return self.target.startswith("recbench.models.")

    @property
    def may_read_features(self) -> bool:
        return self.traits.needs_features or not self.built_in

    @property
    def open_space(self) -> dict[str, list[Any]]:
        """The space, less repeated values and what the command line holds fixed."""
        return {
            key: [value for i, value in enumerate(values) if value not in values[:i]]
            for key, values in self.space.items()
            if key not in self.explicit
        }

    def on_data(self, fingerprint: str) -> Self:
        """Without its tuned file, if that was made on other interactions of the same name."""
        if self.tuned is None or self.tuned.data_fingerprint in (None, fingerprint):
            return self
        made_under = f"a {self.tuned.protocol['data']} with other interactions"
        changes = {"params": self.params | self.untuned, "tuned": None, "untuned": {}}
        return self.model_copy(update=changes | {"hint": self.tuned.model, "hint_from": made_under})

    def with_numbers(self, sizes: Sizes) -> Self:
        """With each `auto` of its params, its space and its first trials worked out."""

        def number(key: str, value: Any) -> Any:
            if key not in self.auto or not (isinstance(value, str) and AUTO in value):
                return value
            return relative_to(work_out(self.auto[key], sizes), value)

        def numbers(point: dict[str, Any]) -> dict[str, Any]:
            return {key: number(key, value) for key, value in point.items()}

        space = {key: [number(key, one) for one in values] for key, values in self.space.items()}
        first = [numbers(point) for point in self.first_trials]
        params = numbers(self.params)
        for key, reference in self.references.items():
            source = str(reference).removeprefix("${model.").removesuffix("}")
            if params.get(key) == AUTO and source in self.auto:
                params[key] = params[source]
        return self.model_copy(update={"params": params, "space": space, "first_trials": first})

    def at(self, point: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"params": {**self.params, **point}})

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        listed = [("space", key) for key in self.space]
        listed += [("first_trials", key) for point in self.first_trials for key in point]
        for block, key in listed:
            if key not in self.params:
                raise RecbenchError(
                    f"model.{block}.{key} is no parameter of {self.name}. "
                    f"It has: {', '.join(self.params) or 'none'}."
                )
        typical = self.with_numbers(_TYPICAL)
        for key, values in typical.space.items():
            if not values:
                raise RecbenchError(f"model.space.{key} is empty. List the values to try.")
            for value in values:
                self._check_range(f"model.space.{key}", key, value)
        for point in typical.first_trials:
            for key, value in point.items():
                self._check_range(f"model.first_trials.{key}", key, value)
        for key, value in typical.params.items():
            self._check_range(f"model.{key}", key, value)
        return self

    def _check_range(self, shown: str, key: str, value: Any) -> None:
        if reason := self.traits.fault_in(key, value):
            if value == AUTO:
                reason = f"{self.name} has no formula for it, so it should be a number"
            raise RecbenchError(f"{shown}={value} is not allowed: {reason}.")
