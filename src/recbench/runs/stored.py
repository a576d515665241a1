"""A finished run as the analysis sees it, whether it lies in a folder or on W&B."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from recbench.errors import RecbenchError
from recbench.runs.csv_text import parse_csv
from recbench.runs.layout import TRIALS, USERS
from recbench.runs.result import FORMAT, Result, plain
from recbench.runs.upgrade import upgrade


@dataclass(frozen=True)
class StoredRun:
    source: str  # where the run came from, for messages
    record: Result
    # Gives the content of one of the run's files, or None where the run has no such file.
    fetch: Callable[[str], bytes | None] = field(repr=False, compare=False)

    def users(self, columns: Sequence[str] | None = None) -> pa.Table | None:
        """Read per-user results. Of `columns`, those that the run lacks are left out."""
        content = self.fetch(USERS)
        if content is None:
            return None
        try:
            file = pq.ParquetFile(pa.BufferReader(content))
            return file.read(None if columns is None else list(columns), use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise RecbenchError(
                f"{USERS} of {self.source} is damaged ({error}). Run that job again."
            ) from error

    def trials(self) -> pd.DataFrame | None:
        """Read the trials of a search, with numbers and booleans typed."""
        content = self.fetch(TRIALS)
        if content is None:
            return None
        text = parse_csv(content, f"{TRIALS} of {self.source}")
        return pd.DataFrame({name: _typed(text[name].tolist()) for name in text})


def parse_result(content: str | bytes, source: str) -> Result:
    """Parse a result.json, refusing one that this version would misread."""
    try:
        result = json.loads(content)
        plain(result)  # which every use of it must be able to walk
    except (ValueError, RecursionError) as error:
        raise _damaged(source, f"it is not JSON: {error}") from error
    if not isinstance(result, dict) or type(result.get("format")) is not int:
        raise _damaged(source, "it has no format number")
    if result["format"] > FORMAT:
        raise RecbenchError(
            f"{source} has format {result['format']}, and this version of recbench reads "
            f"formats up to {FORMAT}. Upgrade recbench."
        )
    if result.get("status") not in ("ok", "failed"):
        raise _damaged(source, f"its status is {result.get('status')!r}")
    if result["status"] == "ok" and "metrics" not in result:
        raise _damaged(source, "its 'metrics' is missing")
    try:
        return upgrade(result)
    except ValidationError as error:
        key = _key_of(error.errors()[0]["loc"], result)
        raise _damaged(source, f"its {key!r} is missing or of the wrong type") from None


def _key_of(location: Sequence[int | str], value: Any) -> str:
    keys = []
    for key in location:  # it may go on with the name of a type
        if not isinstance(value, dict):
            break
        keys.append(str(key))
        value = value.get(key)
    return ".".join(keys)


def _damaged(source: str, cause: str) -> RecbenchError:
    return RecbenchError(
        f"{source} is not a readable recbench result: {cause}. Run that job again, or remove it."
    )


def _typed(cells: list[str]) -> list[Any]:
    parsers: list[Callable[[str], Any]] = [{"True": True, "False": False}.__getitem__, int, float]
    for parse in parsers:
        try:
            return [parse(cell) if cell else None for cell in cells]
        except (KeyError, ValueError):
            continue
    return [cell or None for cell in cells]
