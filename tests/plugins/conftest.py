import sys
import textwrap
from pathlib import Path

import pytest

from recbench.commands.run import main
from tests.execution.lab import synthetic_log

EXAMPLES = Path(__file__).parents[2] / "examples/plugin"


class Mine:
    """A user's config folder, in the current one."""

    def __init__(self, capfd):
        self._capfd, self._modules = capfd, set()
        synthetic_log().to_csv("log.csv", index=False)

    def write(self, name, text):
        """A module that is written again is imported afresh, as by a new process."""
        path = Path("mine", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        self._modules.add(path.stem)
        self.forget()

    def forget(self):
        for name in self._modules:
            if "mine" in Path(getattr(sys.modules.get(name), "__file__", None) or "").parts:
                del sys.modules[name]

    def run(self, line, command=main):
        self._capfd.readouterr()
        common = "--config-dir mine data=file data.path=log.csv logger=none search=none"
        return command([*common.split(), *line.split()]), "".join(self._capfd.readouterr())


@pytest.fixture
def mine(tmp_path, monkeypatch, capfd, no_workers):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RECBENCH_CACHE_DIR", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("mine").mkdir()
    yield (folder := Mine(capfd))
    folder.forget()
