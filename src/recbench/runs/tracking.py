"""Log a job, or an analysis, as one W&B run.

Nothing here raises, prompts or prints. A fault comes back as a warning for the caller to show.
"""

import json
import math
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from recbench.axes import PARTS_AXES
from recbench.notes import Note
from recbench.runs.client import (
    CONTENTS,
    FILES_KEY,
    RESULT_KEY,
    answers,
    avoid,
    logged_in,
    run_mode,
    start_client,
)
from recbench.runs.codes import sent_group
from recbench.runs.csv_text import write_csv
from recbench.runs.layout import TRIALS, USERS
from recbench.runs.result import Result, plain
from recbench.runs.run import Run
from recbench.runs.settings import LoggerSettings
from recbench.runs.uploaded import sent_result, sent_trials, what_is_sent
from recbench.runs.uploads import upload_runs

if TYPE_CHECKING:
    import wandb

CACHED_CURVE_POINTS = 100  # each costs a millisecond, which only a cached job would notice
TABLE_CELLS = 50_000  # W&B types every cell in Python, so longer tables are cut for display

# What W&B would collect by itself names the host, the user and their paths, and slows every job.
# It offers some of these switches only under its x_ prefix.
_LEAN: dict[str, Any] = {
    "silent": True,
    "host": "",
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
# A job does not hold its GPU for a slow server. Its run is then kept offline, and uploaded later.
_IMPATIENT: dict[str, Any] = {
    "init_timeout": 10,
    "finish_timeout": 20,
    "finish_timeout_raises": True,
}


class WandbRun:
    """One job's W&B run. A job that trains opens it early and live, and any other logs offline."""

    def __init__(self, folder: Path, header: Result, logger: LoggerSettings, group: str) -> None:
        self.folder, self._header, self._logger, self._group = folder, header, logger, group
        self._live: wandb.Run | None = None

    def live(self) -> "wandb.Run | None":
        """The run for a fit to log into. It is online if the server answers at once."""
        with suppress(Exception):  # `finish` tries again, and reports the fault
            if self._live is None and (mode := run_mode(self._logger)) != "disabled":
                self._live = (self._open_online() if mode == "online" else None) or self._open()
                self._live.config.update(sent_result(self._header, self._logger))
        return self._live

    def finish(self, done: Run) -> Note | None:
        """Log what `write_run` returned, and close the run."""
        exit_code = int(not done.record.ok)
        if run := self._live:
            self._live = None
            try:
                with _closing(run, exit_code):
                    if done.record.fit.search:  # only trials went live
                        _log_curve(run, done, own_steps=False)
                    _log_result(run, done, self._logger)
                return None
            except Exception:  # the network has gone, so leave a whole run for the upload
                avoid(run.settings.base_url)
        try:
            if run_mode(self._logger) != "disabled":
                with _closing(self._open(), exit_code) as run:
                    _log_curve(run, done, own_steps=True)
                    _log_result(run, done, self._logger)
        except Exception as error:
            return _failed(error)
        return None

    def abandon(self) -> None:
        """Close a run that is still open because its job was interrupted."""
        if run := self._live:
            self._live = None
            with suppress(Exception):
                run.finish(exit_code=1)

    def _open_online(self) -> "wandb.Run | None":
        user = start_client()
        if logged_in(user) and answers(user.base_url):
            try:
                return self._open("online")
            except Exception:  # the upload meets the same fault, and reports it
                avoid(user.base_url)
        return None

    def _open(self, mode: Literal["online", "offline"] = "offline") -> "wandb.Run":
        name = _run_name(sent_result(self._header, self._logger))
        return _init(self.folder, self._logger, self._group, name, "job", mode)


def log_tables(
    folder: Path, tables: Mapping[str, pd.DataFrame], logger: LoggerSettings, group: str
) -> Note | None:
    """Log tables that `sent_tables` has made as one run, and upload it."""
    try:
        if run_mode(logger) == "disabled":
            return None
        with _closing(_init(folder, logger, group, "analysis", "analysis", "offline"), 0) as run:
            run.log({name: _saved_table(run, name, frame) for name, frame in tables.items()})
    except Exception as error:
        return _failed(error)
    return upload_runs({folder: logger})


def _saved_table(run: "wandb.Run", name: str, frame: pd.DataFrame) -> dict[str, Any]:
    import wandb

    path = Path(run.dir, f"{name}.csv")
    write_csv(frame, path)
    run.save(path, run.dir, policy="end", glob=False)
    head = frame.head(TABLE_CELLS // max(frame.shape[1], 1))
    rows = json.loads(head.to_json(orient="values", double_precision=15))
    columns: list[str | int] = [str(column) for column in frame]
    table = wandb.Table(columns=columns, data=rows, allow_mixed_types=True)
    # As a file of the run. Logged as it is, it would be an artifact, which waits in the home
    # directory under its full path, and so cannot be synced from another machine.
    table.bind_to_run(run, name, 0)
    return dict(table.to_json(run))


def _init(
    folder: Path,
    logger: LoggerSettings,
    group: str,
    name: str,
    job_type: str,
    mode: Literal["online", "offline"],
) -> "wandb.Run":
    user = start_client()
    import wandb

    group = group if logger.upload_text else sent_group(group)
    folder.mkdir(parents=True, exist_ok=True)  # or W&B would write into the temporary folder
    # Under `wandb agent`, init ignores an id and takes the agent's, which all jobs would share.
    agents_id, user.run_id = user.run_id, uuid.uuid4().hex[:16]
    try:
        run = wandb.init(
            dir=folder.absolute(),
            id=user.run_id,
            name=name,
            job_type=job_type,
            entity=logger.entity,
            project=logger.project or user.project or "recbench",
            group=(logger.group or user.run_group or group)[:128],
            tags=logger.tags or None,
            mode=mode,
            reinit="create_new",  # leaves alone a run that the user's own code has open
            settings=wandb.Settings(**_LEAN, **(_IMPATIENT if mode == "online" else {})),
        )
    finally:
        user.run_id = agents_id
    with suppress(OSError):  # the run is open, and its caller must get it to close it
        Path(run.dir).with_name(CONTENTS).write_text(what_is_sent(logger))
    return run


@contextmanager
def _closing(run: "wandb.Run", exit_code: int) -> Iterator["wandb.Run"]:
    try:
        yield run
    except BaseException:
        run.finish(exit_code=1)
        raise
    folder = Path(run.dir).parent
    run.finish(exit_code=exit_code)
    for name in ("logs", "tmp"):  # a sweep's thousands of them would count against a quota
        shutil.rmtree(folder / name, ignore_errors=True)


def _failed(error: Exception) -> Note:
    return Note.warning(
        "wandb_failed", f"W&B logging failed ({error}). The results are safe in their folders."
    )


def _log_result(run: "wandb.Run", done: Run, logger: LoggerSettings) -> None:
    result, files = sent_result(done.record, logger), []
    if logger.upload_users and (users := done.file(USERS)):
        Path(run.dir, USERS).write_bytes(users)
        files.append(USERS)
    if done.trial_rows:
        write_csv(sent_trials(plain(done.trial_rows), logger), Path(run.dir, TRIALS))
        files.append(TRIALS)
    config = {**result, RESULT_KEY: json.dumps(result), FILES_KEY: files}
    run.config.update(config, allow_val_change=True)
    groups = result.get("groups") or {}
    by_group = {f"{group}/{k}": v for group, metrics in groups.items() for k, v in metrics.items()}
    run.summary.update({**result, **(result.get("metrics") or {}), **by_group})
    for name in files:
        run.save(Path(run.dir, name), run.dir, policy="end", glob=False)


def _log_curve(run: "wandb.Run", done: Run, own_steps: bool) -> None:
    """With `own_steps`, nothing has been logged yet, so W&B's step can be the epoch."""
    if not own_steps:
        for name in {name for row in done.epoch_rows for name in row} - {"epoch"}:
            run.define_metric(name, step_metric="epoch")
    for row in _curve(done):
        values = {key: value for key, value in row.items() if value is not None}
        run.log(values, row["epoch"] if own_steps else None)


def _curve(done: Run) -> list[dict[str, Any]]:
    fit, rows = done.record.fit, plain(done.epoch_rows)
    if not rows or not fit.cached:
        return rows
    rows = [row for row in rows if row["valid"] is not None] or rows
    stride = math.ceil(len(rows) / CACHED_CURVE_POINTS)
    kept = (fit.best_epoch, rows[-1]["epoch"])
    return [row for index, row in enumerate(rows) if index % stride == 0 or row["epoch"] in kept]


def _run_name(result: Mapping[str, Any]) -> str:
    protocol = result.get("protocol", {})
    axes = [axis for axis in (*PARTS_AXES, "sampling") if axis in protocol]
    labels = [protocol[axis].get("label") for axis in axes]
    return " ".join(map(str, [result.get("model"), *labels, f"seed={result.get('seed')}"]))[:128]
