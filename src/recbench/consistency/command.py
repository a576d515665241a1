"""`python -m recbench.consistency`, and the same analysis at the end of a sweep."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from recbench.consistency.from_runs import rows_from_runs
from recbench.consistency.grid import build_grid
from recbench.consistency.pairs import compare_conditions, pairs_table
from recbench.consistency.rows import Runs, gather
from recbench.consistency.sources import read_sources
from recbench.errors import RecbenchError
from recbench.runs.csv_text import write_csv
from recbench.runs.folder import read_runs
from recbench.runs.settings import LoggerSettings


def report_sweep(
    folders: Sequence[Path], out: Path, logger: LoggerSettings, group: str, console: Console
) -> None:
    runs = read_runs([folder for folder in folders if folder.exists()])
    if runs:
        _report(gather(rows_from_runs(runs)), [], out, console)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--out", type=Path)
    parser.add_argument("--metric", nargs="+", default=[])
    options = parser.parse_args(arguments)
    first = Path(options.sources[0])
    out = options.out or (first if first.is_dir() else first.parent) / "consistency"
    try:
        _report(read_sources(options.sources, options.metric), options.metric, out, Console())
    except RecbenchError as error:
        Console(stderr=True).print(f"Error: {error}", markup=False)
        return 1
    return 0


def _report(runs: Runs, metrics: Sequence[str], out: Path, console: Console) -> None:
    grid = build_grid(runs, metrics)
    results, pairs = runs.frame(), pairs_table(compare_conditions(grid))
    write_csv(results, out / "results.csv")
    write_csv(pairs, out / "pairs.csv")
    if grid.metrics:
        lead = grid.metrics[0]
        board = results.pivot_table(lead, "model", grid.varying or "status").round(4)
        console.print(board.to_string(), markup=False)
        shown = pairs[pairs["metric"] == lead].iloc[:10, 1:10].round(2)
        console.print(shown.to_string(index=False), markup=False)
