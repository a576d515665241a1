"""Read runs from wherever they are: folders, CSV tables and W&B."""

from collections.abc import Sequence
from pathlib import Path

from recbench.consistency.from_runs import rows_from_runs
from recbench.consistency.from_table import rows_from_table
from recbench.consistency.names import AXES
from recbench.consistency.row import Row
from recbench.consistency.rows import Runs, gather
from recbench.data.score_tables import read_score_table
from recbench.errors import RecbenchError
from recbench.runs.csv_text import unguard
from recbench.runs.folder import read_runs
from recbench.runs.record import RESULT
from recbench.runs.stored import StoredRun


def is_remote(source: str | Path) -> bool:
    return str(source).startswith("wandb:")


def read_table(path: Path, metrics: Sequence[str] = ()) -> tuple[list[Row], list[str]]:
    """The rows of a table of scores, and notes on how it was read."""
    table, notes = read_score_table(path, {"model", "seed", "status", *AXES, *metrics})
    rows, more = rows_from_table(table.rename(columns=unguard).map(unguard), str(path), metrics)
    return rows, notes + more


def read_sources(sources: Sequence[str | Path], metrics: Sequence[str] = ()) -> Runs:
    """`metrics` names the columns of a table that hold scores but are no metric of recbench's."""
    stored: list[StoredRun] = []
    folders: list[Path] = []
    rows: list[Row] = []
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
            typed, remarks = read_table(path, metrics)
            rows += typed
            notes += remarks
    found = read_runs(folders)
    if not (found or stored or rows):
        raise RecbenchError(
            f"Found no runs in {', '.join(map(str, sources)) or 'an empty list of sources'}. "
            f"A run is a folder with a {RESULT}; to read a table, name its CSV file."
        )
    notes += [
        f"Found no runs in {folder}."
        for folder in folders
        if folder.is_dir() and next(folder.rglob(RESULT), None) is None
    ]
    return gather(rows + rows_from_runs(stored + found), notes)
