"""Searches compared with grid search, and how much each hyperparameter matters."""

import pandas as pd

from recbench.axes import axis_of
from recbench.consistency.grid import Grid
from recbench.consistency.load.rows import each_run_once
from recbench.consistency.stats.pairs import average

_MEASURES = ["trials", "fits_saved", "valid", "valid_lost", "test", "test_lost"]
_PARAMETER = "model."


def compare_searches(grid: Grid, lead: str) -> pd.DataFrame:
    """A row per search and model. Losses and savings are shares of grid search's, cell by cell."""
    others = [axis for axis in grid.axes if axis != "search"]
    rows = [
        {
            "cell": (*(row.labels.get(axis) for axis in others), row.model, row.replicate),
            "data": row.labels.get("data", ""),
            "model": row.model,
            "search": row.labels.get("search", ""),
            "trials": row.record.fit.trials,
            "valid": row.record.fit.valid,
            "test": row.metrics[lead],
            "tunable": row.run is None or row.record.fit.search is not None,
        }
        for row in grid.rows
        if lead in row.metrics
        # A tuned file that took a search's place says nothing about that search.
        and not (row.has_tuned_file and row.labels.get("search") != "none")
    ]
    if not rows:
        return pd.DataFrame()
    runs = pd.DataFrame(rows).astype({"trials": float, "valid": float})
    runs = runs[runs.groupby("model")["tunable"].transform("any")]
    runs = runs.assign(trials=runs["trials"].mask(runs["search"] == "none", 1))
    exhaustive = runs[runs["search"].str.partition("[")[0] == "grid"] if len(runs) else runs
    exhaustive = exhaustive.drop_duplicates("cell")[["cell", "trials", "valid", "test"]]
    runs = runs.merge(exhaustive, "left", on="cell", suffixes=("", "_grid"))
    for name, share in (("trials", "fits_saved"), ("valid", "valid_lost"), ("test", "test_lost")):
        reference = runs[f"{name}_grid"]
        runs[share] = 1 - runs[name] / reference.mask(reference == 0)
    runs["test_lost"] *= grid.direction(lead)
    return average(runs, ["search", "model"], _MEASURES)


def parameter_importance(grid: Grid) -> pd.DataFrame:
    """A row per model and hyperparameter, from the trials of grid searches.

    `variance` is the share of the validation score's variance that the parameter explains alone.
    `worst_loss` is the share of the best score lost at its worst value, with the others tuned.
    The other searches try good values more often than bad ones, which would skew both.
    """
    rows, seen = [], set()
    for row in each_run_once(grid.rows):
        fit = (
            *(row.labels.get(axis) for axis in grid.axes if axis_of(axis).changes_fit),
            row.model,
        )
        is_grid = row.ok and row.record.protocol.search.name == "grid"
        if not is_grid or not row.run or (fit, row.replicate) in seen:
            continue
        seen.add((fit, row.replicate))
        if (trials := row.run.trials()) is not None:
            data = row.labels.get("data", "")
            rows += [[data, row.model, *found] for found in _importance(trials)]
    frame = pd.DataFrame(rows, columns=["data", "model", "parameter", "variance", "worst_loss"])
    means = average(frame, ["model", "parameter"], ["variance", "worst_loss"])
    return means.sort_values(["model", "variance"], ascending=[True, False], kind="stable")


def _importance(trials: pd.DataFrame) -> list[tuple[str, float, float]]:
    trials = trials[(trials["status"] == "ok") & trials["valid"].notna()]
    valid = trials["valid"].astype(float)
    if valid.nunique() < 2:
        return []
    found = []
    for column in trials.columns:
        if column.startswith(_PARAMETER) and trials[column].nunique() > 1:
            by_value = valid.groupby(trials[column])
            explained = by_value.transform("mean").var() / valid.var()
            lost = 1 - by_value.max().min() / valid.max()
            found.append((column.removeprefix(_PARAMETER), explained, lost))
    return found
