"""Read runs from wherever they are: folders, CSV tables and W&B."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from recbench.axes import AXES
from recbench.consistency.load.from_runs import rows_from_runs
from recbench.consistency.load.from_table import rows_from_table
from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import Runs, gather
from recbench.consistency.load.table_headers import OTHER_NAMES
from recbench.consistency.load.table_metrics import ColumnRoles
from recbench.data.score_tables import read_score_table
from recbench.errors import RecbenchError
from recbench.runs.csv_text import unguard
from recbench.runs.folder import read_runs
from recbench.runs.layout import RESULT
from recbench.runs.stored import StoredRun


def is_remote(source: str | Path) -> bool:
    return str(source).startswith("wandb:")


def read_table(path: Path, roles: ColumnRoles) -> tuple[pd.DataFrame, list[str]]:
    """The cells of a table of scores, and notes on how it was read."""
    usual = {"model", "seed", "status", *AXES, *roles.names}.union(*OTHER_NAMES.values())
    table, notes = read_score_table(path, usual)
    return table.rename(columns=unguard).map(unguard), notes


def published_rows(table: str | Path, runs: Runs, roles: ColumnRoles) -> list[Row]:
    roles = replace(roles, recorded=runs.traits, ranks=False)
    return rows_from_table(read_table(Path(table).expanduser(), roles)[0], str(table), roles)[0]


def read_sources(sources: Sequence[str | Path], roles: ColumnRoles | None = None) -> Runs:
    roles = roles or ColumnRoles()
    stored: list[StoredRun] = []
    folders: list[Path] = []
    tables: list[tuple[str, pd.DataFrame]] = []
    notes: list[str] = []
    for source in sources:
        if is_remote(source):
            from recbench.runs.remote import read_wandb

            stored += read_wandb(str(source))
        elif not (path := Path(source).expanduser()).exists():
            raise RecbenchError(
                f"{source} does not exist. Give a sweep's folder, a CSV table, or "
                "wandb://entity/project."
            )
        elif path.is_dir() or path.name == RESULT:
            folders.append(path)
        else:
            table, remarks = read_table(path, roles)
            tables.append((str(path), table))
            notes += remarks
    found = read_runs(folders)
    if not (found or stored or tables):
        raise RecbenchError(
            f"Found no runs in {', '.join(map(str, sources)) or 'an empty list of sources'}. "
            f"A run is a folder with a {RESULT}; to read a table, name its CSV file."
        )
    notes += [
        f"Found no runs in {folder}."
        for folder in folders
        if folder.is_dir() and next(folder.rglob(RESULT), None) is None
    ]
    of_runs, typed = rows_from_runs(stored + found), []
    roles.refuse_unused(list(dict.fromkeys(str(name) for _, table in tables for name in table)))
    roles = roles.beside({k: v for row in of_runs for k, v in row.traits.items()})
    for source, table in tables:
        rows, remarks = rows_from_table(table, source, roles)
        typed += rows
        notes += remarks
    return gather(typed + of_runs, notes)
