"""A run in memory: the contents of its folder."""

from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

FORMAT = 1
RESULT = "result.json"
USERS = "users.parquet"
HISTORY = "history.csv"
TRIALS = "trials.csv"


@dataclass(frozen=True)
class RunRecord:
    result: dict[str, Any]  # result.json
    users: pa.Table | None = None  # users.parquet
    history: list[dict[str, Any]] = field(default_factory=list)  # history.csv
    trials: list[dict[str, Any]] = field(default_factory=list)  # trials.csv
