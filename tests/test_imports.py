import gc
import subprocess
import sys

import pytest

from recbench.imports import importing_torch


def test_the_collector_rests_during_the_import_and_comes_back_after_a_failed_one(monkeypatch):
    monkeypatch.delitem(sys.modules, "pytorch_lightning", raising=False)
    with pytest.raises(ImportError), importing_torch():
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled()


def test_what_was_frozen_is_collected_before_the_interpreter_ends():
    """Triton's bindings list every object of theirs that is left after that."""
    program = """
import os
from recbench.imports import importing_torch

class Bound:
    def __del__(self, write=os.write):
        write(1, b"freed")

with importing_torch():
    cycle = Bound()
    cycle.itself = cycle
del cycle
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"freed"
