"""Carry out one job, for the Python API, a single run or a sweep."""

import time
import traceback
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import yaml

from recbench.data.split import Split
from recbench.errors import OutOfMemoryError, RecbenchError
from recbench.execution.outcome import Outcome
from recbench.execution.output import Output, into_log
from recbench.exit_status import describe
from recbench.files import atomic
from recbench.imports import importing_torch
from recbench.job import Job
from recbench.runs.folder import write_run
from recbench.runs.layout import CONFIG, LOG, RERUN, RESULT
from recbench.runs.rerun import attempt_folder, refuse_to_drop_model, replace_earlier_run
from recbench.runs.result import ErrorRecord
from recbench.runs.run import Run
from recbench.runs.tracking import WandbRun
from recbench.runs.uploads import upload_notice

_HYDRA = ".hydra"
_KEPT = f"\nThe folder keeps its earlier run. This attempt and its log are in {RERUN}/ there."


def execute(job: Job, split: Split, output: Output | None = None, crowded: bool = False) -> Outcome:
    """Whatever goes wrong is recorded in the job's folder, if it has one, and is not raised.

    Among other workers, where it is `crowded`, a lack of memory is no failure yet, and is raised.
    """
    started = time.monotonic()
    job = job.on_data(split.data_fingerprint, split.can_validate)
    if (folder := job.folder) is None:
        try:
            return Outcome(run=_run(job, split, None), seconds=time.monotonic() - started)
        except Exception as error:
            return Outcome(describe(error), recorded=False, cause=error)
    try:
        refuse_to_drop_model(folder, job.save)
    except RecbenchError as refusal:
        return Outcome(str(refusal), recorded=False, cause=refusal)
    wandb_run, attempt = _wandb_run(job), attempt_folder(folder)
    try:
        _begin(job, attempt)
        with output(attempt / LOG, "w") if output else nullcontext():
            run = write_run(attempt, _run(job, split, wandb_run))
        replace_earlier_run(folder, attempt, also=[_HYDRA])  # Windows moves no open file
        with into_log(folder / LOG, "a") if output else nullcontext():
            of_wandb = wandb_run.finish(run) or upload_notice(job.logger)
    except Exception as error:
        if crowded and isinstance(error, OutOfMemoryError):
            raise
        return record_failure(job, error, wandb_run, attempt)
    finally:
        wandb_run.abandon()
    return Outcome(run=run, of_wandb=of_wandb, seconds=time.monotonic() - started)


def record_failure(
    job: Job, error: BaseException, wandb_run: WandbRun | None = None, attempt: Path | None = None
) -> Outcome:
    """Leave the cause in the attempt's result.json, and the traceback in its log."""
    message, attempt = describe(error), attempt or attempt_folder(job.place)
    is_rerun = attempt != job.folder
    cause = ErrorRecord(type=type(error).__name__, message=message)
    record = job.blank_result().but(status="failed", error=cause, notes=[])
    if is_rerun and job.in_sweep:
        record = record.but(supersedes=True)
    try:
        run = write_run(attempt, Run(record))
    except OSError:
        return Outcome(message, recorded=False, cause=error)
    of_wandb = None
    with suppress(OSError):
        _write_config(attempt, job)
        with (attempt / LOG).open("a", encoding="utf-8", errors="backslashreplace") as log:
            traceback.print_exception(error, file=log)
        with into_log(attempt / LOG, "a"):
            of_wandb = (wandb_run or _wandb_run(job)).finish(run) or upload_notice(job.logger)
    if is_rerun:
        return Outcome(message + _KEPT, job.in_sweep, of_wandb=of_wandb, cause=error)
    return Outcome(message, of_wandb=of_wandb, cause=error)


def sparing_earlier_run(overrides: Sequence[str], folder: Path) -> list[str]:
    """Hydra writes a job's config before the job starts, so a rerun's must wait with the rest."""
    key = "hydra.output_subdir"
    if attempt_folder(folder) == folder or any(key in line for line in overrides):
        return list(overrides)
    return [*overrides, f"{key}={RERUN}/{_HYDRA}"]


def _run(job: Job, split: Split, wandb_run: WandbRun | None) -> Run:
    with importing_torch():
        from recbench.experiment import run_experiment
    return run_experiment(job, split, wandb_run)


def _begin(job: Job, attempt: Path) -> None:
    """Clear away an earlier failure, and the remains of a job that was killed in a write."""
    if attempt == job.folder:
        (attempt / RESULT).unlink(missing_ok=True)
    for leftover in (attempt / LOG, *attempt.glob(".*.part")):
        leftover.unlink(missing_ok=True)
    _write_config(attempt, job)


def _wandb_run(job: Job) -> WandbRun:
    return WandbRun(job.place, job.blank_result(), job.logger, job.group)


def _write_config(folder: Path, job: Job) -> None:
    text = yaml.safe_dump(job.config(), sort_keys=False, allow_unicode=True)
    with atomic(folder / CONFIG) as scratch:
        scratch.write_text(text, encoding="utf-8")
