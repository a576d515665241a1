"""The built-in splits. Each checks its keys, describes itself, and is called as a user's is.

Their arithmetic is imported late, so that a typo is answered before pandas has loaded.
"""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from recbench.built_in import built_in_configs
from recbench.data.settings import Moment
from recbench.data.splitter import Order, Splitter, Target
from recbench.errors import RecbenchError
from recbench.plugins.targets import locate
from recbench.settings import Settings

if TYPE_CHECKING:
    from pandas import Categorical, DataFrame

Ratio = Annotated[float, Field(gt=0, lt=1)]
RatioOrNone = Annotated[float, Field(ge=0, lt=1)]
HoldsOut = Literal["ratio", "one"]
Ties = Literal["hash", "file", "together"]

_TIMELINE = "all users' interactions on one timeline"


class BuiltInSplit(Settings):
    title: ClassVar[str]  # what stands before "split" in a paper; {} is for its ratios
    order: ClassVar[Order]
    holds_out: ClassVar[HoldsOut | None] = None  # of those that differ in this and the order alone

    def describe(self) -> str:
        raise NotImplementedError

    def describe_cases(self) -> str:
        return ""

    def tests_new_users(self) -> bool:
        return False

    def splitter(self, name: str, seed: int) -> Splitter:
        params, description = self.model_dump(), self.describe()
        if params.get("ties") == "file":
            description += ", with equal times in the order of the file"
        elif params.get("ties") == "together":
            description += ", with a user's equal times kept together"
        elif self.order == "time":
            description += ", with equal times in a seeded random order"
        return Splitter(
            name=name,
            seed=seed,
            target=f"{type(self).__module__}.{type(self).__name__}",
            params=params,
            needs_time=self.order in ("time", "timeline"),
            validates=params.get("valid_ratio") != 0,
            order=self.order,
            tests_new_users=self.tests_new_users(),
            description=description + self.describe_cases(),
        )


class _Ratios(BuiltInSplit):
    valid_ratio: RatioOrNone
    test_ratio: Ratio

    @model_validator(mode="after")
    def _check_sum(self) -> Self:
        if self.valid_ratio + self.test_ratio >= 1:
            raise RecbenchError(
                f"split.valid_ratio={self.valid_ratio} and split.test_ratio={self.test_ratio} "
                "leave nothing to train on. Their sum must be below 1."
            )
        return self

    def _shares(self) -> str:
        valid, test = 100 * self.valid_ratio, 100 * self.test_ratio
        if not valid:
            return f"{100 - test:g}:{test:g} into training and test"
        return f"{100 - valid - test:g}:{valid:g}:{test:g} into training, validation and test"


class RandomRatio(_Ratios):
    title: ClassVar[str] = "random {}"
    order: ClassVar[Order] = "random"
    holds_out = "ratio"

    def describe(self) -> str:
        return f"each user's interactions in {self.order} order, {self._shares()}"

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.cuts import by_user

        return by_user(rows, seed, _ties(self), self.valid_ratio, self.test_ratio)


class TemporalRatio(RandomRatio):
    title = "temporal {}"
    order = "time"
    ties: Ties = "hash"


class RandomLeaveOne(BuiltInSplit):
    title: ClassVar[str] = "random leave-one-out"
    order: ClassVar[Order] = "random"
    holds_out = "one"

    def describe(self) -> str:
        return (
            f"each user's interactions in {self.order} order, the last for test and the one "
            "before for validation"
        )

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.cuts import by_user

        return by_user(rows, seed, _ties(self), None, None)


class TemporalLeaveOne(RandomLeaveOne):
    title = "temporal leave-one-out"
    order = "time"
    ties: Ties = "hash"


class HeldOutUsers(_Ratios):
    title = "held-out-users"
    order = "random"
    fold_in: Ratio

    def describe(self) -> str:
        return (
            f"the users at random, {self._shares()}, and scored a held-out user from a random "
            f"{100 * self.fold_in:g}% of their items"
        )

    def tests_new_users(self) -> bool:
        return True

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.cuts import whole_users

        return whole_users(rows, seed, self.valid_ratio, self.test_ratio, self.fold_in)


class ColdItems(_Ratios):
    title = "cold-items"
    order = "random"

    def describe(self) -> str:
        return f"the items at random, {self._shares()}, each with all its interactions"

    def splitter(self, name: str, seed: int) -> Splitter:
        return super().splitter(name, seed).model_copy(update={"own_candidates": True})

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.cuts import whole_items

        return whole_items(rows, seed, self.valid_ratio, self.test_ratio)


class _OneTimeline(_Ratios):
    order = "timeline"
    ties: Ties = "hash"
    target: Target = "all"
    new_users: bool = False

    @model_validator(mode="after")
    def _check_new_users(self) -> Self:
        if self.new_users and self.target == "all":
            raise RecbenchError(
                "split.new_users=true tests users with no train row, who have no history under "
                "split.target=all. Add split.target=last, random or successive."
            )
        return self

    def describe_cases(self) -> str:
        if self.target == "all":
            return ""
        which = {"random": "a random one", "successive": "each"}.get(self.target)
        users = ", new users included" if self.new_users else ""
        return (
            f", and predicted {which or f'the {self.target}'} of a user's held-out interactions "
            f"from all their earlier ones{users}"
        )

    def tests_new_users(self) -> bool:
        return self.new_users


class Timeline(_OneTimeline):
    title = "global-timeline"
    holds_out = "ratio"
    valid_from: Moment | None = None
    test_from: Moment | None = None

    @model_validator(mode="after")
    def _check_dates(self) -> Self:
        if self.valid_from is not None and not self.valid_ratio:
            raise RecbenchError(
                "split.valid_ratio=0 means that there is no validation. Leave split.valid_from out."
            )
        return self

    def describe(self) -> str:
        if (self.valid_from, self.test_from) == (None, None):
            return f"{_TIMELINE}, {self._shares()}"
        starts = [
            f"{100 * ratio:g}% for {part}" if start is None else f"{part} from {start}"
            for part, start, ratio in (
                ("validation", self.valid_from, self.valid_ratio),
                ("test", self.test_from, self.test_ratio),
            )
        ]
        return f"{_TIMELINE}, with {' and '.join(starts)}"

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.timeline import at_dates

        return at_dates(rows, self.valid_ratio, self.test_ratio, self.valid_from, self.test_from)


class Windows(_OneTimeline):
    title = "moving-window"
    windows: int = Field(ge=1)
    window: int = Field(ge=0)

    @model_validator(mode="after")
    def _check_windows(self) -> Self:
        _check_choice("window", self.window, self.windows)
        if round(self.valid_ratio + self.windows * self.test_ratio, 12) >= 1:
            raise RecbenchError(
                f"split.windows={self.windows} test parts of {self.test_ratio} and a validation "
                "part leave the first window nothing to train on. Lower split.test_ratio."
            )
        return self

    def describe(self) -> str:
        valid, test = 100 * self.valid_ratio, 100 * self.test_ratio
        end = 100 - test * (self.windows - 1 - self.window)
        checked = f", validating on the {valid:g}% before" if valid else ""
        return f"the first {end:g}% of {_TIMELINE}, testing on the {test:g}% at its end{checked}"

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.timeline import in_window

        return in_window(rows, self.valid_ratio, self.test_ratio, self.windows, self.window)


class Folds(BuiltInSplit):
    title = "k-fold"
    order = "random"
    folds: int = Field(ge=2, le=1000)
    fold: int = Field(ge=0)

    @model_validator(mode="after")
    def _check_fold(self) -> Self:
        _check_choice("fold", self.fold, self.folds)
        return self

    def describe(self) -> str:
        return (
            f"each user's interactions into {self.folds} random folds, with one for test and an "
            "eighth of the rest for validation"
        )

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.cuts import by_fold

        return by_fold(rows, seed, self.folds, self.fold)


class Given(BuiltInSplit):
    title = "given"
    order = "given"
    valid_ratio: RatioOrNone
    overlap: Literal["refuse", "drop"] = "refuse"
    ties: Ties = "hash"

    def describe(self) -> str:
        rest = "" if self.valid_ratio else ", with no validation"
        return f"the interactions as the given files do{rest}"

    def __call__(self, rows: "DataFrame", *, seed: int) -> "Categorical":
        from recbench.data.cuts import as_given

        return as_given(rows, seed, self.ties, self.valid_ratio)


def _ties(split: BuiltInSplit) -> Ties | None:
    """None for a split in random order."""
    return getattr(split, "ties", None)


def _check_choice(key: str, chosen: int, count: int) -> None:
    if chosen >= count:
        raise RecbenchError(
            f"split.{key}={chosen} does not exist: with split.{key}s={count}, "
            f"choose from 0 to {count - 1}."
        )


@cache
def built_in_splits() -> dict[str, type[BuiltInSplit]]:
    configs = built_in_configs("split").items()
    return {name: locate(config["_target_"], f"split {name}") for name, config in configs}


def built_in_splitter(name: str, seed: int = 0, **changed: Any) -> Splitter:
    """With the values of its file, except for the `changed` ones."""
    kind, config = built_in_splits()[name], built_in_configs("split")[name]
    values = {key: value for key, value in config.items() if key in kind.model_fields}
    return kind(**values | changed).splitter(name, seed)


@cache
def usual_order() -> list[str]:
    """The splits that tables show first: from the random ones to those on one timeline."""
    orders, sizes = get_args(Order), (*get_args(HoldsOut), None)
    places = {
        name: (orders.index(kind.order), sizes.index(kind.holds_out))
        for name, kind in built_in_splits().items()
        if kind.holds_out or kind.order == "timeline"
    }
    return sorted(places, key=places.__getitem__)
