"""The splits that cut one timeline for all users: `gt_rs` and `windows`."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from recbench.data.cuts import exact
from recbench.data.interactions import Interactions
from recbench.data.log import Times
from recbench.data.moments import first_tick_from, time_range
from recbench.data.settings import SplitSettings
from recbench.data.split import TEST, TRAIN, VALID
from recbench.errors import RecbenchError


def cut_timeline(rows: Interactions, split: SplitSettings) -> tuple[Interactions, NDArray[np.int8]]:
    """The rows up to the window's end, and their parts.

    Rows at the time of a cut by ratio go to the earlier part, and at a date to the later one.
    """
    assert rows.times is not None
    ticks, test, valid = rows.times.ticks, exact(split.test_ratio), exact(split.valid_ratio)

    def after(share: Fraction) -> NDArray[np.bool_]:
        last = max(1, int(len(ticks) * share)) - 1
        return ticks > np.partition(ticks, last)[last]

    end = 1 - ((split.windows or 1) - 1 - (split.window or 0)) * test
    if split.test_from is None:
        from_test, before_valid = after(end - test), end - test - valid
    else:
        from_test = ticks >= first_tick_from(split.test_from, rows.times, "split.test_from")
        # A share of the rows before the date, so that those after it move no cut.
        before_valid = Fraction(int((~from_test).sum()), len(ticks)) * (1 - valid)
    if split.valid_from is None:
        from_valid = after(before_valid) | from_test
    else:
        from_valid = ticks >= first_tick_from(split.valid_from, rows.times, "split.valid_from")
    parts = np.full(len(ticks), TRAIN, np.int8)
    parts[from_valid] = VALID
    parts[from_test] = TEST
    if end < 1:
        kept = ~after(end)
        _refuse_empty_parts(parts[kept], rows.times, split)
        return rows.select(kept), parts[kept]
    _refuse_empty_parts(parts, rows.times, split)
    return rows, parts


def _refuse_empty_parts(parts: NDArray[np.int8], times: Times, split: SplitSettings) -> None:
    """Under plain `gt_rs`, a closed-form model may go without validation."""
    keys = ("valid_from", "test_from", "window")
    typed = " ".join(f"split.{k}={v}" for k in keys if (v := getattr(split, k)) is not None)
    needed = {"test": TEST, "train": TRAIN} | ({"validation": VALID} if split.valid_ratio else {})
    for name, part in needed.items():
        if typed and not (parts == part).any():
            fix = "Move the cuts within that range, with validation before the test"
            fix = "Change the ratios or split.windows" if split.windows else fix
            raise RecbenchError(
                f"{typed} leaves the {name} part empty. The data runs {time_range(times)}. {fix}."
            )
