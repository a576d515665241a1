"""The `logger` config group."""

from typing import Literal

from pydantic import Field

from recbench.settings import Settings


class LoggerSettings(Settings):
    """A null leaves the choice to W&B's own environment variable, where that is set."""

    name: Literal["wandb", "none"]
    project: str | None = Field(None, pattern=r"^[^/\\#?%:]+$", max_length=128)
    entity: str | None = None
    mode: Literal["online", "offline", "disabled"] | None = None
    group: str | None = None
    tags: tuple[str, ...] = ()
