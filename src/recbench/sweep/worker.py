"""A long-lived local worker: it imports torch once, and runs the tasks that it is sent."""

import faulthandler
import gc
import importlib
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from recbench.errors import OutOfMemoryError
from recbench.runs.tracking import finish_uploads
from recbench.sweep.cell import run_cell
from recbench.sweep.checks import find_plug_ins
from recbench.sweep.hardware import GPU_WORKERS
from recbench.sweep.tasks import Task

NEEDS_ROOM = "needs room"


def serve(parent: Connection, config_dirs: Sequence[Path], crowded: bool) -> None:
    """For each cell, send the parent any number of Steps, and then an Outcome.

    A `crowded` worker that runs out of memory sends NEEDS_ROOM instead, and drops its task. When
    told that no task is left, finish the W&B uploads and send their warning, if any.
    """
    tasks: SimpleQueue[Task | None] = SimpleQueue()
    threading.Thread(target=_listen, args=(parent, tasks), daemon=True).start()
    with Path(os.devnull).open("w") as nowhere:  # the terminal is the parent's
        for descriptor in (1, 2):
            os.dup2(nowhere.fileno(), descriptor)
    faulthandler.enable()  # a crash leaves its stack in the job's log
    find_plug_ins(config_dirs)
    with suppress(Exception):  # the first job will meet the same fault, and record it
        importlib.import_module("recbench.experiment")
        from recbench.training.runtime import share_gpu

        share_gpu(int(os.environ.get(GPU_WORKERS, 1)))
    while task := tasks.get():
        if not _run(task, parent, crowded):
            gc.collect()  # the abandoned fit's tensors lie in reference cycles
            parent.send(NEEDS_ROOM)
    parent.send(finish_uploads())


def _run(task: Task, parent: Connection, crowded: bool) -> bool:
    try:
        for cell in task:
            parent.send(run_cell(cell, parent.send, crowded=crowded))
    except OutOfMemoryError:
        return False
    return True


def _listen(parent: Connection, tasks: "SimpleQueue[Task | None]") -> None:
    with suppress(EOFError, OSError):
        while True:
            tasks.put(parent.recv())
    os._exit(1)  # the parent is dead, and nobody is left to stop this fit
