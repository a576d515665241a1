"""The base of every stage's typed settings."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen and checked: an unknown key or an out-of-range value is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
