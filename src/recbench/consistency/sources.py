"""Read runs from wherever they are: folders, CSV tables and W&B."""

from collections.abc import Sequence
from pathlib import Path

from recbench.consistency.from_runs import rows_from_runs
from recbench.consistency.from_table import rows_from_table
from recbench.consistency.rows import Row, Runs, gather
from recbench.errors import RecbenchError
from recbench.runs.csv_text import read_csv
from recbench.runs.folder import read_runs
from recbench.runs.record import RESULT
from recbench.runs.stored import StoredRun


def is_remote(source: str | Path) -> bool:
    return str(source).startswith("wandb:")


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
            typed, doubts = rows_from_table(read_csv(path), str(source), metrics)
            rows += typed
            notes += doubts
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
