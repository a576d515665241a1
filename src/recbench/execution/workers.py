"""Run Hydra jobs in worker processes on this machine. A worker's death fails only its own job.

The workers are processes of joblib's loky, driven over a pipe each. Its executor would fail every
job when one worker dies, and would restart a worker, with its torch, whenever a fit grew it.
"""

import faulthandler
import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue

import cloudpickle
import psutil
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn
from joblib.externals.loky.backend import get_context

from recbench.errors import OutOfMemoryError, RecbenchError
from recbench.execution.hardware import Places
from recbench.execution.returns import failed, value_of
from recbench.execution.signals import ignoring

HydraJob = Callable[[], JobReturn]

# These reach the whole process group: Ctrl-C, and Slurm's notices. The parent acts on them.
_FOR_THE_PARENT = ("SIGINT", "SIGTERM", "SIGUSR2")
# A worker prints into logs. Windows would keep its code page, and its calls for a console, there.
_FOR_LOGS = {"PYTHONIOENCODING": "utf-8:backslashreplace", "PYTHONLEGACYWINDOWSSTDIO": "1"}


class WorkerDied(RecbenchError):
    """The process that ran a job ended without a word."""


def run_in_workers(jobs: Sequence[HydraJob], places: Places) -> list[JobReturn]:
    """A job that runs out of memory waits for the others to end.

    It is then tried again with a GPU to itself, and at last with the whole machine.
    """
    returns: dict[int, JobReturn] = {}
    waiting = dict(enumerate(jobs))
    while waiting:
        returns |= _run_round(waiting, places)
        waiting = {
            number: job
            for number, job in waiting.items()
            if places.count > 1 and isinstance(value_of(returns[number]), OutOfMemoryError)
        }
        gpus = len(places.gpus)
        places = replace(places, count=min(gpus, len(waiting)) if 0 < gpus < places.count else 1)
    return [returns[number] for number in range(len(jobs))]


def _run_round(jobs: dict[int, HydraJob], places: Places) -> dict[int, JobReturn]:
    waiting, returns = deque(jobs), {}
    workers: list[_Worker] = []
    running: dict[_Worker, int] = {}

    def hand_over(worker: _Worker) -> None:
        if waiting:
            running[worker] = waiting.popleft()
        worker.send(jobs[running[worker]] if worker in running else None)

    try:
        workers.extend(map(_Worker, places.environments()))
        for worker in workers:
            hand_over(worker)
        while running:
            # With a timeout, since a dead worker's own children may hold its pipe open.
            ready = wait([worker.pipe for worker in running], timeout=5)
            for worker in [w for w in running if w.pipe in ready or not w.process.is_alive()]:
                returns[running.pop(worker)] = worker.receive()
                if waiting and not worker.process.is_alive():
                    workers.append(worker := _Worker(worker.environment))
                hand_over(worker)
        for worker in workers:
            worker.process.join(60)
    finally:
        for worker in workers:
            worker.kill()
    return returns


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        context = get_context("loky")
        self.pipe, theirs = context.Pipe()
        state = cloudpickle.dumps(Singleton.get_state())
        self.process = context.Process(
            target=_serve, args=(theirs, state), env=_FOR_LOGS | environment
        )
        with ignoring(*_FOR_THE_PARENT):
            self.process.start()
        theirs.close()

    def send(self, job: HydraJob | None) -> None:
        with suppress(OSError):  # if it is dead, the next read says so
            self.pipe.send_bytes(cloudpickle.dumps(job))

    def receive(self) -> JobReturn:
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                returned, is_last = cloudpickle.loads(self.pipe.recv_bytes())
                if is_last:
                    self.process.join(60)
                    self.kill()
                return returned
        self.process.join(5)
        self.kill()
        return failed(WorkerDied(_cause_of_death(self.process.exitcode)))

    def kill(self) -> None:
        if self.process.is_alive():
            with suppress(psutil.NoSuchProcess):
                psutil.Process(self.process.pid).kill()
        self.process.join()
        self.pipe.close()


def _cause_of_death(code: int) -> str:
    if code >= 0:
        return f"Its worker process exited with status {code}."
    name = {known.value: known.name for known in signal.Signals}.get(-code, "unnamed")
    message = f"Its worker process was killed by signal {-code} ({name})."
    if name == "SIGKILL":
        message += " Too little memory is the usual cause: try fewer workers or a smaller model."
    return message


@ignoring(*_FOR_THE_PARENT)  # on Windows, that is not inherited
def _serve(parent: Connection, hydra_state: bytes) -> None:
    """A worker imports torch once, and runs jobs until it is sent None or has lost its GPU."""
    jobs: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(parent, jobs), daemon=True).start()
    faulthandler.enable()  # a crash leaves its stack in the job's log
    Singleton.set_state(cloudpickle.loads(hydra_state))
    while job := cloudpickle.loads(jobs.get()):
        try:
            returned = job()
        except Exception as error:  # from Hydra itself, as on a full disk
            returned = failed(error)
        is_last = _has_lost_gpu()
        parent.send_bytes(cloudpickle.dumps((returned, is_last)))
        if is_last:
            return
        if isinstance(value_of(returned), OutOfMemoryError):
            del returned
            gc.collect()  # the abandoned fit's tensors lie in reference cycles


def _has_lost_gpu() -> bool:
    """After a device-side assert or an illegal access, every CUDA call of a process fails."""
    try:
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


def _listen(parent: Connection, jobs: "SimpleQueue[bytes]") -> None:
    with suppress(EOFError, OSError):
        while True:
            jobs.put(parent.recv_bytes())
    os._exit(1)  # the parent is dead, and nobody is left to stop this fit
