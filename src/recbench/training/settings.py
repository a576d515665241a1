"""The `trainer` keys and the `search` config group."""

from typing import Literal, Self

from pydantic import Field, model_validator

from recbench.errors import RecbenchError
from recbench.settings import Settings


class TrainerSettings(Settings):
    max_epochs: int = Field(ge=1)
    patience: int = Field(ge=1)
    valid_every: int = Field(default=1, ge=1)
    valid_users: int | None = Field(default=None, ge=1)
    accelerator: Literal["auto", "cpu", "gpu", "cuda"] = "auto"
    checkpoint_seconds: float = Field(default=120, ge=0)
    replay: Literal["auto", False] = False

    @property
    def stopping_rule(self) -> dict[str, int | None]:
        """The keys that change a fit's result."""
        keys = ("max_epochs", "patience", "valid_every", "valid_users")
        return {key: getattr(self, key) for key in keys}


class SearchSettings(Settings):
    name: Literal["none", "grid", "sequential", "tpe"]
    trials: int | None = Field(default=None, ge=1)
    patience: int | None = Field(default=None, ge=1)
    prune: bool | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name == "tpe" and self.trials is None:
            raise RecbenchError("search=tpe needs a budget. Set search.trials, to 20 for instance.")
        if self.patience is not None and self.name != "sequential":
            raise RecbenchError(f"search={self.name} has no search.patience. Only sequential does.")
        if self.prune is not None and self.name != "tpe":
            raise RecbenchError(f"search={self.name} has no search.prune. Only tpe does.")
        return self
