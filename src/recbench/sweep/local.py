"""Run tasks in worker processes on this machine. A worker's death fails only its own task.

The workers are processes of joblib's loky, driven over a pipe each. Its executor would fail every
task when one worker dies, and would restart a worker, with its torch, whenever a fit grew it.
"""

import signal
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Protocol, Self

import psutil
from joblib import cpu_count
from joblib.externals.loky.backend import get_context

from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.progress import Step
from recbench.sweep.cell import Cell, Outcome, fail_cell
from recbench.sweep.hardware import count_workers, environments, visible_gpus
from recbench.sweep.settings import LocalLauncher
from recbench.sweep.tasks import Task, slowest_first
from recbench.sweep.worker import NEEDS_ROOM, serve

# Ctrl-C, and Slurm's notice of the time limit.
_FOR_THE_PARENT = [number for number in signal.Signals if number.name in ("SIGINT", "SIGUSR2")]


class Observer(Protocol):
    """Is told how the cells fare."""

    def start(self, cell: Cell) -> None: ...
    def step(self, cell: Cell, step: Step) -> None: ...
    def finish(self, cell: Cell, outcome: Outcome) -> None: ...
    def postpone(self, cell: Cell) -> None: ...
    def note(self, text: str | None) -> None: ...


class WorkerDied(RecbenchError):
    """The process that ran a job ended without a word."""


class _Worker:
    def __init__(
        self, environment: dict[str, str], config_dirs: Sequence[Path], crowded: bool
    ) -> None:
        self.environment = environment
        self.cells: deque[Cell] = deque()  # the running one first
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(
            target=serve, args=(theirs, config_dirs, crowded), env=environment
        )
        # These reach the whole process group, so the worker inherits them as ignored.
        handlers = {number: signal.signal(number, signal.SIG_IGN) for number in _FOR_THE_PARENT}
        try:
            self.process.start()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        theirs.close()

    def send(self, task: Task | None) -> None:
        self.cells.extend(task or ())
        with suppress(OSError):  # if it is dead, the next read says so
            self.pipe.send(task)

    def last_warning(self) -> str | None:
        """Wait for a dismissed worker's W&B uploads."""
        with suppress(EOFError, OSError):
            return self.pipe.recv()
        return None

    def kill(self) -> None:
        if self.process.is_alive():
            with suppress(psutil.NoSuchProcess):
                psutil.Process(self.process.pid).kill()
        self.process.join()
        self.pipe.close()

    def cause_of_death(self) -> WorkerDied:
        self.process.join(5)
        self.kill()
        code = self.process.exitcode
        if code >= 0:
            return WorkerDied(f"Its worker process exited with status {code}.")
        message = f"Its worker process was killed by signal {-code} ({signal.strsignal(-code)})."
        if -code == 9:
            message += (
                " Too little memory is the usual cause: try fewer workers or a smaller model."
            )
        return WorkerDied(message)


class LocalWorkers:
    """Starts its workers on entry, so that they import torch while the parent reads the data.

    A task that runs out of memory waits for the others to end, and is tried again with a GPU to
    itself, and at last with the whole machine.
    """

    def __init__(
        self,
        launcher: LocalLauncher,
        jobs: Sequence[Job],
        tasks: int,
        config_dirs: Sequence[Path],
        cores: int | None = None,
    ) -> None:
        self._config_dirs, self._cores = config_dirs, cores or cpu_count()
        shares_gpus = launcher.n_jobs != 1 and any(j.trainer.accelerator != "cpu" for j in jobs)
        self._gpus = visible_gpus() if shares_gpus else []
        gpu_places = len(self._gpus) * launcher.workers_per_gpu
        self._count = count_workers(launcher.n_jobs, tasks, self._cores, gpu_places)
        self._workers: list[_Worker] = []
        self._waiting: deque[Task] = deque()
        self._postponed: list[Task] = []
        self.where = f" on {self._count} workers" if self._count > 1 else ""

    def __enter__(self) -> Self:
        # One worker keeps the environment as it is, like a single run.
        shares = environments(self._count, self._cores, self._gpus) if self._count > 1 else [{}]
        for environment in shares:
            self._start(environment)
        return self

    def __exit__(self, *exception: object) -> None:
        while self._workers:
            self._workers.pop().kill()

    def run(self, tasks: Sequence[Task], folder: Path, observer: Observer) -> None:
        self._run_round(tasks, observer)
        while again := self._postponed:
            self.__exit__()
            gpus, self._postponed = len(self._gpus), []
            self._count = min(gpus, len(again)) if 0 < gpus < self._count else 1
            self.__enter__()
            self._run_round(again, observer)

    def _run_round(self, tasks: Sequence[Task], observer: Observer) -> None:
        self._waiting.extend(slowest_first(tasks) if self._count > 1 else tasks)
        for worker in self._workers:
            self._hand_over(worker, observer)
        while busy := [worker for worker in self._workers if worker.cells]:
            # With a timeout, since a dead worker's own children may hold its pipe open.
            ready = wait([worker.pipe for worker in busy], timeout=5)
            for worker in busy:
                if worker.pipe in ready or not worker.process.is_alive():
                    self._receive(worker, observer)
        for worker in self._workers:
            observer.note(worker.last_warning())

    def _receive(self, worker: _Worker, observer: Observer) -> None:
        try:
            message = worker.pipe.recv() if worker.pipe.poll() else None
        except (EOFError, OSError):
            message = None
        if message is None:
            cause = worker.cause_of_death()
            while worker.cells:
                cell = worker.cells.popleft()
                observer.finish(cell, fail_cell(cell, cause))
            if self._waiting:
                self._hand_over(self._start(worker.environment), observer)
        elif message == NEEDS_ROOM:
            observer.postpone(worker.cells[0])
            self._postponed.append(list(worker.cells))
            worker.cells.clear()
            self._hand_over(worker, observer)
        elif isinstance(message, Outcome):
            observer.finish(worker.cells.popleft(), message)
            if worker.cells:
                observer.start(worker.cells[0])
            else:
                self._hand_over(worker, observer)
        else:
            observer.step(worker.cells[0], message)

    def _hand_over(self, worker: _Worker, observer: Observer) -> None:
        worker.send(self._waiting.popleft() if self._waiting else None)
        if worker.cells:
            observer.start(worker.cells[0])

    def _start(self, environment: dict[str, str]) -> _Worker:
        self._workers.append(_Worker(environment, self._config_dirs, crowded=self._count > 1))
        return self._workers[-1]
