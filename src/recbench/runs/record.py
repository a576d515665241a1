"""A run in memory: the contents of its folder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

FORMAT = 1
RESULT = "result.json"
CONFIG = "config.yaml"
LOG = "run.log"
USERS = "users.parquet"
HISTORY = "history.csv"
TRIALS = "trials.csv"
MODEL = "model"  # a folder of these files
MODEL_FILES = ("model.json", "ids.json", "rows.npz", "weights.npz")
RERUN = ".rerun"  # a run folder of its own, for a later attempt that is unfinished or has failed

USER_GROUPS = ("users_low", "users_mid", "users_high")
ITEM_GROUPS = ("items_head", "items_tail")
USER_GROUP = "group"  # the column of users.parquet that names each user's


def group_column(item_group: str, metric: str) -> str:
    """The column of users.parquet that has a metric over one group's held-out items."""
    return f"{item_group}.{metric}"


@dataclass(frozen=True)
class RunRecord:
    result: dict[str, Any]  # result.json
    users: pa.Table | None = None  # users.parquet
    history: list[dict[str, Any]] = field(default_factory=list)  # history.csv
    trials: list[dict[str, Any]] = field(default_factory=list)  # trials.csv
    model: Callable[[Path], None] | None = None  # writes model/
