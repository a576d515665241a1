"""Turn stored runs into rows: label them so that runs from different sweeps meet."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from recbench.axes import PARTS_AXES
from recbench.consistency.load.row import Row
from recbench.consistency.load.variants import name_variants
from recbench.consistency.load.versions import with_metric_versions, with_split_versions
from recbench.errors import RecbenchError
from recbench.runs.stored import StoredRun


def rows_from_runs(runs: Sequence[StoredRun]) -> list[Row]:
    rows = with_metric_versions(with_split_versions([_row(run) for run in runs]))
    joined = _join_given_splits(rows)
    _check_fingerprints(
        [new for old, new in zip(rows, joined, strict=True) if old.labels == new.labels]
    )
    return name_variants(joined)


def _row(run: StoredRun) -> Row:
    result, protocol = run.record, run.record.protocol
    seeds = result.seed, protocol.split.seed, protocol.sampling.seed
    fold = "" if protocol.split.fold is None else str(protocol.split.fold)
    scores = result.metrics.items() if result.ok else ()
    return Row(
        source=run.source,
        labels=protocol.labels,
        model=result.model,
        replicate=(*(str(result.seed if seed is None else seed) for seed in seeds), fold),
        ok=result.ok,
        metrics={
            k: float(value) for k, value in scores if value is not None and math.isfinite(value)
        },
        traits=result.metric_traits,
        run=run,
    )


def _join_given_splits(rows: list[Row]) -> list[Row]:
    """Give a run on an exported split the labels of the runs on the split that it came from."""
    twins: dict[str, dict[tuple[Any, ...], Row]] = defaultdict(dict)
    inputs: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for row in rows:
        if fingerprint := row.record.provenance.split_fingerprint:
            twins[fingerprint][row.given, _split_labels(row), row.replicate] = row
            inputs[_split_labels(row)].add(fingerprint)

    def joined(row: Row) -> Row:
        fingerprint = row.record.provenance.split_fingerprint
        if not fingerprint and len(inputs[_split_labels(row)]) == 1:
            (fingerprint,) = inputs[_split_labels(row)]  # a failed run may have recorded none
        if not fingerprint:
            return row
        # Several seeds can make one temporal split, so the run's own seed is preferred.
        seed, split_seed, sampling_seed, _ = row.replicate
        found = twins[fingerprint]
        twin = found[min(found, key=lambda key: (key[0], key[1], key[2][1] != split_seed, key[2]))]
        labels = row.labels | dict(zip(PARTS_AXES, _split_labels(twin), strict=True))
        if twin.given:
            return replace(row, labels=labels)
        replicate = (seed, twin.replicate[1], sampling_seed, twin.replicate[3])
        return replace(row, labels=labels, replicate=replicate)

    return [joined(row) if row.given else row for row in rows]


def _split_labels(row: Row) -> tuple[str, ...]:
    return tuple(row.labels.get(axis, "") for axis in PARTS_AXES)


def _check_fingerprints(rows: list[Row]) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        if fingerprint := row.record.provenance.data_fingerprint:
            label = row.labels.get("data", "")
            other = first.setdefault(label, row)
            if other.record.provenance.data_fingerprint != fingerprint:
                raise RecbenchError(
                    f"Two different data sets are both labelled {label!r}: see {other.source} "
                    f"and {row.source}. Analyse them apart, or run one again with "
                    "data.name=ANOTHER_NAME."
                )
