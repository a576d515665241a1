"""The `logger` config group."""

import os
from typing import Literal, Self

from pydantic import Field, model_validator

from recbench.errors import RecbenchError
from recbench.settings import Settings

TAG_LENGTH = 64  # W&B's limit


class LoggerSettings(Settings):
    """A null leaves the choice to W&B's own environment variable, where that is set."""

    name: Literal["wandb", "none"]
    project: str | None = Field(None, pattern=r"^[^/\\#?%:]+$", max_length=128)
    entity: str | None = None
    mode: Literal["online", "offline", "disabled"] | None = None
    group: str | None = None
    tags: tuple[str, ...] = ()
    upload_users: bool = False
    upload_text: bool = False

    @model_validator(mode="after")
    def _check_tags(self) -> Self:
        inherited = os.environ.get("WANDB_TAGS") if self.name == "wandb" else None
        for tag in self.tags or (inherited.split(",") if inherited else ()):
            if not 1 <= len(tag) <= TAG_LENGTH:
                raise RecbenchError(
                    f"The tag {tag!r} in {'logger.tags' if self.tags else 'WANDB_TAGS'} has "
                    f"{len(tag)} characters. Change it: W&B takes 1 to {TAG_LENGTH}."
                )
        return self
