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
from typing import Self

import psutil
from joblib import cpu_count
from joblib.externals.loky.backend import get_context

from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.sweep.cell import Cell, Outcome, fail_cell
from recbench.sweep.hardware import count_workers, environments, visible_gpus
from recbench.sweep.progress import Monitor
from recbench.sweep.settings import LocalLauncher
from recbench.sweep.tasks import Task, slowest_first
from recbench.sweep.worker import serve


class WorkerDied(RecbenchError):
    """The process that ran a job ended without a word."""


class _Worker:
    def __init__(self, environment: dict[str, str], config_dirs: Sequence[Path]) -> None:
        self.environment = environment
        self.cells: deque[Cell] = deque()  # the running one first
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, config_dirs), env=environment)
        # Ctrl-C reaches the whole process group. The worker inherits deafness to it.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self.process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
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
    """Starts its workers on entry, so that they import torch while the parent reads the data."""

    def __init__(
        self, launcher: LocalLauncher, jobs: Sequence[Job], tasks: int, config_dirs: Sequence[Path]
    ) -> None:
        self._config_dirs = config_dirs
        cores = cpu_count()
        shares_gpus = launcher.n_jobs != 1 and any(j.trainer.accelerator != "cpu" for j in jobs)
        gpus = visible_gpus() if shares_gpus else []
        count = count_workers(launcher.n_jobs, tasks, cores, len(gpus) * launcher.workers_per_gpu)
        # One worker keeps the environment as it is, like a single run.
        self._environments = environments(count, cores, gpus) if count > 1 else [{}]
        self._workers: list[_Worker] = []
        self.where = f" on {count} workers" if count > 1 else ""

    def __enter__(self) -> Self:
        for environment in self._environments:
            self._start(environment)
        return self

    def __exit__(self, *exception: object) -> None:
        for worker in self._workers:
            worker.kill()

    def run(self, tasks: Sequence[Task], folder: Path, monitor: Monitor) -> None:
        waiting = deque(slowest_first(tasks) if len(self._workers) > 1 else tasks)
        for worker in self._workers:
            self._hand_over(worker, waiting, monitor)
        while busy := [worker for worker in self._workers if worker.cells]:
            # With a timeout, since a dead worker's own children may hold its pipe open.
            ready = wait([worker.pipe for worker in busy], timeout=5)
            for worker in busy:
                if worker.pipe in ready or not worker.process.is_alive():
                    self._hear(worker, waiting, monitor)
        for worker in self._workers:
            monitor.messages.note(worker.last_warning())

    def _hear(self, worker: _Worker, waiting: deque[Task], monitor: Monitor) -> None:
        try:
            message = worker.pipe.recv() if worker.pipe.poll() else None
        except (EOFError, OSError):
            message = None
        if message is None:
            cause = worker.cause_of_death()
            while worker.cells:
                cell = worker.cells.popleft()
                monitor.finish(cell, fail_cell(cell, cause))
            if waiting:
                self._hand_over(self._start(worker.environment), waiting, monitor)
        elif isinstance(message, Outcome):
            monitor.finish(worker.cells.popleft(), message)
            if worker.cells:
                monitor.start(worker.cells[0])
            else:
                self._hand_over(worker, waiting, monitor)
        else:
            monitor.step(worker.cells[0], *message)

    def _hand_over(self, worker: _Worker, waiting: deque[Task], monitor: Monitor) -> None:
        worker.send(waiting.popleft() if waiting else None)
        if worker.cells:
            monitor.start(worker.cells[0])

    def _start(self, environment: dict[str, str]) -> _Worker:
        self._workers.append(_Worker(environment, self._config_dirs))
        return self._workers[-1]
