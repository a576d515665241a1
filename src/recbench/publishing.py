"""Write an analysis into a folder, summarise it in the terminal, and send its tables to W&B."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from recbench.consistency.analysis import Analysis
from recbench.consistency.load.from_runs import rows_from_runs
from recbench.consistency.load.rows import gather
from recbench.errors import RecbenchError
from recbench.report.document import Report, compose, write_report
from recbench.report.render.terminal import print_summary
from recbench.runs.csv_text import write_csv
from recbench.runs.folder import read_runs
from recbench.runs.settings import LoggerSettings
from recbench.runs.tracking import log_tables
from recbench.runs.uploaded import sent_tables

FOLDER = "consistency"  # of a report, beside its runs


def report_sweep(
    folders: Sequence[Path], out: Path, logger: LoggerSettings, group: str, console: Console
) -> None:
    """Analyse exactly these run folders, write everything into `out`, and print the summary."""
    if runs := read_runs([folder for folder in folders if folder.exists()]):
        analysis = Analysis(gather(rows_from_runs(runs)))
        publish(analysis, out, logger, group, console)


def publish(
    analysis: Analysis, out: Path, logger: LoggerSettings, group: str, console: Console
) -> None:
    tables, report = analysis.tables(), compose(analysis)
    write_analysis(tables, report, out)
    print_summary(report, out, console)
    if logger.name == "none":
        return
    if not logger.upload_text:
        rows = analysis.runs.rows
        typed = {
            text for row in rows if not row.run for text in (*row.labels.values(), *row.metrics)
        }
        tables = sent_tables(tables, [row.record for row in rows if row.run], typed)
    if warning := log_tables(out, tables, logger, group):
        console.print(Text(str(warning), "yellow"), soft_wrap=True)


def write_analysis(tables: Mapping[str, Any], report: Report, out: Path) -> None:
    try:
        for name, table in tables.items():
            write_csv(table, out / f"{name}.csv")
        write_report(report, out)
    except OSError as error:
        raise RecbenchError(
            f"Cannot write the report into {out}: {error.strerror}. The runs are safe: "
            "give python -m recbench.consistency another folder with --out."
        ) from error
