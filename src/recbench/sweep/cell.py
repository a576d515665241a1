"""Run one job into its folder. Whatever goes wrong is recorded there, and not raised."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from recbench.data import cache
from recbench.data.split import Split
from recbench.errors import OutOfMemoryError, RecbenchError
from recbench.exit_status import describe
from recbench.files import atomic
from recbench.imports import importing_torch
from recbench.job import Job
from recbench.progress import Step, listening
from recbench.runs.folder import write_run
from recbench.runs.record import CONFIG, RERUN, RESULT, RunRecord
from recbench.runs.record import LOG as LOG
from recbench.runs.rerun import attempt_folder, refuse_to_drop_model, replace_earlier_run
from recbench.runs.tracking import JobRun
from recbench.runs.uploads import upload_notice

_HYDRA = ".hydra"
_KEPT = f"\nThe folder keeps its earlier run. This attempt and its log are in {RERUN}/ there."


@dataclass(frozen=True)
class Cell:
    job: Job
    folder: Path
    title: str  # the model, and what sets this job apart from the others in its sweep
    group: str  # W&B's name for the sweep
    split_file: Path | None = None  # the sweep's own copy of the job's split
    in_sweep: bool = True


@dataclass(frozen=True)
class Outcome:
    """What a job tells the submitting process about a finished cell."""

    error: str | None = None
    recorded: bool = True  # whether reading the folder gives this attempt
    metrics: dict[str, float | None] = field(default_factory=dict)
    fit: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warning: str | None = None  # from W&B, or else the line that says what it receives
    seconds: float = 0.0


def run_cell(
    cell: Cell, progress: Callable[[Step], None], split: Split | None = None, crowded: bool = False
) -> Outcome:
    """Without a `split`, it is read from the cell's `split_file`.

    Among other workers, where it is `crowded`, a lack of memory is no failure yet, and is raised.
    """
    started, job = time.monotonic(), cell.job
    try:
        refuse_to_drop_model(cell.folder, job.save)
    except RecbenchError as refusal:
        return Outcome(str(refusal), recorded=False)
    wandb_run, attempt = _wandb_run(cell), attempt_folder(cell.folder)
    try:
        if attempt == cell.folder:
            (attempt / RESULT).unlink(missing_ok=True)  # an earlier failure
        for leftover in attempt.glob(".*.part"):  # of a job that was killed in a write
            leftover.unlink(missing_ok=True)
        split = split or _saved_split(cell.split_file)
        job = job.on_data(split.data_fingerprint, split.can_validate)
        wandb_run = _wandb_run(cell := replace(cell, job=job))
        write_config(attempt, job)
        with _output_to(attempt / LOG), listening(progress):
            with importing_torch():
                from recbench.experiment import run_experiment

            record = write_run(attempt, run_experiment(job, split, wandb_run))
        replace_earlier_run(cell.folder, attempt, also=[_HYDRA])  # Windows moves no open file
        with _output_to(cell.folder / LOG, "a"):
            warning = wandb_run.finish(record) or upload_notice(job.logger)
    except Exception as error:
        if crowded and isinstance(error, OutOfMemoryError):
            raise
        return fail_cell(cell, error, wandb_run, attempt)
    finally:
        wandb_run.abandon()
    result = record.result
    return Outcome(
        metrics=result["metrics"],
        fit=result["fit"],
        notes=result["notes"],
        warning=warning,
        seconds=time.monotonic() - started,
    )


class CellsFailed(RecbenchError):
    """Raised at the end of a Hydra job, so that launchers and callbacks see it as failed."""

    def __init__(self, outcomes: dict[str, Outcome]) -> None:
        super().__init__(outcomes)
        self.outcomes = outcomes  # of all its cells, by the names of their folders

    def __str__(self) -> str:
        return next(outcome.error for outcome in self.outcomes.values() if outcome.error)


def fail_cell(
    cell: Cell, error: BaseException, wandb_run: JobRun | None = None, attempt: Path | None = None
) -> Outcome:
    """Leave the cause in the attempt's result.json, and the traceback in its log."""
    message, attempt = describe(error), attempt or attempt_folder(cell.folder)
    is_rerun = attempt != cell.folder
    failure: dict[str, Any] = {
        "status": "failed",
        "error": {"type": type(error).__name__, "message": message},
    }
    if is_rerun and cell.in_sweep:
        failure["supersedes"] = True
    try:
        record = write_run(attempt, RunRecord({**cell.job.header(), **failure, "notes": []}))
    except OSError:
        return Outcome(message, recorded=False)
    warning = None
    with suppress(OSError):
        write_config(attempt, cell.job)
        with (attempt / LOG).open("a", encoding="utf-8", errors="backslashreplace") as log:
            traceback.print_exception(error, file=log)
        with _output_to(attempt / LOG, "a"):
            warning = (wandb_run or _wandb_run(cell)).finish(record)
            warning = warning or upload_notice(cell.job.logger)
    if is_rerun:
        return Outcome(message + _KEPT, recorded=cell.in_sweep, warning=warning)
    return Outcome(message, warning=warning)


def sparing_earlier_run(overrides: Sequence[str], folder: Path) -> list[str]:
    """Hydra writes a job's config before the job starts, so a rerun's must wait with the rest."""
    key = "hydra.output_subdir"
    if attempt_folder(folder) == folder or any(key in line for line in overrides):
        return list(overrides)
    return [*overrides, f"{key}={RERUN}/{_HYDRA}"]


def _wandb_run(cell: Cell) -> JobRun:
    return JobRun(cell.folder, cell.job.header(), cell.job.logger, cell.group)


def write_config(folder: Path, job: Job) -> None:
    text = yaml.safe_dump(job.config(), sort_keys=False, allow_unicode=True)
    with atomic(folder / CONFIG) as scratch:
        scratch.write_text(text, encoding="utf-8")


@lru_cache(maxsize=3)
def _saved_split(file: Path) -> Split:
    if (split := cache.fetch(file)) is None:
        raise RecbenchError(
            f"The sweep's copy of its split, {file}, is missing or damaged. Run the sweep again, "
            "in a folder that every job can read."
        )
    return split


@contextmanager
def _output_to(path: Path, mode: str = "w") -> Iterator[None]:
    """Send prints, warnings and logs to a file, also those of compiled libraries."""
    with path.open(mode) as log:
        _flush()
        saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        try:
            for descriptor in saved:
                os.dup2(log.fileno(), descriptor)
            yield
        finally:
            _flush()
            for descriptor, copy in saved.items():
                os.dup2(copy, descriptor)
                os.close(copy)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # a log that cannot be written costs no result
            stream.flush()
