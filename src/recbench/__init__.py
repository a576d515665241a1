"""Which conclusions about top-N recommenders survive a change of evaluation protocol?"""

from importlib import import_module
from typing import TYPE_CHECKING

from recbench.errors import RecbenchError

if TYPE_CHECKING:
    from recbench.api.models import load_model
    from recbench.api.reports import compare, load_runs, make_report
    from recbench.api.running import run, sweep
    from recbench.runs.run import Run

__all__ = [
    "RecbenchError",
    "Run",
    "compare",
    "load_model",
    "load_runs",
    "make_report",
    "run",
    "sweep",
]

_HOMES = {"Run": "runs.run", "load_model": "api.models"}
_HOMES |= dict.fromkeys(("run", "sweep"), "api.running")
_HOMES |= dict.fromkeys(("compare", "load_runs", "make_report"), "api.reports")


def __getattr__(name: str) -> object:
    """Import the API on first use, so that the command line does not wait for pandas."""
    if name not in _HOMES:
        raise AttributeError(f"module 'recbench' has no attribute {name!r}")
    return getattr(import_module(f"recbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
