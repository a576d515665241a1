"""Log a finished job, or an analysis, as one W&B run."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from recbench.runs.record import RunRecord
from recbench.runs.settings import LoggerSettings


def log_run(folder: Path, record: RunRecord, logger: LoggerSettings, group: str) -> str | None:
    """Log the run that `write_run` left in `folder`. Returns a warning to show, if any."""
    if logger.name == "none":
        return None
    try:
        import wandb

        settings = wandb.Settings(silent=True, console="off", disable_git=True)
        with wandb.init(dir=folder, group=group, mode="offline", settings=settings) as run:
            run.summary.update(record.result)
    except Exception as error:
        return f"Warning: W&B failed: {error}"
    return None


def log_tables(
    folder: Path, tables: Mapping[str, pd.DataFrame], logger: LoggerSettings, group: str
) -> str | None:
    """Log an analysis' tables as one run. Returns a warning to show, if any."""
    return log_run(folder, RunRecord({"tables": list(tables)}), logger, group)
