import gc
import sys

import pytest

from recbench.imports import importing_torch


def test_the_collector_rests_during_the_import_and_comes_back_after_a_failed_one(monkeypatch):
    monkeypatch.delitem(sys.modules, "pytorch_lightning", raising=False)
    with pytest.raises(ImportError), importing_torch():
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled()
