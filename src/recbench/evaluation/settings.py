"""The `sampling` config group."""

from typing import Literal

from pydantic import Field

from recbench.settings import Settings


class SamplingSettings(Settings):
    name: str
    distribution: Literal["full", "uniform", "popularity"]
    negatives: int | None = Field(default=None, ge=1)
    per: Literal["item", "user"] = "item"
    correction: Literal["none", "rank", "mle"] = "none"
    seed: int = Field(ge=0)
