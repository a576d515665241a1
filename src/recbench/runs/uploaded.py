"""What W&B receives of a run and of a report's tables. It is built from what is allowed."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from recbench.runs.codes import code, label_parts, sent_name, sent_setting, sent_variant
from recbench.runs.result import Result
from recbench.runs.settings import LoggerSettings

# The text columns of the report's tables in which only recbench's own words stand.
_OWN_WORDS = {"axis", "basis", "device", "group", "metric", "status", "verdict", "holm_verdict"}
_REPLICATES = {"seed", "split.seed", "sampling.seed", "split.fold"}


def what_is_sent(logger: LoggerSettings) -> str:
    sent = "settings, curves and scores"
    if logger.upload_text:
        sent += ", with paths and messages that may quote your data"
    if logger.upload_users:
        return f"W&B receives {sent}, and each user's id, items and results."
    withheld = "per-user results" if logger.upload_text else "per-user results, paths or messages"
    return f"W&B receives {sent}, and no {withheld}."


def sent_result(result: Result, logger: LoggerSettings) -> dict[str, Any]:
    """Of a finished run, or of one that has only begun."""
    if result.ok and not logger.upload_users:
        result = result.but(users_withheld=True)
    return result.plain() if logger.upload_text else _without_text(result)


def _without_text(result: Result) -> dict[str, Any]:
    sent, own = result.for_sending(), result.protocol.plain()
    for axis, values in sent["protocol"].items():
        if "label" in values:
            values["label"] = _label(own[axis], values)
    if "params" in sent["protocol"].get("split", {}):  # a user's split, in their own words
        sent["protocol"]["split"].pop("description", None)
    sent.get("fit", {}).pop("features", None)
    sent.get("error", {}).pop("message", None)
    return sent | {"notes": []} if "notes" in sent else sent


def _label(values: Mapping[str, Any], sent: Mapping[str, Any]) -> str:
    """An axis' label, which shows the same keys, but only their sent values."""
    name, parts = label_parts(values["label"])
    shown, sent = [], {**sent, **sent.get("params", {})}
    for key, text in parts:
        own = "metric" if key == "monitor" else key
        if own in sent:
            shown.append(f"{key}={_typed(sent[own])}")
        else:
            shown.append(
                f"{key}={sent_setting(values[key])}" if key in values else code([key, text])
            )
    # Data with no data.name is called after its file.
    is_named = name == (sent.get("name") or sent.get("source"))
    return (name if is_named else code(name)) + (f"[{','.join(shown)}]" if shown else "")


def _typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_typed, value))}]"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def sent_trials(trials: Iterable[Mapping[str, Any]], logger: LoggerSettings) -> pd.DataFrame:
    if not logger.upload_text:
        trials = [{key: sent_setting(value) for key, value in row.items()} for row in trials]
    return pd.DataFrame(trials, dtype=object)


def sent_tables(
    tables: Mapping[str, pd.DataFrame],
    results: Iterable[Result],
    typed: Iterable[str] = (),
) -> dict[str, pd.DataFrame]:
    """A report's tables, with the names that its runs have on W&B.

    `results` are those of its runs. `typed` are the labels that came from a table of scores.
    """
    labels = {label: sent_name(label) for label in ("", "false", *typed)}
    keys: set[str] = set()
    for result in results:
        for axis, values in _without_text(result)["protocol"].items():
            if "label" in values:
                labels[result.protocol.labels[axis]] = values["label"]
        keys.update(result.explicit, result.defaults, result.tuned)
        labels |= {metric: metric for metric in result.metrics}

    def sent(column: str, cell: Any) -> Any:
        if not isinstance(cell, str | list | dict) or column in _OWN_WORDS:
            return cell
        if not isinstance(cell, str) or column.startswith("model."):
            return sent_setting(cell)
        if column in ("model", "rival"):
            return sent_variant(cell, keys)
        if column == "swapped":
            pairs = (pair.split(" / ") for pair in cell.split("; "))
            return "; ".join(" / ".join(models.get(m) or code(m) for m in p) for p in pairs if cell)
        if column in _REPLICATES and cell.isdecimal():
            return cell
        return labels[cell] if cell in labels else code(cell)

    names = {name for table in tables.values() for name in table.get("model", ())}
    models = {name: sent_variant(name, keys) for name in names}
    found = {}
    for name, table in tables.items():
        found[name] = table.copy()
        for column in table.select_dtypes(exclude=["number", "bool"]):
            cells = [sent(column, cell) for cell in table[column].tolist()]
            found[name][column] = pd.Series(cells, table.index, dtype=object)
    return found
