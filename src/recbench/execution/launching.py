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
from recbench.execution.execute import record_failure, sparing_earlier_run
from recbench.execution.hardware import Places
from recbench.execution.outcome import JobsFailed
from recbench.execution.progress import Monitor
from recbench.execution.returns import value_of
from recbench.execution.task_file import TaskFile
from recbench.execution.tasks import Task
from recbench.execution.workers import run_in_workers
from recbench.exit_status import describe
from recbench.job import Job
from recbench.notes import Note
from recbench.progress import Step


class JobDied(RecbenchError):
    """A launcher gave up on a task that had not finished its jobs."""


@dataclass(eq=False)
class _Launched:
    number: int
    file: TaskFile
    overrides: list[str]
    open_jobs: dict[str, Job]  # those with no outcome yet, by the names of their folders
    started: bool = False


def launch_tasks(
    tasks: Sequence[Task],
    plan: Plan,
    launcher: Launcher,
    config: DictConfig,
    work: Path,
    monitor: Monitor,
) -> None:
    """Afterwards the monitor has an outcome for every job. `work` is a folder that jobs share."""
    launched: list[_Launched] = []
    for task in tasks:
        file, jobs = TaskFile(work / f"{len(launched)}.task"), {j.place.name: j for j in task.jobs}
        one = _Launched(len(launched), file, _overrides(task.jobs[0], file, plan), jobs)
        try:
            file.write(task)
        except OSError as error:
            _settle(one, error, monitor)
        else:
            launched.append(one)
    is_basic = config.hydra.runtime.choices["hydra/launcher"] == "basic"
    batches = [launched] if launched else []
    with _callbacks_travel(config, plan.config_dirs):
        while batches:
            batch = batches.pop(0)
            arguments = [one.overrides for one in batch], batch[0].number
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
                for one, returned in zip(batch, returns, strict=True):
                    _settle(one, value_of(returned), monitor)


def _overrides(first: Job, file: TaskFile, plan: Plan) -> list[str]:
    """Hydra composes a task's first job, and keeps its .hydra/ in that job's folder."""
    own = list(plan.overrides[first.identity])
    if plan.launch.subdir_is_default:
        own = sparing_earlier_run(own, first.place)
        own.append(f"hydra.sweep.subdir={first.place.name}")
    return [*own, f"hydra.sweeper.task={literal(file.path)}"]


def _apart(basic: Launcher, batch: Sequence[Sequence[str]], first: int) -> list[JobReturn]:
    """Run the basic launcher in a worker, or a job that is killed would take the sweep with it."""
    calls = [partial(_launch_one, basic, one, number) for number, one in enumerate(batch, first)]
    return run_in_workers(calls, Places(count=1, cores=1))


def _launch_one(launcher: Launcher, overrides: Sequence[str], number: int) -> JobReturn:
    return launcher.launch([overrides], number)[0]


def _after_launcher_fault(
    batch: list[_Launched], error: BaseException, monitor: Monitor
) -> list[list[_Launched]]:
    """The batches to launch next. Stock launchers raise when a job dies, and do not say which."""
    suspects = [one for one in batch if one.started and one.open_jobs]
    untouched = [one for one in batch if not one.started]
    reason = " ".join(describe(error).splitlines()[:2])
    if len(untouched) == len(batch):
        raise RecbenchError(f"The launcher started no job. {reason}") from error
    if len(batch) == 1:
        _settle(batch[0], JobDied(f"Its process ended early. {reason}"), monitor)
        return []
    for one in suspects:
        one.started = False
    return [*([one] for one in suspects), *filter(None, [untouched])]


def _settle(one: _Launched, value: object, monitor: Monitor) -> None:
    """Close the jobs that the journal has left open, from what the task returned or raised."""
    outcomes = value.outcomes if isinstance(value, JobsFailed) else value
    for name, job in one.open_jobs.items():
        if isinstance(outcomes, dict):
            monitor.finish(job, outcomes[name])
        else:
            cause = value if isinstance(value, Exception) else JobDied("The launcher lost its job.")
            monitor.finish(job, record_failure(job, cause))
    one.open_jobs.clear()


@contextmanager
def _following(launched: Sequence[_Launched], work: Path, monitor: Monitor) -> Iterator[None]:
    """Show what the jobs write into their journals, while the launcher has this thread."""
    ended = threading.Event()

    def read() -> int:
        present = set(os.listdir(work))  # noqa: PTH208
        running = [one for one in launched if one.open_jobs and one.file.journal.name in present]
        for one in running:
            _show_events(one, monitor)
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


def _show_events(one: _Launched, monitor: Monitor) -> None:
    for kind, name, details in one.file.new_events():
        if (job := one.open_jobs.get(name)) is None:
            continue
        if kind == "start":
            one.started = True
            monitor.start(job)
        elif kind == "step":
            monitor.step(job, Step(*details))
        elif kind == "note":
            monitor.note(Note(*details))
        elif kind == "postpone":
            monitor.postpone(job)
        else:
            monitor.finish(one.open_jobs.pop(name), details)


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
