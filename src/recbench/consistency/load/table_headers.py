"""Give a table from a paper the columns that recbench's own tables have."""

import re
from pathlib import PurePath

import pandas as pd

from recbench.consistency.load.table_metrics import ColumnRoles
from recbench.consistency.names import known_metric
from recbench.errors import RecbenchError
from recbench.phrases import listed
from recbench.readers.names import ALGORITHM_NAMES, plain_name

OTHER_NAMES = {"model": ALGORITHM_NAMES, "data": {"dataset", "datasets", "datasetname"}}
_SCORES = {"value", "score", "result"}
_METRICS = {"metric", "measure", "metricname"}


def with_usual_columns(
    table: pd.DataFrame, source: str, roles: ColumnRoles
) -> tuple[pd.DataFrame, list[str]]:
    """The table with a column `model` and one for each metric, and notes on what was inferred."""
    for own, others in OTHER_NAMES.items():
        if not any(str(name).strip().lower() == own for name in table):
            found = _named(table, others, roles)
            if len(found) > 1:
                raise RecbenchError(
                    f"{listed([repr(name) for name in found])} of {source} may each be the {own} "
                    f"column. Rename the right one to {own}, or leave the others out with --ignore."
                )
            table = table.rename(columns=dict.fromkeys(found, own))
    scores, metrics = (_named(table, names, roles) for names in (_SCORES, _METRICS))
    if len(scores) != 1:
        return table, []
    if len(metrics) == 1:
        return _a_column_for_each_metric(table, metrics[0], scores[0], source), []
    if any(
        roles.metric(str(name).strip(), source) for name in table if not roles.ignores(str(name))
    ):
        return table, []
    if metric := _metric_in(PurePath(source).name):
        note = f"Column {scores[0]!r} of {source} was read as {metric}, after the file's name."
        return table.rename(columns={scores[0]: metric}), [note]
    return table, []


def _named(table: pd.DataFrame, names: set[str], roles: ColumnRoles) -> list[str]:
    headers = (name for name in table if isinstance(name, str) and not roles.ignores(name))
    return [name for name in headers if plain_name(name) in names]


def _metric_in(file: str) -> str | None:
    """The one metric with a cutoff that a file's name has.

    >>> _metric_in("metrics_ndcg_10.csv"), _metric_in("hr@5_and_ndcg@5.csv"), _metric_in("a_1.csv")
    ('ndcg@10', None, None)
    """
    words = re.findall(r"(?i)[a-z]+(?:@|[_-]?(?:at[_-]?)?)\d+", file)
    found = set(filter(None, map(known_metric, words)))
    return found.pop() if len(found) == 1 else None


def _a_column_for_each_metric(
    table: pd.DataFrame, metric: str, score: str, source: str
) -> pd.DataFrame:
    """From a table with a row for each score, and the metric's name in a column."""
    keys = table.drop(columns=[metric, score])
    keys = keys.loc[:, [bool(str(name).strip()) for name in keys]]  # a saved index has no name
    rows: dict[tuple[object, ...], dict[str, object]] = {}
    cells = zip(keys.fillna("").itertuples(index=False), table[metric], table[score], strict=True)
    for number, (key, name, value) in enumerate(cells, 1):
        name = known_metric(str(name)) or str(name).strip()
        if name in (own := rows.setdefault(tuple(key), {})):
            raise RecbenchError(
                f"Row {number} of {source} repeats the {name} of an earlier row. Add a column that "
                "tells them apart, such as seed, or remove one."
            )
        own[name] = value
    return pd.concat(
        [pd.DataFrame(list(rows), columns=keys.columns), pd.DataFrame(rows.values())], axis=1
    )
