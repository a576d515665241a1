"""Log a finished job, or an analysis, as one closed W&B run.

Nothing here raises, prompts or prints. A fault comes back as a warning for the caller to show.
"""

import json
import math
import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from recbench.runs.client import FILES_KEY, RESULT_KEY, logged_in, start_client
from recbench.runs.csv_text import write_csv
from recbench.runs.record import TRIALS, USERS, RunRecord
from recbench.runs.settings import LoggerSettings
from recbench.runs.uploads import UPLOADER

if TYPE_CHECKING:
    import wandb

CACHED_CURVE_POINTS = 100  # each costs a millisecond, which only a cached job would notice
TABLE_CELLS = 50_000  # W&B types every cell in Python, so longer tables are cut for display

# The job is over, so there is nothing to watch. Provenance is already in result.json.
_LEAN: dict[str, Any] = {
    "silent": True,
    "console": "off",
    "symlink": False,
    "save_code": False,
    "disable_code": True,
    "disable_git": True,
    "label_disable": True,
    "sagemaker_disable": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
}


def log_run(folder: Path, record: RunRecord, logger: LoggerSettings, group: str) -> str | None:
    """Log the record that `write_run` returned for `folder`. The upload goes on afterwards."""
    result = record.result

    def fill(run: "wandb.Run") -> None:
        files = [name for name in (USERS, TRIALS) if (folder / name).exists()]
        run.config.update({**result, RESULT_KEY: json.dumps(result), FILES_KEY: files})
        for row in _curve(record):
            run.log({key: value for key, value in row.items() if value is not None}, row["epoch"])
        run.summary.update({**result, **(result.get("metrics") or {})})
        for name in files:
            copy = shutil.copyfile(folder / name, Path(run.dir, name))
            run.save(copy, run.dir, policy="end", glob=False)

    failed = result.get("status") != "ok"
    return _log(folder, logger, group, _run_name(result), "job", fill, exit_code=int(failed))


def log_tables(
    folder: Path, tables: Mapping[str, pd.DataFrame], logger: LoggerSettings, group: str
) -> str | None:
    """Log an analysis as one run, and wait for every upload of this process."""

    def fill(run: "wandb.Run") -> None:
        import wandb

        shown = {}
        for name, frame in tables.items():
            path = Path(run.dir, f"{name}.csv")
            write_csv(frame, path)
            run.save(path, run.dir, policy="end", glob=False)
            head = frame.head(TABLE_CELLS // max(frame.shape[1], 1))
            rows = json.loads(head.to_json(orient="values", double_precision=15))
            columns: list[str | int] = [str(column) for column in frame]
            shown[name] = wandb.Table(columns=columns, data=rows, allow_mixed_types=True)
        run.log(shown)

    warning = _log(folder, logger, group, "analysis", "analysis", fill, exit_code=0)
    return finish_uploads() or warning


def finish_uploads(wait: bool = True) -> str | None:
    """Wait for this process's uploads, as its exit otherwise does, or abandon them."""
    return UPLOADER.finish(wait)


def _log(
    folder: Path,
    logger: LoggerSettings,
    group: str,
    name: str,
    job_type: str,
    fill: Callable[["wandb.Run"], None],
    exit_code: int,
) -> str | None:
    mode = logger.mode or os.environ.get("WANDB_MODE")
    if logger.name == "none" or mode == "disabled":
        return None
    try:
        user = start_client()
        if mode is None and user.mode != "online":  # set by `wandb offline` or `wandb disabled`
            mode = user.mode
        if mode == "disabled":
            return None
        import wandb

        run = wandb.init(
            dir=folder.absolute(),
            id=uuid.uuid4().hex[:16],  # or WANDB_RUN_ID would merge every job into one run
            name=name,
            job_type=job_type,
            entity=logger.entity,
            project=logger.project or user.project or "recbench",
            group=(logger.group or user.run_group or group)[:128],
            tags=logger.tags or None,
            mode="offline",
            reinit="create_new",  # leaves alone a run that the user's own code has open
            settings=wandb.Settings(**_LEAN),
        )
        try:
            fill(run)
        except BaseException:
            run.finish(exit_code=1)
            raise
        run.finish(exit_code=exit_code)
        if mode in ("offline", "dryrun"):
            return None
        if logged_in(user):
            return UPLOADER.add(Path(run.settings.sync_file), user.base_url)
        if mode is not None:
            return "Warning: W&B is not logged in, so its runs stay offline. Run `wandb login`."
    except Exception as error:
        return f"Warning: W&B logging failed ({error}). The results are safe in their folders."
    return None


def _curve(record: RunRecord) -> list[dict[str, Any]]:
    fit, rows = record.result.get("fit") or {}, record.history
    if not rows or not fit.get("cached"):
        return rows
    rows = [row for row in rows if row["valid"] is not None]
    stride = math.ceil(len(rows) / CACHED_CURVE_POINTS)
    kept = (fit.get("best_epoch"), rows[-1]["epoch"])
    return [row for index, row in enumerate(rows) if index % stride == 0 or row["epoch"] in kept]


def _run_name(result: Mapping[str, Any]) -> str:
    protocol = result.get("protocol", {})
    axes = [axis for axis in ("data", "filter", "split", "sampling") if axis in protocol]
    labels = [protocol[axis].get("label") for axis in axes]
    return " ".join(map(str, [result.get("model"), *labels, f"seed={result.get('seed')}"]))[:128]
