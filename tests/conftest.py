import copy
import gc
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, settings

from recbench.config.composer import Composer
from recbench.report.render.canvas import Picture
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
        gc.set_threshold(100_000)  # composing a config makes that many objects
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def forked_workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("recbench.execution.workers.get_context", lambda _: ForkedWorkers)
        yield


@pytest.fixture(scope="session", autouse=True)
def parsed_once():
    """Hydra parses the same texts some forty times a command, a tenth of the tests' time."""
    load, parsed = yaml.load, {}

    def remembering(stream, Loader):
        if Loader.__name__ != "OmegaConfLoader" or isinstance(stream, str):
            return load(stream, Loader)
        if (text := stream.read()) not in parsed:
            stream.seek(0)
            parsed[text] = load(stream, Loader)
        return copy.deepcopy(parsed[text])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(yaml, "load", remembering)
        yield


_COMPOSED = {}


@pytest.fixture(autouse=True)
def composed_once(request, monkeypatch):
    """Commands start with the same few compositions. The composer's own tests make them all."""
    if request.path.name in ("test_composer.py", "test_limits.py"):
        return
    compose = Composer._compose_choices

    def remembering(composer, name, lines):
        files = [(f, path) for f in composer.config_dirs for path in sorted(f.rglob("*.yaml"))]
        key = name, lines, *((path.relative_to(f), path.read_bytes()) for f, path in files)
        if name != "config" or any(line.startswith("+") for line in lines):
            return compose(composer, name, lines)
        if key not in _COMPOSED:
            _COMPOSED[key] = compose(composer, name, lines)
        composed, shared = copy.deepcopy(_COMPOSED[key])
        composed.raw["hydra"]["runtime"]["cwd"] = str(Path.cwd())
        return composed, shared

    monkeypatch.setattr(Composer, "_compose_choices", remembering)


@pytest.fixture(autouse=True)
def figures(monkeypatch):
    """Blank ones, since drawing is much of a small sweep's cost. tests/report draws every kind."""
    monkeypatch.setattr("recbench.report.document.render", lambda chart: Picture(b"<svg/>", b"", 1))


@pytest.fixture
def gpu_branches(monkeypatch):
    """The models take the branches that they take on a GPU, but on the CPU."""
    monkeypatch.setattr("recbench.models.kernels.backend.is_gpu", lambda device: True)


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
        "recbench.execution.launching.run_in_workers", lambda jobs, _: [job() for job in jobs]
    )


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def write(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
