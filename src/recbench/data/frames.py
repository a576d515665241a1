"""Splits of a DataFrame, for the Python API."""

import pandas as pd

from recbench.data.build import Needs, build, load
from recbench.data.readers.logs import despite_events, require_rows, table_log, with_row_order
from recbench.data.readers.typed import open_frame
from recbench.data.settings import DataSettings, FilterSettings, SplitSettings
from recbench.data.split import Split
from recbench.errors import RecbenchError


def prepare_frame(
    frame: pd.DataFrame, data: DataSettings, filter: FilterSettings, split: SplitSettings
) -> Split:
    """As `prepare` would for the frame saved to a file. `data.source` and `.path` are not read."""
    if split.name == "given":
        raise RecbenchError(
            "split=given takes the parts from your files, and a DataFrame has none. "
            "Use data=presplit data.path=FOLDER, or another split."
        )
    data = data.model_copy(update={"name": data.name or "the DataFrame"})
    log = require_rows(
        despite_events(lambda d: table_log(open_frame(frame), d), data), "The DataFrame"
    )
    return build(load(with_row_order(log, data), data, Needs.of(split)), data, filter, split)
