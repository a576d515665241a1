"""Published scores beside ours. They are only shown, and never take part in a test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from recbench.consistency.grid import Grid, spread
from recbench.consistency.load.row import Row
from recbench.consistency.names import known_metric
from recbench.consistency.stats.leaderboards import reference_conditions
from recbench.errors import RecbenchError
from recbench.metric import family
from recbench.phrases import listed

_COLUMNS = ["data", "model", "metric", "source", "published", "ours", "spread", "replicates"]


def beside_published(grid: Grid, rows: Sequence[Row], only_named: bool) -> pd.DataFrame:
    """A row per published score. `ours` is NaN, and `condition` -1, where no run matches it.

    With `only_named`, the reader has chosen the metrics, and the table's others are left out.
    """
    models = {_bare(name): at for at, name in enumerate(grid.models)}
    found = []
    for row in map(_with_data, rows):
        model = models.get(_bare(row.model), -1)
        source = ", ".join(
            text for key, text in row.labels.items() if text and key not in grid.axes
        )
        for metric, score in row.metrics.items():
            if only_named and metric not in grid.metrics:
                continue
            if known_metric(metric) and row.traits[family(metric)].accuracy and score > 1:
                raise RecbenchError(
                    f"{metric} is {score:g} in {row.source}, but it cannot exceed 1. If that is a "
                    "percentage, write it with a % sign."
                )
            condition = _condition(grid, row, model, metric)
            ours = grid.scores[condition, model] if condition >= 0 else np.array([np.nan])
            count = int((~np.isnan(ours)).sum())
            mean = float(np.nanmean(ours)) if count else np.nan
            name = grid.models[model] if model >= 0 else row.model
            data = grid.labels_at("data")[condition] if count else row.labels.get("data", "")
            found.append([data, name, metric, source, score, mean, spread(ours), count, condition])
    table = pd.DataFrame(found, columns=[*_COLUMNS, "condition"])
    if not table["replicates"].any():
        raise RecbenchError(
            "No published score matches a run. The table needs a column named model, with names "
            f"from {listed(grid.models, 12)}, a metric such as {grid.metrics[0]}, and labels that "
            "the runs have in any column such as data or split."
        )
    return table


def _with_data(row: Row) -> Row:
    """A column such as `Dataset` names the data. As a source, it would match every data set."""
    is_data = ("dataset", "datasets", "benchmark", "corpus")
    return replace(
        row, labels={"data" if _bare(k) in is_data else k: v for k, v in row.labels.items()}
    )


def _condition(grid: Grid, row: Row, model: int, metric: str) -> int:
    """Of the conditions with the row's labels, the one that is nearest to the defaults."""
    if model < 0 or metric not in grid.metrics:
        return -1
    asked = {axis: _bare(text) for axis, text in row.labels.items() if text and axis in grid.axes}
    matching = [
        condition
        for condition in grid.conditions_of([metric])
        if not np.isnan(grid.means[condition, model])
        and all(_bare(grid.labels_at(axis)[condition]) == text for axis, text in asked.items())
    ]
    nearest = reference_conditions(grid, matching)
    if len(nearest) > 1:
        raise RecbenchError(
            f"The runs cover several data sets, and {row.source} names none. Add a data column."
        )
    return nearest[0] if nearest else -1


def _bare(name: str) -> str:
    """Papers print names their own way.

    >>> _bare("SVD++"), _bare("Last.FM"), _bare("MovieLens-1M"), _bare("ease[reg=0.5]")
    ('svdpp', 'lastfm', 'ml1m', 'ease[reg=0.5]')
    """
    base, bracket, variant = name.lower().partition("[")
    base = base.replace("+", "p").replace("movielens", "ml")
    return "".join(filter(str.isalnum, base)) + bracket + variant
