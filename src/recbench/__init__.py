"""Which conclusions about top-N recommenders survive a change of evaluation protocol?"""

from typing import TYPE_CHECKING

from recbench.errors import RecbenchError

if TYPE_CHECKING:
    from recbench.api import Run, compare, load_model, load_runs, make_report, run

__all__ = ["RecbenchError", "Run", "compare", "load_model", "load_runs", "make_report", "run"]


def __getattr__(name: str) -> object:
    """Import the API on first use, so that the command line does not wait for pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'recbench' has no attribute {name!r}")
    from recbench import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
