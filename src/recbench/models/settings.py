"""The `model` config group. No torch, so that a typo is answered at once."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from recbench.errors import RecbenchError
from recbench.models.formulas import AUTO, Sizes, relative_to, work_out
from recbench.settings import Settings

EXTERNAL = "external"
BLOCKS = ("space", "auto", "first_trials", "trainer")  # in a model's file, and no parameters
# The built-in models that a sweep must know about before it imports torch.
SEQUENTIAL = ("SASRec", "GRU4Rec")
_DOT_PRODUCT = ("BPRMF", "LightGCN", "NGCF", "XSimGCL")
NO_TIMES = (
    "{model} reads each user's items in time order, and {data} has no timestamps. Use another "
    "model. If your file's rows are in time order, set data.columns.timestamp=row_order."
)

_Count = Annotated[int, Field(ge=1, strict=True)]
_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_NonNegative = Annotated[_Number, Field(ge=0)]
_Positive = Annotated[_Number, Field(gt=0)]

# A word means the same in every built-in model, so its range stands once.
_RANGES: dict[str, Any] = {
    "alpha": _NonNegative,
    "anneal_steps": Annotated[int, Field(ge=0, strict=True)],
    "attention_dim": _Count,
    "batch_size": _Count,
    "beta": _NonNegative,
    "contrast_layer": _Count,
    "contrast_weight": _NonNegative,
    "dim": _Count,
    "dropout": Annotated[_Number, Field(ge=0, lt=1)],
    "heads": _Count,
    "hidden_dim": _Count,
    "init": Literal["xavier"] | None,
    "draw": Literal["users"] | None,
    "k": _Count,
    "kl_weight": _NonNegative,
    "layer_reg": _NonNegative,
    "layers": _Count,
    "loss": str,
    "lr": _Positive,
    "max_length": _Count,
    "mlp": Annotated[list[_Count], Field(min_length=1)],
    "negative_weight": _Positive,
    "negatives": _Count | None,
    "noise": _NonNegative,
    "reg": _NonNegative,
    "shrink": _NonNegative,
    "sweeps": _Count,
    "temperature": _Positive,
    "weight": _NonNegative,
}
_TYPICAL = Sizes(
    users=1000, items=1000, rows=50_000
)  # on which a formula is checked before any run
_WIDEST = 1024  # a race that went on doubling a size could take hours for one trial
_ADAPTERS = {key: TypeAdapter(kind) for key, kind in _RANGES.items()}


class Tuned(Settings):
    """A `tuned/<data>/<model>.yaml` file: settings, and how they were chosen."""

    model: dict[str, Any]  # every setting of the winner but a loss that was not searched
    searched: list[str] = Field(default_factory=list)
    space: dict[str, list[Any]] | None = None  # the values that were tried
    protocol: dict[str, str]  # the labels of data, filter, split and stopping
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
    tuned: Tuned | None = None  # a file that holds for this job
    untuned: dict[str, Any] = Field(default_factory=dict)  # the values that it replaced
    hint: dict[str, Any] = Field(default_factory=dict)  # the values of a file that does not hold
    hint_from: str | None = None  # what that file was made under
    tuned_for: dict[str, str] = Field(default_factory=dict)  # unused folders, by data fingerprint

    @property
    def built_in(self) -> bool:
        return self.target.startswith("recbench.models.")

    @property
    def class_name(self) -> str:
        return self.target.rpartition(".")[2]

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

    def allows(self, key: str, value: Any) -> bool:
        """Whether a search may leave the range for this value. A plug-in's words mean as ours."""
        if key not in _ADAPTERS:
            return value != 0
        if key in ("dim", "hidden_dim") and value > _WIDEST:
            return False
        try:
            _ADAPTERS[key].validate_python(value)
        except ValidationError:
            return False
        return True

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
        if not self.built_in or key not in _ADAPTERS:
            return
        if key == "loss":
            own = ["ce" if self.class_name in SEQUENTIAL else "bpr", "bce"]
            own += ["softmax"] if self.class_name in (*SEQUENTIAL, *_DOT_PRODUCT) else []
            if value not in own:
                choices = " or ".join(map(repr, own))
                raise RecbenchError(f"{shown}={value} is not allowed: it should be {choices}.")
        try:
            _ADAPTERS[key].validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input should", "it should")
            if value == AUTO:
                reason = f"{self.name} has no formula for it, so it should be a number"
            raise RecbenchError(f"{shown}={value} is not allowed: {reason}.") from None
