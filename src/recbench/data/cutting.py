"""Call a split's function, and refuse parts that have come apart from their rows."""

from typing import Any

import numpy as np
import pandas as pd

from recbench.data.cleaning import CleanLog
from recbench.data.split_frames import Parts, frame_of, read_parts
from recbench.data.splitter import Splitter
from recbench.errors import RecbenchError
from recbench.exit_status import describe
from recbench.seeding import globals_restored, seed_globals


def cut(rows: CleanLog, split: Splitter, has_valid_file: bool) -> Parts:
    parts = _parts(rows, split, has_valid_file)
    if not split.built_in and _are_of_a_sorted_copy(parts, rows, split, has_valid_file):
        raise RecbenchError(
            f"split={split.name} gives its parts in one order however the rows are shuffled, so "
            "they would reach the wrong rows. If you sort the rows, keep their index, and return "
            "pd.Series(parts, index=rows.index)."
        )
    return parts


def _parts(rows: CleanLog, split: Splitter, has_valid_file: bool) -> Parts:
    frame = frame_of(rows, has_valid_file, split.built_in)
    try:
        answer = _answer(frame, split)
    except (RecbenchError, MemoryError):
        raise
    except Exception as error:
        columns = ", ".join(map(str, frame.columns))
        raise RecbenchError(
            f"split={split.name} failed on rows with the columns {columns}. {describe(error)}"
        ) from error
    return read_parts(answer, frame, rows, split.name)


def _answer(frame: pd.DataFrame, split: Splitter) -> Any:
    with globals_restored():
        seed_globals(split.seed)
        return split.cut(frame)


def _are_of_a_sorted_copy(
    parts: Parts, rows: CleanLog, split: Splitter, has_valid_file: bool
) -> bool:
    """Whether the function reads the rows, and yet follows neither their order nor the seed."""
    shuffled = rows.select(np.random.default_rng(0).permutation(len(rows)))
    other = split.model_copy(update={"seed": split.seed ^ 1})
    if len(rows) < 20 or (parts == parts[0]).all():  # then chance could give the same parts
        return False
    if (_parts(shuffled, other, has_valid_file) != parts).any():
        return False
    try:
        _answer(pd.DataFrame(index=range(len(rows))), split)
    except Exception:
        return True
    return False
