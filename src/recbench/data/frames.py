"""Splits of a DataFrame, for the Python API."""

from functools import lru_cache

import pandas as pd

from recbench.data.build import Loaded, Needs, build, load
from recbench.data.settings import DataSettings, FilterSettings
from recbench.data.split import Split
from recbench.data.splitter import Splitter
from recbench.errors import RecbenchError
from recbench.readers.logs import require_rows, table_log, with_row_order
from recbench.readers.typed import open_frame


class FrameRows:
    """Gives what `prepare` would for the frame saved to a file, and reads it once for all."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._loaded = lru_cache(maxsize=1)(self._load)

    def prepare(self, data: DataSettings, filter: FilterSettings, split: Splitter) -> Split:
        """`data.source` and `data.path` are not read."""
        if split.is_given and not data.has_part_column:
            raise RecbenchError(
                "split=given takes the parts from your data. Name the column that holds them "
                "with data.columns.part, or use another split."
            )
        data = data.model_copy(update={"name": data.name or "the DataFrame"})
        return build(self._loaded(data, Needs.of(split)), data, filter, split)

    def _load(self, data: DataSettings, needs: Needs) -> Loaded:
        log = table_log(open_frame(self._frame), data)
        return load(with_row_order(require_rows(log, "The DataFrame"), data), data, needs)
