"""One Hydra job of a sweep: a fit, and every cell that judges it."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from recbench.config.hydra_main import hydra_node
from recbench.config.jobs import with_job_values
from recbench.config.search_path import config_dirs_of, find_plug_ins
from recbench.devices import told_of_devices
from recbench.errors import OutOfMemoryError
from recbench.locks import locked
from recbench.progress import Step
from recbench.sweep.cell import CellsFailed, Outcome, run_cell
from recbench.sweep.hardware import GPU_WORKERS, WORKERS
from recbench.sweep.task_file import TaskFile


def run_fit_job() -> dict[str, Outcome]:
    """Gives the outcomes by the names of the cells' folders. A requeued job skips finished ones."""
    hydra = hydra_node()
    find_plug_ins([*config_dirs_of(hydra), Path(hydra.runtime.cwd)])
    _share_gpu()
    file = TaskFile(Path(hydra.sweeper.task))
    with locked(file.path.with_suffix(".lock")):  # an earlier attempt may still be running
        outcomes = {name: done for kind, name, done in file.new_events() if kind == "finish"}
        for cell in file.read():
            if (name := cell.folder.name) in outcomes:
                continue
            file.append("start", name)
            cell = replace(cell, job=with_job_values(cell.job, hydra))
            try:
                with told_of_devices(partial(file.append, "note", name)):
                    steps = _now_and_then(file, name)
                    outcome = run_cell(cell, steps, crowded=WORKERS in os.environ)
            except OutOfMemoryError:
                file.append("postpone", name)
                raise
            outcomes[name] = outcome
            file.append("finish", name, outcome)
    if any(outcome.error for outcome in outcomes.values()):
        raise CellsFailed(outcomes)
    return outcomes


def _share_gpu() -> None:
    if (workers := int(os.environ.get(GPU_WORKERS, 1))) > 1:
        with suppress(Exception):  # the first cell will meet the same fault, and record it
            from recbench.training.runtime import share_gpu  # imports torch

            share_gpu(workers)


def _now_and_then(file: TaskFile, name: str) -> Callable[[Step], None]:
    """Pass steps on less often as a cell goes on, since hundreds may share a file system."""
    started = due = time.monotonic()

    def pass_on(step: Step) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due or not step.share:  # with no share, it reports once
            due = now + min(10, 0.5 + (now - started) / 50)
            file.append("step", name, step)

    return pass_on
