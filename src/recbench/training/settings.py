"""The `trainer` keys and the `search` config group."""

from typing import Literal

from pydantic import Field

from recbench.settings import Settings


class TrainerSettings(Settings):
    max_epochs: int = Field(ge=1)
    patience: int = Field(ge=1)
    valid_users: int | None = Field(default=None, ge=1)
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = "auto"
    checkpoint_seconds: float = Field(default=120, ge=0)

    @property
    def stopping_rule(self) -> dict[str, int | None]:
        """The keys that change a fit's result."""
        return {key: getattr(self, key) for key in ("max_epochs", "patience", "valid_users")}


class SearchSettings(Settings):
    name: Literal["none", "grid", "sequential", "tpe"]
    trials: int | None = Field(default=None, ge=1)
    patience: int | None = Field(default=None, ge=1)
