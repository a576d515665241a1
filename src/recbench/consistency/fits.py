"""A row per fit: what it cost, and with which hyperparameters."""

import json
from typing import Any

import pandas as pd

from recbench.consistency.row import Row
from recbench.consistency.rows import Runs, each_run_once

_COLUMNS = ["model", "valid", "epochs", "seconds"]


def fits_table(runs: Runs) -> pd.DataFrame:
    """The table of fits.csv. Runs that differ only in their sampling judged one fit."""
    fits: dict[str, dict[str, Any]] = {}
    for row in each_run_once(runs.rows):
        if not row.ok or row.recorded("fit", "seconds") in (None, 0):  # an outside model has none
            continue
        fit, (seed, split_seed, _, fold) = row.recorded("fit"), row.replicate
        names = {"model": row.model}
        names |= {axis: row.labels.get(axis, "") for axis in runs.axes if axis != "sampling"}
        names |= {"seed": seed, "split.seed": split_seed, "split.fold": fold}
        fits[json.dumps(names)] = {
            **names,
            **{key: fit.get(key) for key in ("valid", "epochs", "best_epoch", "seconds")},
            "refit_seconds": row.recorded("fit", "refit", "seconds"),
            "trials": row.recorded("fit", "search", "trials"),
            "device": row.recorded("provenance", "device"),
            **{f"model.{key}": value for key, value in (fit.get("params") or {}).items()},
        }
    if not fits:
        return pd.DataFrame(columns=_COLUMNS)
    table = pd.DataFrame(list(fits.values()), dtype=object)  # so that a gap keeps integers whole
    return table.astype(dict.fromkeys(("valid", "seconds", "refit_seconds"), float))


def training_seconds(row: Row) -> float | None:
    """Of the tested model: its fit with the validations, and its refit. Not a search's losers."""
    seconds = row.recorded("fit", "seconds")
    return seconds + (row.recorded("fit", "refit", "seconds") or 0) if seconds else None
