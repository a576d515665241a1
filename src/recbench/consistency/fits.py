"""A row per fit: what it cost, and with which hyperparameters."""

import json
from typing import Any

import pandas as pd

from recbench.axes import axis_of
from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import Runs, each_run_once

_COLUMNS = ["model", "valid", "epochs", "seconds"]


def fits_table(runs: Runs) -> pd.DataFrame:
    """The table of fits.csv. Runs that differ only in their sampling judged one fit."""
    fits: dict[str, dict[str, Any]] = {}
    for row in each_run_once(runs.rows):
        if not row.ok or not row.record.fit.seconds:  # an outside model has none
            continue
        fit, (seed, split_seed, _, fold) = row.record.fit, row.replicate
        names = {"model": row.model}
        names |= {axis: row.labels.get(axis, "") for axis in runs.axes if axis_of(axis).changes_fit}
        names |= {"seed": seed, "split.seed": split_seed, "split.fold": fold}
        fits[json.dumps(names)] = {
            **names,
            **{key: getattr(fit, key) for key in ("valid", "epochs", "best_epoch", "seconds")},
            "refit_seconds": fit.refit and fit.refit.seconds,
            "trials": fit.trials,
            "device": row.record.provenance.device,
            **{f"model.{key}": value for key, value in fit.params.items()},
        }
    if not fits:
        return pd.DataFrame(columns=_COLUMNS)
    table = pd.DataFrame(list(fits.values()), dtype=object)  # so that a gap keeps integers whole
    return table.astype(dict.fromkeys(("valid", "seconds", "refit_seconds"), float))


def training_seconds(row: Row) -> float | None:
    """Of the tested model: its fit with the validations, and its refit. Not a search's losers."""
    fit = row.record.fit
    return fit.seconds + (fit.refit.seconds if fit.refit else 0) if fit.seconds else None
