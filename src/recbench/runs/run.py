"""A run in memory: the contents of its folder."""

import html
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from recbench.axes import in_words
from recbench.notes import Note
from recbench.runs.csv_text import csv_text
from recbench.runs.layout import HISTORY, TRIALS, USERS
from recbench.runs.result import Result, plain
from recbench.runs.stored import StoredRun


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A finished run. Its results are `metrics`, `result`, `users`, `history`, `trials`."""

    record: Result
    user_table: pa.Table | None = None  # a failed run has none
    epoch_rows: list[dict[str, Any]] = field(default_factory=list)
    trial_rows: list[dict[str, Any]] = field(default_factory=list)
    notes: Sequence[Note] = ()
    save_model: Callable[[Path], None] | None = None  # writes model/

    @cached_property
    def result(self) -> dict[str, Any]:
        """The contents of result.json."""
        return self.record.plain()

    @property
    def metrics(self) -> dict[str, Any]:
        return dict(self.record.metrics)

    @cached_property
    def users(self) -> pd.DataFrame:
        """A row for each evaluated user."""
        return pd.DataFrame() if self.user_table is None else self.user_table.to_pandas()

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row for each epoch."""
        return pd.DataFrame(self.epoch_rows)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial of a search."""
        return pd.DataFrame(self.trial_rows)

    def file(self, name: str) -> bytes | None:
        """The content of one of its tables, if it has that."""
        if name == USERS and self.user_table is not None:
            pq.write_table(self.user_table, content := io.BytesIO(), compression="zstd")
            return content.getvalue()
        rows = {HISTORY: self.epoch_rows, TRIALS: self.trial_rows}.get(name)
        # As objects, so that a gap does not turn a column's integers into floats.
        return csv_text(pd.DataFrame(plain(rows), dtype=object)).encode() if rows else None

    def stored(self, source: str) -> StoredRun:
        """As the analysis would read it from a folder."""
        return StoredRun(source, self.record, self.file)

    def __repr__(self) -> str:
        record = self.record
        scores = [f"{k}={v:.4f}" for k, v in record.metrics.items() if k.startswith("ndcg@")]
        protocol = in_words(record.protocol.labels, "sampling")
        return f"Run({record.model} on {protocol}: {', '.join(scores)})"

    def _repr_html_(self) -> str:
        """For a notebook: the test metrics, of all users and of each group."""
        scores = pd.DataFrame({"all": self.metrics, **self.record.groups})
        table = scores.to_html(float_format="{:.4f}".format, na_rep="")
        return f"<p><b>{html.escape(repr(self))}</b></p>{table}"
