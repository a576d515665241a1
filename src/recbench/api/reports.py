"""Load runs, compare them, and make their report."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from recbench.config.overrides import typed_path
from recbench.consistency.grid import build_grid
from recbench.consistency.load.from_runs import rows_from_runs
from recbench.consistency.load.from_table import rows_from_table
from recbench.consistency.load.rows import TRAITS, Runs, gather
from recbench.consistency.load.selection import select
from recbench.consistency.load.sources import published_rows, read_sources
from recbench.consistency.load.table_metrics import ColumnRoles
from recbench.consistency.stats.pairs import compare_conditions, pairs_table
from recbench.errors import RecbenchError
from recbench.runs.result import MetricRecord
from recbench.runs.run import Run

if TYPE_CHECKING:
    from recbench.api.view import ReportView

Sources: TypeAlias = str | Path | Run | pd.DataFrame | Sequence[str | Path] | Sequence[Run]
Names = str | Sequence[str] | None


def load_runs(
    sources: Sources,
    *,
    lower_is_better: Names = (),
    higher_is_better: Names = (),
    ignore: Names = (),
) -> pd.DataFrame:
    """A row per run, as in results.csv.

    The sources are run or sweep folders, CSV tables and wandb://entity/project addresses, or
    else what `run` returned. The other keywords name columns of a table.
    """
    return _warned(_read(sources, _roles((), lower_is_better, higher_is_better, ignore))).frame()


def compare(
    runs: Sources,
    metrics: Names = None,
    *,
    lower_is_better: Names = (),
    higher_is_better: Names = (),
    ignore: Names = (),
) -> pd.DataFrame:
    """How far two conditions agree on the models' order, for each pair, as in pairs.csv.

    `runs` is a table such as `load_runs` returns, or anything that it takes.
    """
    roles = _roles(metrics, lower_is_better, higher_is_better, ignore)
    return pairs_table(compare_conditions(build_grid(_warned(_read(runs, roles)), roles.metrics)))


def make_report(
    sources: Sources,
    *,
    claims: Names = (),
    focus: str | None = None,
    metrics: Names = (),
    where: Names = (),
    margin: float | None = None,
    published: str | Path | None = None,
    lower_is_better: Names = (),
    higher_is_better: Names = (),
    ignore: Names = (),
    out: str | Path | None = None,
) -> "ReportView":
    """The report of `python -m recbench.consistency`, with the same options.

    It shows itself in a notebook, and has the CSV tables in `tables`. With `out`, it is written.
    """
    from recbench.api.view import ReportView  # slow to import
    from recbench.consistency.analysis import Analysis

    roles = _roles(metrics, lower_is_better, higher_is_better, ignore)
    runs = select(_read(sources, roles), _listed(where))
    beside = None if published is None else published_rows(published, runs, roles)
    analysis = Analysis(runs, roles.metrics, _listed(claims), focus, margin, published=beside)
    return ReportView.of(analysis, None if out is None else typed_path(out))


def _read(sources: Sources, roles: ColumnRoles) -> Runs:
    if isinstance(sources, pd.DataFrame):
        recorded = sources.attrs.get(TRAITS, {})
        roles = roles.beside({name: MetricRecord(**one) for name, one in recorded.items()})
        roles.refuse_unused(list(map(str, sources.columns)))
        return gather(*rows_from_table(sources, "the DataFrame", roles))
    listed = [sources] if isinstance(sources, str | Path | Run) else list(sources)
    if not (runs := [source for source in listed if isinstance(source, Run)]):
        return read_sources(list(map(str, listed)), roles)
    if len(runs) < len(listed):
        raise RecbenchError("Give either Run objects or paths. To mix them, run with out=FOLDER.")
    roles.refuse_unused([])
    return gather(rows_from_runs([run.stored(f"run {n}") for n, run in enumerate(runs, 1)]))


def _roles(*names: Names) -> ColumnRoles:
    metrics, lower, higher, ignore = map(_listed, names)
    return ColumnRoles(metrics, lower, higher, ignore)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _warned(runs: Runs) -> Runs:
    for note in runs.notes:
        warnings.warn(note, stacklevel=3)  # the line that called recbench.load_runs or compare
    return runs
