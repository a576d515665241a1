"""The base of every stage's typed settings."""

from pydantic import BaseModel, ConfigDict

MARGIN = 0.02  # a gap below this share of the rival's score does not matter


class Settings(BaseModel):
    """Frozen and checked: an unknown key or an out-of-range value is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
