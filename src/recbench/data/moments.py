"""A moment that the user typed, as a date or a number, in the unit of the data's own times."""

import math
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np

from recbench.data.log import SEVERAL_ZONES, Times
from recbench.data.settings import Moment
from recbench.errors import RecbenchError

_CALENDAR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d([0-5]\d){0,2})?")  # 202401311830


def first_tick_from(moment: Moment, times: Times, key: str) -> int:
    return math.ceil(_ticks(moment, times, key))


def last_tick_until(moment: Moment, times: Times, key: str) -> int:
    """A date with no time of day stands for that whole day."""
    if isinstance(moment, str) and re.fullmatch(r"(?!9999)\d{4}-\d\d-\d\d", moment):
        _ticks(moment, times, key)  # so that a refusal names the day that was typed
        return first_tick_from(str(datetime.fromisoformat(moment) + timedelta(1)), times, key) - 1
    return math.floor(_ticks(moment, times, key))


def time_range(times: Times) -> str:
    """
    >>> time_range(Times(np.array([10**9, 10**9 + 86_400])))
    'from 2001-09-09 01:46:40 to 2001-09-10 01:46:40 UTC (1000000000 to 1000086400)'
    >>> time_range(Times(np.array([15, 30]), scale=10))
    'from 1.5 to 3'
    """
    ends = [int(times.ticks.min()), int(times.ticks.max())]
    numbers = " to ".join(_number(tick, times) for tick in ends)
    if not (rate := _ticks_per_second(times)):
        return f"from {numbers}"
    first, last = (_date(tick, rate) for tick in ends)
    return f"from {first} to {last}" + (f" UTC ({numbers})" if times.zone is None else " UTC")


def first_times(times: Times, count: int) -> list[str]:
    """As dates where they are dates or Unix times, and else as numbers."""
    rate, ticks = _ticks_per_second(times), times.ticks[:count].tolist()
    return [f"{_date(tick, rate)} UTC" if rate else _number(tick, times) for tick in ticks]


def _number(tick: int, times: Times) -> str:
    return str(tick / times.scale if tick % times.scale else tick // times.scale)


def _date(tick: int, rate: int) -> str:
    """NumPy's dates reach further than Python's, as a stray time may."""
    return str(np.datetime64(tick // rate, "s")).replace("T", " ")


def _ticks(moment: Moment, times: Times, key: str) -> Fraction:
    if not isinstance(moment, str):
        return Fraction(str(moment)) * times.scale
    if not (rate := _ticks_per_second(times)):
        raise RecbenchError(
            f"{key}={moment} is a date, but the data's times are not Unix times: they run "
            f"{time_range(times)}. Give a number in their unit."
        )
    date = datetime.fromisoformat(moment)
    if date.tzinfo is None:
        date = _in_zone(date, times.zone or "UTC", f"{key}={moment}")
    since = date - datetime.fromtimestamp(0, UTC)
    return Fraction(since // since.resolution, 10**6) * rate


def _in_zone(date: datetime, zone: str, typed: str) -> datetime:
    import pandas as pd  # slow to import

    if zone != SEVERAL_ZONES:
        stamp = pd.Timestamp(date).tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        if stamp is not pd.NaT:
            return datetime.fromisoformat(stamp.isoformat())
    raise RecbenchError(
        f"{typed} has no time zone, and the data's own zones leave it open. Add one, as in "
        f"{date.isoformat()}+01:00."
    )


def _ticks_per_second(times: Times) -> int | None:
    """Numbers count as Unix times where they lie between 1973 and 2286 in some usual unit."""
    if times.zone is not None:
        return times.scale
    sample = times.ticks[:: max(1, len(times.ticks) // 1000)]
    if all(_CALENDAR.fullmatch(str(tick)) for tick in sample):
        return None
    middle = np.median(sample) / times.scale
    unit = next((unit for unit in (1, 10**3, 10**6, 10**9) if 1e8 <= middle / unit < 1e10), None)
    return unit and unit * times.scale
