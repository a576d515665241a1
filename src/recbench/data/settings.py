"""The `data`, `filter` and `split` config groups."""

from pathlib import Path

from pydantic import Field

from recbench.settings import Settings


class Columns(Settings):
    """Which column holds what, by name or by position. Unset ones are found by their names."""

    user: str | int | None = None
    item: str | int | None = None
    rating: str | int | None = None
    timestamp: str | int | None = None


class DataSettings(Settings):
    source: str  # demo, file, presplit, or a named data set
    name: str | None = None
    path: Path | None = None
    columns: Columns = Columns()
    min_rating: float | None = None
    min_timestamp: int | None = None


class FilterSettings(Settings):
    name: str
    min_user: int = Field(ge=0)
    min_item: int = Field(ge=0)


class SplitSettings(Settings):
    name: str
    seed: int = Field(ge=0)
