"""The `data`, `filter` and `split` config groups."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from recbench.errors import RecbenchError
from recbench.settings import Settings

ROW_ORDER = "row_order"  # as the timestamp column: the rows are in time order
NO_COLUMN = "none"  # as an optional column: leave it out

Column = str | int | None
Ratio = Annotated[float, Field(gt=0, lt=1)]


def _check_moment(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"-?\d+", value):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    try:
        if isinstance(value, bool) or not isinstance(value, int | float):
            datetime.fromisoformat(text := str(value))
            return text
    except ValueError:
        raise ValueError(
            "it should be a number, or a date such as 2024-01-31 or 2024-01-31T18:00+01:00"
        ) from None
    return value


Moment = Annotated[int | float | str, BeforeValidator(_check_moment)]  # text is an ISO date


def _later_key(default: object = None) -> Any:
    """A key that format 1 lacks. At its default it is not recorded, so old and new runs meet."""
    return Field(default=default, exclude_if=lambda value: value == default)


class Columns(Settings):
    """Which column holds what, by name or by position from 0. Unset ones are found by name."""

    user: Column = None
    item: Column = None
    rating: Column = None
    timestamp: Column = None
    event: Column = _later_key()


class Files(Settings):
    """The files of a presplit folder. Unset ones are found by name."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    train: str | None = None
    valid: str | None = None
    test: str | None = None


class Reading(Settings):
    """The keys that settle what a file leaves open. Unset ones are worked out from the file."""

    format: Literal["table", "lists", "counted", "netflix", "json", "parquet", "xlsx"] | None = None
    separator: str | None = Field(default=None, min_length=1)
    header: bool | None = None
    skip_rows: int | None = Field(default=None, ge=0)
    quoting: Literal["double", "backslash", "none"] | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_format: str | None = None  # day_first, month_first or a strptime pattern
    sheet: str | None = None
    member: str | None = None

    @field_validator("sheet", "member", "encoding", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        """The command line reads a name such as 2024 as a number."""
        return str(value) if isinstance(value, int | float) else value

    @model_validator(mode="after")
    def _check_characters(self) -> Self:
        if self.separator != "\\t" and set(self.separator or "") & set('"\r\n\\\0'):
            raise RecbenchError(
                f"{self.separator!r} cannot separate columns. Set data.separator to comma, "
                "semicolon, tab, pipe, space or other characters."
            )
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise RecbenchError(
                f"data.encoding={self.encoding} is unknown. Use a name such as utf-8 or cp1251."
            ) from None
        return self


class DataSettings(Reading):
    source: str  # demo, file, presplit, or a named data set
    name: str | None = None
    path: Path | None = None
    columns: Columns = Columns()
    min_rating: float | None = None
    min_timestamp: Moment | None = None
    max_timestamp: Moment | None = _later_key()
    events: tuple[str, ...] | None = _later_key()
    incomplete: Literal["refuse", "drop"] = _later_key("refuse")
    files: Files = _later_key(Files())

    @field_validator("events", mode="before")
    @classmethod
    def _events_as_text(cls, value: object) -> object:
        values = value if isinstance(value, list | tuple) else [value]
        return None if value is None else sorted({str(cls._as_text(event)) for event in values})

    @field_validator("name", "path", mode="before")
    @classmethod
    def _names_as_text(cls, value: object) -> object:
        return cls._as_text(value)

    @field_validator("path")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        try:
            return path and path.expanduser()
        except RuntimeError:  # ~word, where no user has that name: it is a file's name
            return path

    @property
    def label(self) -> str:
        """What results call this data."""
        if self.name:
            return self.name
        if self.path is None:
            return self.source
        return self.path.resolve().name if self.path.name in ("", "..") else self.path.name


class FilterSettings(Settings):
    name: str
    min_user: int = Field(ge=0)
    min_item: int = Field(ge=0)


_SPLIT_KEYS = {
    "ro_rs": {"valid_ratio", "test_ratio"},
    "ro_ls": set(),
    "to_rs": {"valid_ratio", "test_ratio"},
    "to_ls": set(),
    "gt_rs": {"valid_ratio", "test_ratio"},
    "windows": {"valid_ratio", "test_ratio", "windows", "window"},
    "kfold": {"folds", "fold"},
    "given": {"valid_ratio"},
}


class SplitSettings(Settings):
    """A split has only the keys that it uses. The others are None."""

    name: Literal["ro_rs", "ro_ls", "to_rs", "to_ls", "gt_rs", "windows", "kfold", "given"]
    seed: int = Field(ge=0, lt=2**63)
    valid_ratio: float | None = Field(default=None, ge=0, lt=1)
    test_ratio: Ratio | None = None
    folds: int | None = Field(default=None, ge=2, le=1000)
    fold: int | None = Field(default=None, ge=0)
    overlap: Literal["refuse", "drop"] = _later_key("refuse")
    ties: Literal["hash", "file"] = _later_key("hash")
    valid_from: Moment | None = _later_key()
    test_from: Moment | None = _later_key()
    windows: Annotated[int, Field(ge=1)] | None = _later_key()
    window: Annotated[int, Field(ge=0)] | None = _later_key()

    @property
    def needs_time(self) -> bool:
        return self.name in ("to_rs", "to_ls", "gt_rs", "windows")

    @property
    def validates(self) -> bool:
        return self.valid_ratio != 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        used = _SPLIT_KEYS[self.name]
        for key in ("valid_ratio", "test_ratio", "folds", "fold", "windows", "window"):
            if key in used and getattr(self, key) is None:
                raise RecbenchError(f"split={self.name} needs a value for split.{key}.")
            if key not in used and getattr(self, key) is not None:
                raise RecbenchError(f"split={self.name} does not use split.{key}. Leave it out.")
        if (self.valid_ratio or 0) + (self.test_ratio or 0) >= 1:
            raise RecbenchError(
                f"split.valid_ratio={self.valid_ratio} and split.test_ratio={self.test_ratio} "
                "leave nothing to train on. Their sum must be below 1."
            )
        if self.folds is not None and self.fold is not None and self.fold >= self.folds:
            raise RecbenchError(
                f"split.fold={self.fold} does not exist: with split.folds={self.folds}, "
                f"choose from 0 to {self.folds - 1}."
            )
        self._check_timeline()
        return self

    def _check_timeline(self) -> None:
        if self.name != "gt_rs" and (self.valid_from, self.test_from) != (None, None):
            raise RecbenchError(f"split={self.name} does not cut at dates. Use split=gt_rs.")
        if self.valid_from is not None and not self.validates:
            raise RecbenchError(
                "split.valid_ratio=0 means that there is no validation. Leave split.valid_from out."
            )
        if self.windows is None or self.window is None:
            return
        if self.window >= self.windows:
            raise RecbenchError(
                f"split.window={self.window} does not exist: with split.windows={self.windows}, "
                f"choose from 0 to {self.windows - 1}."
            )
        if round((self.valid_ratio or 0) + self.windows * (self.test_ratio or 0), 12) >= 1:
            raise RecbenchError(
                f"split.windows={self.windows} test parts of {self.test_ratio} and a validation "
                "part leave the first window nothing to train on. Lower split.test_ratio."
            )
