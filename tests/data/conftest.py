import pytest

from recbench.data import prepare


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def write(content, name="log.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def forget():
    """Call it to empty the in-process memory, as a new process would start."""

    def clear():
        prepare._prepare.cache_clear()
        prepare._load.cache_clear()

    clear()
    return clear
