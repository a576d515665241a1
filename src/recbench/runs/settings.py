"""The `logger` config group."""

from typing import Literal

from recbench.settings import Settings


class LoggerSettings(Settings):
    name: Literal["wandb", "none"]
