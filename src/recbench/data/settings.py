"""The `data` and `filter` config groups."""

import os
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from recbench.errors import RecbenchError
from recbench.settings import Settings

ROW_ORDER = "row_order"  # as the timestamp column: the rows are in time order
FRAME = Path("<DataFrame>")  # as the path of the features, from Python
NO_COLUMN = "none"  # as an optional column: leave it out
ALL_EVENTS = ("all",)  # as data.events

Column = str | int | None
Format = Literal[
    "table",
    "list_cells",
    "lists",
    "counted",
    "matrix",
    "netflix",
    "json",
    "baskets",
    "parquet",
    "xlsx",
]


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


class Columns(Settings):
    """Which column holds what, by name or by position from 0. Unset ones are found by name."""

    user: Column = None
    item: Column = None
    rating: Column = None
    timestamp: Column = None
    event: Column = None
    part: Column = None


class Files(Settings):
    """The files of a presplit folder. Unset ones are found by name."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    train: str | None = None
    valid: str | None = None
    test: str | None = None
    valid_in: str | None = None
    test_in: str | None = None


class Reading(Settings):
    """The keys that settle what a file leaves open. Unset ones are worked out from the file."""

    format: Format | None = None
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


class FeatureSettings(Reading):
    """A table with a row for each item, and the roles of its columns."""

    path: Path | None = None
    item: Column = None
    tags: tuple[str | int, ...] = ()
    numbers: tuple[str | int, ...] = ()
    text: tuple[str | int, ...] = ()
    encoder: str | None = None  # a sentence-transformers model. Without one, TF-IDF
    dim: int = Field(default=256, ge=1)

    @field_validator("tags", "numbers", "text", mode="before")
    @classmethod
    def _as_columns(cls, value: object) -> object:
        return () if value is None else value if isinstance(value, list | tuple) else [value]

    @field_validator("path")
    @classmethod
    def _expand_home(cls, path: Path | None) -> Path | None:
        return path and Path(os.path.expanduser(path))  # noqa: PTH111 (which never raises)

    @property
    def label(self) -> str:
        """The file's name and the keys that choose its features."""
        keys = self.model_dump(
            mode="json",
            include={"tags", "numbers", "text", "encoder", "dim"},
            exclude_defaults=True,
        )
        return " ".join(
            [self.path.name if self.path else "built-in", *(f"{k}={v}" for k, v in keys.items())]
        )

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        if self.path is None and (self.tags or self.numbers or self.text or self.item is not None):
            raise RecbenchError(
                "data.features names columns, but no table. Add data.features.path."
            )
        if self.path and self.encoder and not self.text:
            raise RecbenchError("data.features.encoder needs a column. Add data.features.text.")
        return self


class DataSettings(Reading):
    source: str  # demo, file, presplit, or a named data set
    name: str | None = None
    path: Path | None = None
    columns: Columns = Columns()
    min_rating: float | None = None
    min_timestamp: Moment | None = None
    max_timestamp: Moment | None = None
    events: tuple[str, ...] | None = None
    parts: tuple[str, ...] | None = None  # the values of columns.part
    ids: Literal["checked", "as_written"] = "checked"
    incomplete: Literal["refuse", "drop"] = "refuse"
    repeats: Literal["first", "keep"] = "first"
    files: Files = Files()
    features: FeatureSettings = FeatureSettings()

    @field_validator("events", mode="before")
    @classmethod
    def _events_as_text(cls, value: object) -> object:
        values = value if isinstance(value, list | tuple) else [value]
        return None if value is None else sorted({str(cls._as_text(event)) for event in values})

    @field_validator("parts", mode="before")
    @classmethod
    def _parts_as_text(cls, value: object) -> object:
        if value is None:
            return None
        values = [str(one) for one in value] if isinstance(value, list | tuple) else []
        if len(values) not in (2, 3) or len({one.lower() for one in values}) < len(values):
            raise ValueError(
                "it should list the values for train, validation and test, as in [0,1,2], or for "
                "train and test"
            )
        return values

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if self.parts and not self.has_part_column:
            raise RecbenchError("data.parts lists a column's values. Add data.columns.part=NAME.")
        return self

    @property
    def has_part_column(self) -> bool:
        return self.columns.part not in (None, NO_COLUMN)

    @property
    def is_folder_of_parts(self) -> bool:
        return self.source == "presplit" and not self.has_part_column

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
    rows: Literal["all", "train"] = "all"  # those that count
