import pytest

from recbench.data import prepare


@pytest.fixture
def forget():
    """Call it to empty the in-process memory, as a new process would start."""

    def clear():
        prepare._load.cache_clear()

    clear()
    return clear
