"""Turn stored runs into rows: label them so that runs from different sweeps meet."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from recbench.consistency.names import REPLICATE_KEYS
from recbench.consistency.row import Row
from recbench.consistency.variants import name_variants
from recbench.errors import RecbenchError
from recbench.runs.stored import StoredRun

_SPLIT_AXES = ("data", "filter", "split")


def rows_from_runs(runs: Sequence[StoredRun]) -> list[Row]:
    rows = [_row(run) for run in runs]
    joined = _join_given_splits(rows)
    _check_fingerprints(
        [new for old, new in zip(rows, joined, strict=True) if old.labels == new.labels]
    )
    return name_variants(joined)


def _row(run: StoredRun) -> Row:
    result = run.result
    protocol = result["protocol"]
    keys = [key.split(".") for key in REPLICATE_KEYS[1:]]
    replicate = [result["seed"]] + [
        protocol.get(axis, {}).get(key, result["seed"] if key == "seed" else None)
        for axis, key in keys
    ]
    ok = result["status"] == "ok"
    return Row(
        source=run.source,
        labels={
            axis: str(values.get("label") or values.get("name") or "")
            for axis, values in protocol.items()
        },
        model=result["model"],
        replicate=tuple("" if value is None else str(value) for value in replicate),
        ok=ok,
        metrics={
            name: float(value)
            for name, value in (result["metrics"].items() if ok else ())
            if value is not None and math.isfinite(value)
        },
        run=run,
    )


def _join_given_splits(rows: list[Row]) -> list[Row]:
    """Give a run on an exported split the labels of the runs on the split that it came from."""
    twins: dict[str, dict[tuple[Any, ...], Row]] = defaultdict(dict)
    inputs: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for row in rows:
        if fingerprint := row.recorded("provenance", "split_fingerprint"):
            twins[fingerprint][row.given, _split_labels(row), row.replicate] = row
            inputs[_split_labels(row)].add(fingerprint)

    def joined(row: Row) -> Row:
        fingerprint = row.recorded("provenance", "split_fingerprint")
        if not fingerprint and len(inputs[_split_labels(row)]) == 1:
            (fingerprint,) = inputs[_split_labels(row)]  # a failed run may have recorded none
        if not fingerprint:
            return row
        # Several seeds can make one temporal split, so the run's own seed is preferred.
        seed, split_seed, sampling_seed, _ = row.replicate
        found = twins[fingerprint]
        twin = found[min(found, key=lambda key: (key[0], key[1], key[2][1] != split_seed, key[2]))]
        labels = row.labels | dict(zip(_SPLIT_AXES, _split_labels(twin), strict=True))
        if twin.given:
            return replace(row, labels=labels)
        replicate = (seed, twin.replicate[1], sampling_seed, twin.replicate[3])
        return replace(row, labels=labels, replicate=replicate)

    return [joined(row) if row.given else row for row in rows]


def _split_labels(row: Row) -> tuple[str, ...]:
    return tuple(row.labels.get(axis, "") for axis in _SPLIT_AXES)


def _check_fingerprints(rows: list[Row]) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        if fingerprint := row.recorded("provenance", "data_fingerprint"):
            label = row.labels.get("data", "")
            other = first.setdefault(label, row)
            if other.recorded("provenance", "data_fingerprint") != fingerprint:
                raise RecbenchError(
                    f"Two different data sets are both labelled {label!r}: see {other.source} "
                    f"and {row.source}. Analyse them apart, or run one again with "
                    "data.name=ANOTHER_NAME."
                )
