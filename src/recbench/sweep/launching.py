"""Hand a sweep's tasks to Hydra's launcher, follow them, and go on past those that die."""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cloudpickle
from hydra.core.utils import JobReturn
from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig

from recbench.config.overrides import literal
from recbench.config.plan import Plan
from recbench.errors import RecbenchError
from recbench.exit_status import describe
from recbench.progress import Step
from recbench.sweep.cell import Cell, CellsFailed, fail_cell, sparing_earlier_run
from recbench.sweep.hardware import Places
from recbench.sweep.progress import Monitor
from recbench.sweep.returns import value_of
from recbench.sweep.task_file import TaskFile
from recbench.sweep.tasks import Task
from recbench.sweep.workers import run_in_workers


class JobDied(RecbenchError):
    """A launcher gave up on a job that had not finished its cells."""


@dataclass(eq=False)
class _Launched:
    number: int
    file: TaskFile
    overrides: list[str]
    open_cells: dict[str, Cell]  # those with no outcome yet, by the names of their folders
    started: bool = False


def launch_tasks(
    tasks: Sequence[Task],
    plan: Plan,
    launcher: Launcher,
    config: DictConfig,
    work: Path,
    monitor: Monitor,
) -> None:
    """Afterwards the monitor has an outcome for every cell. `work` is a folder that jobs share."""
    jobs: list[_Launched] = []
    for task in tasks:
        file, cells = TaskFile(work / f"{len(jobs)}.task"), {c.folder.name: c for c in task}
        job = _Launched(len(jobs), file, _overrides(task[0], file, plan), cells)
        try:
            file.write(task)
        except OSError as error:
            _settle(job, error, monitor)
        else:
            jobs.append(job)
    is_basic = config.hydra.runtime.choices["hydra/launcher"] == "basic"
    batches = [jobs] if jobs else []
    with _callbacks_travel(config, plan.config_dirs):
        while batches:
            batch = batches.pop(0)
            arguments = [job.overrides for job in batch], batch[0].number
            try:
                with _following(batch, work, monitor):
                    returns = (
                        _apart(launcher, *arguments) if is_basic else launcher.launch(*arguments)
                    )
            except RecbenchError:
                raise
            except (Exception, SystemExit) as error:
                batches += _after_launcher_fault(batch, error, monitor)
            else:
                for job, returned in zip(batch, returns, strict=True):
                    _settle(job, value_of(returned), monitor)


def _overrides(first: Cell, file: TaskFile, plan: Plan) -> list[str]:
    """Hydra composes a task's first cell, and keeps its .hydra/ in that cell's folder."""
    own = list(plan.overrides[first.job.identity])
    if plan.launch.subdir_is_default:
        own = sparing_earlier_run(own, first.folder)
        own.append(f"hydra.sweep.subdir={first.folder.name}")
    return [*own, f"hydra.sweeper.task={literal(file.path)}"]


def _apart(basic: Launcher, batch: Sequence[Sequence[str]], first: int) -> list[JobReturn]:
    """Run the basic launcher in a worker, or a job that is killed would take the sweep with it."""
    jobs = [partial(_launch_one, basic, job, number) for number, job in enumerate(batch, first)]
    return run_in_workers(jobs, Places(count=1, cores=1))


def _launch_one(launcher: Launcher, overrides: Sequence[str], number: int) -> JobReturn:
    return launcher.launch([overrides], number)[0]


def _after_launcher_fault(
    batch: list[_Launched], error: BaseException, monitor: Monitor
) -> list[list[_Launched]]:
    """The batches to launch next. Stock launchers raise when a job dies, and do not say which."""
    suspects = [job for job in batch if job.started and job.open_cells]
    untouched = [job for job in batch if not job.started]
    reason = " ".join(describe(error).splitlines()[:2])
    if len(untouched) == len(batch):
        raise RecbenchError(f"The launcher started no job. {reason}") from error
    if len(batch) == 1:
        _settle(batch[0], JobDied(f"Its process ended early. {reason}"), monitor)
        return []
    for job in suspects:
        job.started = False
    return [*([job] for job in suspects), *filter(None, [untouched])]


def _settle(job: _Launched, value: object, monitor: Monitor) -> None:
    """Close the cells that the journal has left open, from what the job returned or raised."""
    outcomes = value.outcomes if isinstance(value, CellsFailed) else value
    for name, cell in job.open_cells.items():
        if isinstance(outcomes, dict):
            monitor.finish(cell, outcomes[name])
        else:
            cause = value if isinstance(value, Exception) else JobDied("The launcher lost its job.")
            monitor.finish(cell, fail_cell(cell, cause))
    job.open_cells.clear()


@contextmanager
def _following(jobs: Sequence[_Launched], work: Path, monitor: Monitor) -> Iterator[None]:
    """Show what the jobs write into their journals, while the launcher has this thread."""
    ended = threading.Event()

    def read() -> int:
        present = set(os.listdir(work))  # noqa: PTH208
        running = [job for job in jobs if job.open_cells and job.file.journal.name in present]
        for job in running:
            _show_events(job, monitor)
        return len(running)

    def follow() -> None:
        while not ended.wait(0.2 + read() / 50):
            pass

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        read()


def _show_events(job: _Launched, monitor: Monitor) -> None:
    for kind, name, details in job.file.new_events():
        if (cell := job.open_cells.get(name)) is None:
            continue
        if kind == "start":
            job.started = True
            monitor.start(cell)
        elif kind == "step":
            monitor.step(cell, Step(*details))
        elif kind == "note":
            monitor.note(details)
        elif kind == "postpone":
            monitor.postpone(cell)
        else:
            monitor.finish(job.open_cells.pop(name), details)


@contextmanager
def _callbacks_travel(config: DictConfig, config_dirs: Sequence[Path]) -> Iterator[None]:
    """Send a callback's code with it if it lies in a config folder, which no job has yet seen."""
    names = {
        callback["_target_"].rpartition(".")[0] for callback in config.hydra.callbacks.values()
    }
    with ExitStack() as stack:
        for module in map(sys.modules.get, names):
            file = Path(getattr(module, "__file__", None) or "")
            if any(file.is_relative_to(folder) for folder in config_dirs):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
