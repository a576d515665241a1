"""One Hydra job of a sweep: a fit, and every job that judges it."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from recbench.config.hydra_main import hydra_node
from recbench.config.jobs import with_job_values
from recbench.config.search_path import config_dirs_of, find_plug_ins
from recbench.devices import told_of_devices
from recbench.errors import OutOfMemoryError, RecbenchError
from recbench.execution.execute import execute, record_failure
from recbench.execution.hardware import GPU_WORKERS, WORKERS
from recbench.execution.outcome import JobsFailed, Outcome
from recbench.execution.output import without_terminal
from recbench.execution.splits import saved_split
from recbench.execution.task_file import TaskFile
from recbench.locks import locked
from recbench.progress import Step, listening


def run_fit_job() -> dict[str, Outcome]:
    """Gives the outcomes by the names of the jobs' folders. A requeued task skips finished ones."""
    hydra = hydra_node()
    find_plug_ins([*config_dirs_of(hydra), Path(hydra.runtime.cwd)])
    _share_gpu()
    file = TaskFile(Path(hydra.sweeper.task))
    with locked(file.path.with_suffix(".lock")):  # an earlier attempt may still be running
        outcomes = {name: done for kind, name, done in file.new_events() if kind == "finish"}
        read_split = lru_cache(maxsize=1)(saved_split)
        for job, split_file in zip(*file.read(), strict=True):
            if (name := job.place.name) in outcomes:
                continue
            file.append("start", name)
            job, notes = with_job_values(job, hydra), partial(file.append, "note", name)
            try:
                with told_of_devices(notes), listening(_now_and_then(file, name)):
                    crowded = WORKERS in os.environ
                    outcome = execute(job, read_split(split_file), without_terminal, crowded)
            except OutOfMemoryError:
                file.append("postpone", name)
                raise
            except RecbenchError as error:  # the split is gone
                outcome = record_failure(job, error)
            outcomes[name] = outcome = outcome.brief()
            file.append("finish", name, outcome)
    if any(outcome.error for outcome in outcomes.values()):
        raise JobsFailed(outcomes)
    return outcomes


def _share_gpu() -> None:
    if (workers := int(os.environ.get(GPU_WORKERS, 1))) > 1:
        with suppress(Exception):  # the first job will meet the same fault, and record it
            from recbench.training.runtime import share_gpu  # imports torch

            share_gpu(workers)


def _now_and_then(file: TaskFile, name: str) -> Callable[[Step], None]:
    """Pass steps on less often as a job goes on, since hundreds may share a file system."""
    started = due = time.monotonic()

    def pass_on(step: Step) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due or not step.share:  # with no share, it reports once
            due = now + min(10, 0.5 + (now - started) / 50)
            file.append("step", name, step)

    return pass_on
