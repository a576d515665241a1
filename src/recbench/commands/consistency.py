"""`python -m recbench.consistency`: the report of finished runs, or of a table."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rich.console import Console

from recbench.consistency.analysis import TABLES, Analysis
from recbench.consistency.load.selection import select
from recbench.consistency.load.sources import is_remote, published_rows, read_sources
from recbench.consistency.load.table_metrics import ColumnRoles
from recbench.errors import RecbenchError
from recbench.exit_status import exit_status
from recbench.publishing import FOLDER, publish
from recbench.runs.settings import LoggerSettings
from recbench.runs.uploads import upload_notice
from recbench.settings import MARGIN


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_intermixed_args(arguments)
    return exit_status(lambda: _analyse(options))


def _analyse(options: argparse.Namespace) -> int:
    out = (options.out or _beside(options.sources)).expanduser()
    logger = _logger(options.wandb)
    directions = options.lower_is_better, options.higher_is_better
    roles = ColumnRoles(options.metric, *directions, options.ignore)
    runs = select(read_sources(options.sources, roles), options.where)
    asked = options.metric, options.claim, options.focus, options.margin
    published = published_rows(options.published, runs, roles) if options.published else None
    analysis = Analysis(runs, *asked, published=published)
    _keep_sources([*options.sources, *filter(None, [options.published])], out)
    if upload_notice(logger):
        print("W&B receives the report's tables, and no per-user results, paths or messages.")
    publish(analysis, out, logger, out.resolve().parent.name, Console())
    return 0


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
        help=f"where to write (default: {FOLDER}/ beside the runs)",
    )
    parser.add_argument(
        "--metric",
        metavar="NAME",
        help="analyse only these metrics, led by the first (default: all, led by ndcg@10)",
        **several,
    )
    for direction in ("lower", "higher"):
        parser.add_argument(
            f"--{direction}-is-better",
            metavar="COLUMN",
            help=f"a table's columns that hold scores, of which {direction} ones are better",
            **several,
        )
    parser.add_argument(
        "--ignore", metavar="COLUMN", help="a table's columns to leave out", **several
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


def _beside(sources: Sequence[str]) -> Path:
    paths = [Path(source).expanduser() for source in sources if not is_remote(source)]
    folders = [path if path.is_dir() else path.parent for path in paths]
    if len(folders) == 1:
        return folders[0] / FOLDER
    shared = Path(os.path.commonpath([folder.resolve() for folder in folders] or [Path()]))
    return Path(FOLDER) if shared == shared.parent else shared / FOLDER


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
