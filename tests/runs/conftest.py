import os
import sys

import pytest

from tests.runs.server import Server


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server, and a fresh W&B client that knows no other and is not logged in."""
    _reset_client()
    server = Server()
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("WANDB_BASE_URL", server.url)
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for name in ("WANDB_CONFIG_DIR", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "NETRC"):
        monkeypatch.setenv(name, str(tmp_path / f".{name.lower()}"))
    monkeypatch.chdir(tmp_path)
    yield server
    _reset_client()
    server.shutdown()
    server.server_close()


@pytest.fixture
def login(server, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)


def _reset_client():
    if "wandb" in sys.modules:
        sys.modules["wandb"].teardown()
