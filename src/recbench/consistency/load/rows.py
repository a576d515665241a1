"""The rows of results.csv, and the rule that keeps one run per cell."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from recbench.axes import AXES
from recbench.consistency.load.meeting import with_meetings
from recbench.consistency.load.merging import merge
from recbench.consistency.load.row import Row
from recbench.consistency.names import REPLICATE_KEYS, ordered_labels, ordered_metrics
from recbench.phrases import counted, listed
from recbench.runs.result import MetricRecord

TRAITS = "metric_traits"  # the attribute under which a table of runs keeps them
_MANY_SEEN = 50  # rows of lists, which is too many for another split to have none by chance


@dataclass(frozen=True)
class Runs:
    """One row per cell, in an order that depends on neither the source nor its order."""

    rows: list[Row]
    axes: list[str]
    metrics: list[str]
    traits: dict[str, MetricRecord]  # by the metrics' names without a cutoff
    notes: list[str] = field(default_factory=list)  # what reading them changed or left out

    def frame(self) -> pd.DataFrame:
        """The table of results.csv."""
        columns: dict[str, Any] = {
            axis: [row.labels.get(axis, "") for row in self.rows] for axis in self.axes
        }
        columns["model"] = [row.model for row in self.rows]
        seeds = [row.replicate[0] for row in self.rows]
        for position, key in enumerate(REPLICATE_KEYS):
            values = [row.replicate[position] for row in self.rows]
            implied = seeds if key.endswith(".seed") else [""] * len(seeds)
            if key == "seed" or values != implied:
                columns[key] = _integers(values)
        columns["status"] = ["ok" if row.ok else "failed" for row in self.rows]
        for metric in self.metrics:
            columns[metric] = [row.metrics.get(metric, math.nan) for row in self.rows]
        frame = pd.DataFrame(columns)
        frame.attrs[TRAITS] = {name: one.plain() for name, one in self.traits.items()}
        return frame


def gather(rows: Iterable[Row], notes: Iterable[str] = ()) -> Runs:
    """Keep, of the rows for one cell, the newest that succeeded, with all its fit's metrics."""
    rows, notes = list(rows), list(notes)
    if misplaced := _lists_of_another_split(rows):
        notes.append(
            f"Left out {counted(len(misplaced), 'run')} whose lists were made for another split. "
            "The same file has no seen item under that split, and many under these: "
            f"{listed(sorted(misplaced), most=20)}. Make one file of lists for each split."
        )
        rows = [row for row in rows if row.source not in misplaced]
    cells: dict[tuple[Any, ...], Row] = {}
    is_used: dict[tuple[str, int], bool] = {}  # a run may have a row in several cells
    for row in sorted(with_meetings(_with_refit(rows)), key=_precedence)[::-1]:
        cell = row.cell
        used = (newer := cells.setdefault(cell, row)) is row
        if not used and row.ok and row.run and newer.run and (run := merge(newer.run, row.run)):
            scores, traits = row.metrics | newer.metrics, run.record.metric_traits
            cells[cell], used = replace(newer, metrics=scores, traits=traits, run=run), True
        key = row.source, id(row.run or row)
        is_used[key] = used or is_used.get(key, False)
    if dropped := [source for (source, _), used in is_used.items() if not used]:
        notes.append(
            f"Left out {counted(len(dropped), 'run')} whose cell has a newer or a successful "
            f"one: {listed(dropped[::-1], most=20)}."
        )
    kept = list(cells.values())
    notes += _about_sources(each_run_once(kept))
    named = {axis for row in kept for axis in row.labels}
    axes = [axis for axis in AXES if axis in named] + sorted(named - set(AXES))
    metrics = ordered_metrics(metric for row in kept for metric in row.metrics)
    traits = {
        name: one for row in sorted(kept, key=_precedence) for name, one in row.traits.items()
    }
    return Runs(_in_order(kept, axes), axes, metrics, traits, notes)


def each_run_once(rows: Iterable[Row]) -> list[Row]:
    """Without the further rows that a run has where it meets several labels."""
    first: dict[Any, Row] = {}
    for row in sorted(rows, key=_is_guest):
        first.setdefault((row.source, row.model, row.replicate) if row.run else id(row), row)
    return list(first.values())


def _lists_of_another_split(rows: list[Row]) -> set[str]:
    """The sources of such runs. One run alone cannot always tell, but two of one file can."""
    by_file = defaultdict(list)
    for row in rows:
        if row.outside and (size := row.record.counts.get("list_rows")):
            data = row.labels.get("data"), row.labels.get("filter")
            file = row.record.provenance.lists or row.record.fit.params.get("path")
            by_file[row.model, file, size, data].append(row)
    return {
        row.source
        for runs in by_file.values()
        if any(row.record.counts.get("list_rows_seen") == 0 for row in runs)
        for row in runs
        if (row.record.counts.get("list_rows_seen") or 0) >= _MANY_SEEN
    }


def _is_guest(row: Row) -> bool:
    return row.is_guest("stopping") or row.is_guest("refit")


def _precedence(row: Row) -> tuple[bool, bool, str]:
    return row.ok, not _is_guest(row), row.record.finished


def _with_refit(rows: list[Row]) -> list[Row]:
    """Only a refitted run records that axis. Beside one, the others say that they were not."""
    if not any(row.labels.get("refit") for row in rows):
        return rows
    labels = (row.labels.get("refit", "").lower() or "false" for row in rows)
    return [replace(r, labels=r.labels | {"refit": t}) for r, t in zip(rows, labels, strict=True)]


def _about_sources(rows: list[Row]) -> Iterator[str]:
    """Say where a model's code changed between its runs, and where that cannot be checked."""
    by_model: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.ok and row.run:
            by_model[row.record.model].append(row)
    for model, runs in sorted(by_model.items()):
        digests = [run.version for run in runs]
        versions, unknown = len(set(digests) - {None}), digests.count(None)
        if versions > 1:
            yield (
                f"{model} was run with {versions} versions of its code. Each counts as a model of "
                f"its own, named {model}[source=...]. To have one model, run all its jobs again."
            )
        if unknown and len(runs) > 1 and any(run.record.provenance.tracks_code for run in runs):
            yield (
                f"The code of {model} is not on record for {unknown:,} of its {len(runs):,} runs, "
                "so a change to it would go unseen. Those runs are from an earlier recbench, or "
                "their class was in no file."
            )


def _in_order(rows: list[Row], axes: list[str]) -> list[Row]:
    keys = [(*(r.labels.get(axis, "") for axis in axes), r.model, *r.replicate) for r in rows]
    texts = ordered_labels(text for key in keys for text in key)
    place = {text: position for position, text in enumerate(texts)}
    order = sorted(range(len(rows)), key=lambda index: [place[text] for text in keys[index]])
    return [rows[index] for index in order]


def _integers(values: list[str]) -> Any:
    if all(not value or (value.isdecimal() and int(value) < 2**63) for value in values):
        return pd.array([int(value) if value else None for value in values], dtype="Int64")
    return values
