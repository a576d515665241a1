"""Turn a table into rows: a results.csv, a DataFrame, or a table typed from a paper."""

import math
import re
from typing import Any

import pandas as pd

from recbench.axes import AXES
from recbench.consistency.load.row import Row
from recbench.consistency.load.table_axes import descriptions, spell_alike
from recbench.consistency.load.table_headers import with_usual_columns
from recbench.consistency.load.table_metrics import ColumnRoles
from recbench.consistency.names import PAIR_COLUMNS, REPLICATE_KEYS
from recbench.errors import RecbenchError
from recbench.metric import family
from recbench.phrases import listed
from recbench.runs.result import MetricRecord

_RESERVED = ("model", "status", *AXES, *REPLICATE_KEYS)
_NAMING = "with --higher-is-better or --lower-is-better"
_SUMMARIES = ("total", "grand total", "sum", "average", "avg", "avg.")
_BLANKS = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "nan", "null", "none"}
# As papers print them: 0.273, .273*, 27.3%, 0,273 or 0.273 ± 0.004.
_SCORE = re.compile(
    r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)[*†‡\s]*(?:(?:±|\+/?-)[\d.,%*†‡\s]+)?"
)


def rows_from_table(
    table: pd.DataFrame, source: str, roles: ColumnRoles
) -> tuple[list[Row], list[str]]:
    """Give the table's rows, and notes on columns that may not be what the user meant."""
    table, notes = with_usual_columns(table, source, roles)
    columns, metrics = _read_columns(table, source, roles)
    axes = [name for name in columns if name not in ("model", "status", *REPLICATE_KEYS, *metrics)]
    replicates = [name for name in REPLICATE_KEYS if name in columns]
    notes += spell_alike(columns, ["model", *axes], ["model", *axes, *replicates], source)
    if described := descriptions(columns, axes, replicates):
        axes = [name for name in axes if name not in described]
        notes.append(
            f"Left out of {source}, since they describe a model and not a protocol: "
            f"{listed([repr(name) for name in described], 10)}. If one holds scores, name it "
            f"{_NAMING}. If one is an axis, put the word 'setting' in its header."
        )
    rows: dict[tuple[Any, ...], Row] = {}
    for index, cells in enumerate(zip(*columns.values(), strict=True)):
        if not any(cells):
            continue
        where = f"row {index + 1} of {source}"
        name, labelled = columns["model"][index], any(columns[axis][index] for axis in axes)
        if name.lower().rstrip(":") in _SUMMARIES and axes and not labelled:
            notes.append(
                f"Left out {where}, since {name!r} is taken for a summary and not a model."
            )
            continue
        row = _row(dict(zip(columns, cells, strict=True)), axes, metrics, where)
        if (other := rows.setdefault(row.cell, row)) is not row:
            raise RecbenchError(
                f"{row.model} has two results under one protocol: {other.source} and {where}. "
                "Add a column that tells them apart, such as seed, or remove one."
            )
    if not rows:
        raise RecbenchError(f"{source} has no rows. It needs one for each model and protocol.")
    if not metrics and any(row.ok for row in rows.values()):
        raise RecbenchError(
            f"{source} has no metric column. Its columns are {', '.join(columns)}. "
            f"Name the one that holds the scores {_NAMING}."
        )
    if any(row.ok for row in rows.values()) and not any(row.metrics for row in rows.values()):
        raise RecbenchError(
            f"{source} has no scores: every cell under {', '.join(metrics)} is blank. Fill them "
            f"in, or name the column that holds the scores {_NAMING}."
        )
    notes += [
        f"Column {axis!r} of {source} was read as an axis. If it holds scores, name it {_NAMING}."
        for axis in axes
        if _looks_like_scores(columns[axis])
    ]
    return list(rows.values()), notes


def _read_columns(
    table: pd.DataFrame, source: str, roles: ColumnRoles
) -> tuple[dict[str, list[str]], dict[str, MetricRecord]]:
    """Give each column as text under its own spelling, and say which are metrics."""
    columns: dict[str, list[str]] = {}
    metrics = {}
    for header, values in table.items():
        name = str(header).strip()
        if not name or roles.ignores(name):  # a saved index or a trailing separator has none
            continue
        if name.lower() in _RESERVED:
            name = name.lower()
        elif metric := roles.metric(name, source):
            name = metric[0]
            metrics[name] = metric[1]
        elif name in PAIR_COLUMNS:
            name += ".axis"
        if name in columns:
            raise RecbenchError(f"{source} has two columns for {name!r}. Remove or rename one.")
        cells = zip(values.tolist(), values.isna().tolist(), strict=True)
        columns[name] = ["" if missing else str(cell).strip() for cell, missing in cells]
        if name in metrics and "%" in str(header):
            columns[name] = [re.sub(r"^([\d.,]+) ?%?", r"\1%", cell) for cell in columns[name]]
    if "model" not in columns:
        raise RecbenchError(
            f"{source} has no column named model. Its columns are {', '.join(columns)}. "
            "A table needs a row per model and protocol, with the model's name under 'model'."
        )
    return columns, metrics


def _row(
    cells: dict[str, str], axes: list[str], metrics: dict[str, MetricRecord], where: str
) -> Row:
    if not cells["model"]:
        raise RecbenchError(f"The model is empty in {where}. Give every row its model's name.")
    status = cells.get("status", "").lower() or "ok"
    if status not in ("ok", "failed"):
        raise RecbenchError(f"The status is {status!r} in {where}. It must be ok or failed.")
    seed = cells.get("seed", "")
    replicate = [cells.get(key, seed if key.endswith("seed") else "") for key in REPLICATE_KEYS]
    scores = {name: _score(cells[name], name, where) for name in metrics if status == "ok"}
    return Row(
        source=where,
        labels={axis: cells[axis] for axis in axes},
        model=cells["model"],
        replicate=tuple(value.removesuffix(".0") for value in replicate),
        ok=status == "ok",
        metrics={name: score for name, score in scores.items() if score is not None},
        traits={family(name): traits for name, traits in metrics.items()},
    )


def _score(cell: str, metric: str, where: str) -> float | None:
    if cell.lower() in _BLANKS:
        return None
    match = _SCORE.fullmatch(cell)
    if match is None or not math.isfinite(score := float(match[1].replace(",", "."))):
        raise RecbenchError(
            f"{metric} is {cell!r} in {where}. Give a number, or leave the cell empty."
        )
    return score / 100 if match[2] else score


def _looks_like_scores(cells: list[str]) -> bool:
    numbers = all("." in cell and _SCORE.fullmatch(cell) for cell in cells if cell)
    return numbers and len(set(cells)) > max(2, len(cells) / 2)
