"""Plug-in models that misbehave while the current folder has an entry of the fault's name.

So a fault can be mended without touching the source or the settings, which key the fit cache.
"""

import os
import signal
import sys
import time
import warnings
from pathlib import Path

import torch

from recbench.models.bprmf import BPRMF
from recbench.models.pop import Pop


class Faulty(Pop):
    def __init__(self, train, *, fault):
        super().__init__(train)
        self.fault = fault

    def solve(self):
        print("a plug-in's chatter")
        warnings.warn("a library's warning", stacklevel=1)
        if Path(self.fault).exists():
            kind, _, detail = self.fault.partition("-")
            if kind == "raise":
                raise ValueError(f"[bold]broken[/bold] {detail}")
            if kind == "exit":
                sys.exit(0)
            if kind == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if kind == "assert":
                _trigger_device_side_assert()
            if kind == "write":
                _die_while_writing(f".{detail}")
        super().solve()


def _trigger_device_side_assert():
    """CUDA documents that all its later calls in the process give the same error."""

    def fail(*arguments, **options):
        raise torch.AcceleratorError("CUDA error: device-side assert triggered")

    torch.cuda.is_initialized = lambda: True
    torch.cuda.synchronize = torch.tensor = fail
    fail()


def _die_while_writing(suffix):
    def hook(event, arguments):
        if event == "os.rename" and str(arguments[1]).endswith(suffix):
            os.truncate(arguments[0], Path(arguments[0]).stat().st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


class Hungry(Pop):
    """Needs `share` of a GPU, and logs each try. With no GPU, it plays that by the environment."""

    def __init__(self, train, *, share):
        super().__init__(train)
        self.share = share

    def solve(self):
        workers = int(os.environ.get("RECBENCH_WORKERS_ON_GPU", 1))
        with Path("tries").open("a") as log:
            print(f"{self.share}/{workers}", file=log)
        if self.device.type == "cuda":
            size = int(self.share * torch.cuda.mem_get_info()[1])
            torch.empty(size, dtype=torch.uint8, device=self.device)
        elif self.share > 1 / workers:
            raise torch.OutOfMemoryError
        super().solve()


class Held(BPRMF):
    """Logs each epoch that it starts, and waits at the start of its fourth."""

    def on_train_epoch_start(self):
        with Path("epochs").open("a") as log:
            print(self.current_epoch, file=log)
        if self.current_epoch == 3 and Path("hold").exists():
            Path("holding").touch()
            while Path("hold").exists():
                time.sleep(0.1)
