"""The splits that cut one timeline for all users.

Rows at the time of a cut by ratio go to the earlier part, and at a date to the later one.
"""

from fractions import Fraction

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recbench.data.cuts import exact
from recbench.data.log import Times
from recbench.data.moments import first_tick_from, time_range
from recbench.data.settings import Moment
from recbench.data.split import LEFT_OUT, TEST, TRAIN, VALID
from recbench.data.split_frames import Parts, named, times_of
from recbench.errors import RecbenchError


def at_dates(
    frame: pd.DataFrame,
    valid: float,
    test: float,
    valid_from: Moment | None,
    test_from: Moment | None,
) -> pd.Categorical:
    """A date takes the place of its part's ratio."""
    times = times_of(frame)
    assert times is not None
    ticks = times.ticks
    if test_from is None:
        from_test, before_valid = _after(ticks, 1 - exact(test)), 1 - exact(test) - exact(valid)
    else:
        from_test = ticks >= first_tick_from(test_from, times, "split.test_from")
        # A share of the rows before the date, so that those after it move no cut.
        before_valid = Fraction(int((~from_test).sum()), len(ticks)) * (1 - exact(valid))
    if valid_from is None:
        from_valid = _after(ticks, before_valid)
    else:
        from_valid = ticks >= first_tick_from(valid_from, times, "split.valid_from")
    parts = _parts(from_valid, from_test)
    dates = {"valid_from": valid_from, "test_from": test_from}
    # With no date, a closed-form model may go without validation.
    if typed := " ".join(f"split.{k}={date}" for k, date in dates.items() if date is not None):
        fix = "Move the cuts within that range, with validation before the test"
        _refuse_empty_parts(parts, times, valid, typed, fix)
    return named(parts)


def in_window(
    frame: pd.DataFrame, valid: float, test: float, windows: int, window: int
) -> pd.Categorical:
    """The rows after the window's end are left out."""
    times = times_of(frame)
    assert times is not None
    end = 1 - (windows - 1 - window) * exact(test)
    start = end - exact(test)
    parts = _parts(_after(times.ticks, start - exact(valid)), _after(times.ticks, start))
    parts[_after(times.ticks, end)] = LEFT_OUT
    fix = "Change the ratios or split.windows"
    _refuse_empty_parts(parts, times, valid, f"split.window={window}", fix)
    return named(parts)


def _after(ticks: NDArray[np.int64], share: Fraction) -> NDArray[np.bool_]:
    last = max(1, int(len(ticks) * share)) - 1
    return ticks > np.partition(ticks, last)[last]


def _parts(from_valid: NDArray[np.bool_], from_test: NDArray[np.bool_]) -> Parts:
    parts = np.full(len(from_test), TRAIN, np.int8)
    parts[from_valid] = VALID
    parts[from_test] = TEST
    return parts


def _refuse_empty_parts(parts: Parts, times: Times, valid: float, typed: str, fix: str) -> None:
    needed = {"test": TEST, "train": TRAIN} | ({"validation": VALID} if valid else {})
    for name, part in needed.items():
        if not (parts == part).any():
            raise RecbenchError(
                f"{typed} leaves the {name} part empty. The data runs {time_range(times)}. {fix}."
            )
