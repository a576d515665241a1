"""The analysis' two main tables, as DataFrames."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from recbench.consistency.from_runs import rows_from_runs
from recbench.consistency.from_table import rows_from_table
from recbench.consistency.grid import build_grid
from recbench.consistency.pairs import compare_conditions, pairs_table
from recbench.consistency.rows import Runs, gather
from recbench.consistency.sources import read_sources
from recbench.runs.stored import StoredRun


def load_runs(sources: Sequence[str | Path]) -> pd.DataFrame:
    """A row per run in these folders, CSV tables or W&B projects, as in results.csv."""
    return _warned(read_sources(_several(sources))).frame()


def results_frame(results: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """The same table from the contents of result.json files."""
    runs = [
        StoredRun(f"result {number}", result, lambda _: None)
        for number, result in enumerate(results, start=1)
    ]
    return _warned(gather(rows_from_runs(runs))).frame()


def compare(
    runs: pd.DataFrame | Sequence[str | Path], metrics: Sequence[str] | None = None
) -> pd.DataFrame:
    """A row per two conditions that differ in one axis, as in pairs.csv."""
    named = _several(metrics or ())
    if isinstance(runs, pd.DataFrame):
        found = gather(*rows_from_table(runs, "the DataFrame", named))
    else:
        found = read_sources(_several(runs), named)
    return pairs_table(compare_conditions(build_grid(_warned(found), named)))


def _warned(runs: Runs) -> Runs:
    for note in runs.notes:
        warnings.warn(note, stacklevel=4)  # the line that called recbench.load_runs or compare
    return runs


def _several(values: Any) -> list[Any]:
    """A lone string is a sequence too, but not the one that was meant."""
    return [values] if isinstance(values, str | Path) else list(values)
