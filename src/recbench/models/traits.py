"""What a model's file says of it, so that checks and reports need not import its class."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from recbench.built_in import built_in_configs
from recbench.settings import Settings

Kind = Literal[
    "count", "size", "whole", "count_or_null", "counts", "positive", "non_negative", "share", "part"
]
Range = Kind | list[Any]  # or the choices

_Count = Annotated[int, Field(ge=1, strict=True)]
_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_KINDS: dict[Kind, Any] = {
    "count": _Count,
    "size": _Count,
    "whole": Annotated[int, Field(ge=0, strict=True)],
    "count_or_null": _Count | None,
    "counts": Annotated[list[_Count], Field(min_length=1)],
    "positive": Annotated[_Number, Field(gt=0)],
    "non_negative": Annotated[_Number, Field(ge=0)],
    "share": Annotated[_Number, Field(ge=0, lt=1)],
    "part": Annotated[_Number, Field(gt=0, le=1)],
}
_WIDEST = 1024  # a race that went on doubling a size could take hours for one trial


class Traits(Settings):
    title: str | None = None  # as a paper prints it
    sequential: bool = False
    needs_time: bool = False  # though it is not sequential
    needs_features: bool = False
    reads_histories: bool = False
    whole_rows: bool = False  # it learns from those, and has no `loss` to choose
    draws: bool = False  # its fit depends on the seed, though it has no epochs
    slowness: int = 0  # a sweep starts the slowest models first
    memory: str | None = None  # a formula of a fit's bytes, from the sizes and its own values
    ranges: dict[str, Range] = Field(default_factory=dict)

    def fault_in(self, key: str, value: Any) -> str | None:
        return _fault(self.ranges[key], value) if key in self.ranges else None

    def lets_search_try(self, key: str, value: Any) -> bool:
        """For a value outside the space. With no range of its own, a word means as it does here."""
        if (allowed := self.ranges.get(key) or _usual_ranges().get(key)) is None:
            return bool(value != 0)
        return _fault(allowed, value) is None and not (allowed == "size" and value > _WIDEST)


@cache
def built_in_traits() -> dict[str, Traits]:
    """By the name of the model."""
    files = built_in_configs("model").items()
    return {name: Traits(**config["traits"]) for name, config in files if "traits" in config}


def traits_of_class(target: str) -> Traits:
    files = built_in_configs("model")
    own = (one for name, one in built_in_traits().items() if files[name]["_target_"] == target)
    return next(own, Traits())


@cache
def _usual_ranges() -> dict[str, Range]:
    return {key: one for traits in built_in_traits().values() for key, one in traits.ranges.items()}


def _fault(allowed: Range, value: Any) -> str | None:
    if isinstance(allowed, list):
        choices = " or ".join("null" if one is None else repr(one) for one in allowed)
        return None if value in allowed else f"it should be {choices}"
    try:
        _adapter(allowed).validate_python(value)
    except ValidationError as error:
        return error.errors()[0]["msg"].replace("Input should", "it should")
    return None


@cache
def _adapter(kind: Kind) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])
