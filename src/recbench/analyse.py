"""`python -m recbench.consistency`, and the same analysis at the end of a sweep."""

import argparse
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rich.console import Console
from rich.text import Text

from recbench.config.built_in import BUILT_IN
from recbench.consistency.analysis import TABLES, Analysis
from recbench.consistency.claims import MARGIN
from recbench.consistency.from_runs import rows_from_runs
from recbench.consistency.row import Row
from recbench.consistency.rows import gather
from recbench.consistency.selection import select
from recbench.consistency.sources import is_remote, read_sources, read_table
from recbench.errors import RecbenchError
from recbench.models.settings import EXTERNAL
from recbench.report.document import Report, compose, write_report
from recbench.report.terminal import print_summary
from recbench.report.text import printable
from recbench.runs.csv_text import write_csv
from recbench.runs.folder import read_runs
from recbench.runs.settings import LoggerSettings
from recbench.runs.tracking import log_tables
from recbench.runs.uploaded import sent_tables
from recbench.runs.uploads import upload_notice

BASELINES = frozenset(file.stem for file in BUILT_IN.glob("model/*.yaml")) - {EXTERNAL}
_FOLDER = "consistency"


def report_sweep(
    folders: Sequence[Path], out: Path, logger: LoggerSettings, group: str, console: Console
) -> None:
    """Analyse exactly these run folders, write everything into `out`, and print the summary."""
    if runs := read_runs([folder for folder in folders if folder.exists()]):
        analysis = Analysis(gather(rows_from_runs(runs)), baselines=BASELINES)
        _publish(analysis, out, logger, group, console)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    try:
        out = (options.out or _beside(options.sources)).expanduser()
        logger = _logger(options.wandb)
        runs = select(read_sources(options.sources, options.metric), options.where)
        asked = options.metric, options.claim, options.focus, options.margin
        published = published_rows(options.published, options.metric)
        analysis = Analysis(runs, *asked, baselines=BASELINES, published=published)
        _keep_sources([*options.sources, *filter(None, [options.published])], out)
        if upload_notice(logger):
            print("W&B receives the report's tables, and no per-user results, paths or messages.")
        _publish(analysis, out, logger, out.resolve().parent.name, Console())
    except RecbenchError as error:
        Console(stderr=True).print(Text(f"Error: {printable(str(error))}"), soft_wrap=True)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def published_rows(table: str | Path | None, metrics: Sequence[str]) -> list[Row] | None:
    return None if table is None else read_table(Path(table).expanduser(), metrics)[0]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m recbench.consistency",
        description="Report which conclusions about the models survive a change of protocol.",
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="a folder of runs, a CSV table, or wandb://entity/project[/group]",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help=f"where to write (default: {_FOLDER}/ beside the runs)",
    )
    parser.add_argument(
        "--metric",
        metavar="NAME",
        help="analyse only these metrics, led by the first (default: all, led by ndcg@10)",
        **several,
    )
    parser.add_argument(
        "--where",
        metavar="COLUMN=LABEL",
        help="analyse only the runs with these labels, as in data=ml1m split=ro_rs,to_rs",
        **several,
    )
    parser.add_argument(
        "--claim", metavar='"A>B"', help="say where model A beats model B; quote it", **several
    )
    parser.add_argument("--focus", metavar="MODEL", help="claim that it beats every other model")
    parser.add_argument(
        "--margin",
        type=float,
        metavar="SHARE",
        help="call two models equivalent where their gap is shown to be below this share of the "
        f"rival's score (default: {MARGIN})",
    )
    parser.add_argument(
        "--published",
        metavar="CSV",
        help="show this table's scores beside ours, and keep them out of every test",
    )
    parser.add_argument(
        "--wandb",
        nargs="?",
        const="",
        metavar="[ENTITY/]PROJECT",
        help="also log the tables to W&B",
    )
    return parser


def _publish(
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
        tables = sent_tables(tables, [row.run.result for row in rows if row.run], typed)
    if warning := log_tables(out, tables, logger, group):
        console.print(Text(warning, "yellow"), soft_wrap=True)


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


def _beside(sources: Sequence[str]) -> Path:
    paths = [Path(source).expanduser() for source in sources if not is_remote(source)]
    folders = [path if path.is_dir() else path.parent for path in paths]
    if len(folders) == 1:
        return folders[0] / _FOLDER
    shared = Path(os.path.commonpath([folder.resolve() for folder in folders] or [Path()]))
    return Path(_FOLDER) if shared == shared.parent else shared / _FOLDER


def _keep_sources(sources: Sequence[str], out: Path) -> None:
    for source in sources:
        path = Path(source).expanduser().resolve()
        if path.parent == out.resolve() and path.stem in TABLES and path.suffix == ".csv":
            raise RecbenchError(f"The report would overwrite {source}. Choose another --out.")


def _logger(destination: str | None) -> LoggerSettings:
    if destination is None:
        return LoggerSettings(name="none", project=None)
    entity, _, project = destination.removeprefix("wandb://").rpartition("/")
    try:
        return LoggerSettings(name="wandb", project=project or None, entity=entity or None)
    except ValidationError:
        raise RecbenchError(f"--wandb {destination} is no name of a W&B project.") from None
