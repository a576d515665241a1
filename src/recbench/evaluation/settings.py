"""The `sampling` config group."""

from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from recbench.errors import RecbenchError
from recbench.settings import Settings


class SamplingSettings(Settings):
    name: str
    distribution: Literal["full", "uniform", "popularity"]
    negatives: int | None = Field(default=None, ge=1)
    per: Literal["item", "user"] = "item"
    correction: Literal["none", "rank", "mle"] = "none"
    seed: int = Field(ge=0)

    @field_validator("negatives", "per", "correction")
    @classmethod
    def _reset_under_full_ranking(cls, value: object, info: ValidationInfo) -> object:
        """A sweep sets these for all its schemes, and full ranking must stay one protocol."""
        if info.data.get("distribution") == "full":
            return cls.model_fields[str(info.field_name)].default
        return value

    @model_validator(mode="after")
    def _check_scheme(self) -> Self:
        if self.distribution != "full" and self.negatives is None:
            raise RecbenchError(
                f"sampling={self.name} needs a number of negatives. Set sampling.negatives=100, "
                "or use sampling=full."
            )
        if self.correction == "mle" and self.distribution == "popularity":
            raise RecbenchError(
                f"sampling.correction=mle needs uniform draws, but sampling={self.name} draws by "
                "popularity. Use a uniform scheme such as sampling=uni100, or another correction."
            )
        return self
