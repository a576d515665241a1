"""Workers that are forked from a server which has imported torch, so that each starts at once.

They are real processes, and get what a new interpreter would inherit. A command that a test
starts as a process of its own, such as through `Lab.start`, has the product's workers.
"""

import gc
import multiprocessing
import os
from multiprocessing.connection import Connection

_SERVER = multiprocessing.get_context("forkserver")
_MODULES = (
    "commands.run",
    "experiment",
    "models.bases.graph",
    "execution.fit_job",
    "execution.workers",
)
_SERVER.set_forkserver_preload(["wandb", *(f"recbench.{name}" for name in _MODULES)])


class ForkedWorkers:
    """Stands for loky's context."""

    Pipe = _SERVER.Pipe

    @staticmethod
    def Process(target, args, env):
        streams = [Connection(os.dup(number)) for number in (1, 2)]
        return _SERVER.Process(target=_start, args=(target, args, os.environ | env, streams))


def _start(target, args, environment, streams):
    gc.freeze()
    gc.set_threshold(100_000)
    os.environ.clear()
    os.environ.update(environment)
    for number, stream in enumerate(streams, 1):
        os.dup2(stream.fileno(), number)
    target(*args)
