"""All that recbench knows of the files of its earlier versions."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from recbench.data.splitters import built_in_splits, built_in_splitter
from recbench.errors import RecbenchError
from recbench.metric import built_in_metrics, family
from recbench.runs.describing import metric_record, split_record
from recbench.runs.layout import MODEL, RESULT
from recbench.runs.result import Result, SplitRecord


def upgrade(stored: Mapping[str, Any]) -> Result:
    """Check the contents of a result.json, and work out what its version did not record."""
    result = Result.model_validate(stored)
    if "defaults" not in stored:
        result = _with_origins(result)
    if "validates" not in result.protocol.split.model_fields_set:
        result = result.but(protocol=result.protocol.but(split=_described_split(result)))
    if result.ok and "metric_traits" not in stored:
        known, names = built_in_metrics(), dict.fromkeys(map(family, result.metrics))
        result = result.but(metric_traits={n: metric_record(known[n]) for n in names if n in known})
    if result.fit.seconds == 0 and result.fit.params.get("path"):
        result = result.but(fit=result.fit.but(outside=True))
    if (
        result.ok
        and "revision" not in result.provenance.model_fields_set
        and not result.fit.outside
    ):
        result = result.but(tuned_for_any_split=True)
    return result


def _with_origins(result: Result) -> Result:
    """Which of its values came from the model's file, and which from a tuned file."""
    fit = result.fit
    # An outside model's keys only say where its lists are.
    others = {*result.explicit, *(fit.search.space if fit.search else ()), "path", "columns"}
    fixed = {k: v for k, v in fit.params.items() if k not in others} if fit.tuning else {}
    # Under a search, only its note shows that a run took its other values from a tuned file.
    noted = any(" uses its settings tuned on " in note for note in result.notes)
    is_tuned = noted or fit.tuning in ("tuned", "transferred")
    tuned = {key: value for key, value in fixed.items() if is_tuned and key != "loss"}
    defaults = {key: value for key, value in fixed.items() if key not in tuned}
    return result.but(defaults=defaults, tuned=tuned, origins_inferred=True)


def _described_split(result: Result) -> SplitRecord:
    split = result.protocol.split
    if (kind := built_in_splits().get(name := split.name or "")) is None:
        return split
    values = {key: value for key, value in split if key in kind.model_fields and value is not None}
    with suppress(ValidationError, RecbenchError):  # then it is known by its label alone
        splitter = built_in_splitter(name, **values)
        from_train = splitter.is_given and any("became validation" in n for n in result.notes)
        known = split_record(splitter, split.label).but(description=splitter.described(from_train))
        return known.but(seed=split.seed)
    return split


def check_undigested_model(index: Mapping[str, Any], folder: Path) -> None:
    """A saved model.json once had no digest of its own. Its run folder has the same values."""
    recorded = {}
    with suppress(OSError, ValueError, LookupError, TypeError):
        result = json.loads((folder.absolute().parent / RESULT).read_bytes())
        recorded = {"params": result["fit"]["params"], "seed": result["seed"]}
    for key, value in recorded.items() if folder.absolute().name == MODEL else ():
        if index[key] != value:
            raise ValueError(f"it differs from the run's {RESULT} in {key!r}")
