import os
import signal
import sys
from contextlib import suppress

import pytest

from tests.execution.lab import Lab

collect_ignore = ["like_windows"]  # importing it would take those calls from the tests too


@pytest.fixture
def lab(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])
    lab = Lab(capfd)
    yield lab
    for name in ("lab_models", "lab_hydra"):
        sys.modules.pop(name, None)
    for process in lab.processes:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
