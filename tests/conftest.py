import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from recbench.report.canvas import Picture
from tests.forked_workers import ForkedWorkers

os.environ["WANDB_MODE"] = "offline"
os.environ["WANDB_ERROR_REPORTING"] = "false"
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collecting imports torch. Its objects never die, so the garbage collector can skip them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def forked_workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("recbench.sweep.workers.get_context", lambda _: ForkedWorkers)
        yield


@pytest.fixture(autouse=True)
def figures(monkeypatch):
    """Blank ones, since drawing is much of a small sweep's cost. tests/report draws every kind."""
    monkeypatch.setattr("recbench.report.document.render", lambda chart: Picture(b"<svg/>", b"", 1))


@pytest.fixture
def gpu_branches(monkeypatch):
    """The models take the branches that they take on a GPU, but on the CPU."""
    monkeypatch.setattr("recbench.models.backend.is_gpu", lambda device: True)


@pytest.fixture(params=["cpu", "gpu"])
def both_branches(request):
    if request.param == "gpu":
        request.getfixturevalue("gpu_branches")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real data sets. They may not be redistributed, so it is optional."""
    folder = os.environ.get("RECBENCH_DATA_DIR")
    if not folder:
        pytest.skip("needs real data sets: set RECBENCH_DATA_DIR")
    return Path(folder)


@pytest.fixture
def no_workers(monkeypatch):
    """A sweep's jobs run in this process, which spares a worker's import of torch."""
    monkeypatch.setattr(
        "recbench.sweep.launching.run_in_workers", lambda jobs, _: [job() for job in jobs]
    )
