"""From a column's cells to exact times: numbers in any unit, or dates."""

import re
import warnings
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.log import SEVERAL_ZONES, Ids, Times
from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.readers.names import MISSING, is_number
from recbench.readers.table import UnsettledError
from recbench.readers.values import NUMBER, Column, matches, plain_numbers

_ORDERS = ("day_first", "month_first")
_YEAR_LAST = r"^(?P<a>\d\d?)[-/. ] ?(?P<b>\d\d?)[-/.,] ?(?P<year>\d{4}|\d\d)(?P<rest>[T ,].*|)$"
_HAS_DAY = r"\d{4}[-/.]\d\d?[-/.]\d|^\d{8}T|\d\d?[- ]\pL{3,}[- ]\d\d|\pL{3,}\.? +\d\d?\D.*\d{4}"
_ZONE = r"\d:\d\d.*(Z|UTC|GMT|[-+]\d\d?(:?\d\d)?)( \d{4})?$"
_ZONE_NAME = r":\d\d[.\d]* ?([AaPp][Mm] )?[A-Z]{2,4}T\b"  # pandas 2 would read these as UTC
_OFFSET = r"(?:^|:\d\d ?|\.\d+ ?|\d{5})([-+]\d\d):?(\d\d)?(?: \d{4})?$"
_OTHERWISE = "set data.columns.timestamp=none"


def read_times(column: Column, reading: Reading) -> Times:
    values = column.values
    if pa.types.is_timestamp(values.type) or pa.types.is_date(values.type):
        column.refuse(values.is_null().to_numpy(), fix=_OTHERWISE)
        with suppress(pa.ArrowInvalid):
            zone = getattr(values.type, "tz", None)
            return _from_nanoseconds(values.cast(pa.timestamp("ns", zone)).cast(pa.int64()), zone)
    text = column.text()
    if reading.date_format not in (None, *_ORDERS):
        return _dates(column, text, reading.date_format)
    with suppress(pa.ArrowInvalid):
        return Times(text.cast(pa.int64()).to_numpy())
    text = pc.utf8_trim_whitespace(text)
    column.refuse(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)).to_numpy(), fix=_OTHERWISE)
    first = text[:100].to_pylist()
    if 2 * sum(is_number("".join(cell.split())) for cell in first) > len(first):
        typed = pa.types.is_floating(values.type) or pa.types.is_decimal(values.type)
        return _numbers(column, plain_numbers(column, text, "point" if typed else reading.decimal))
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            nanoseconds = text.cast(pa.timestamp("ns", zone)).cast(pa.int64())
            return _from_nanoseconds(nanoseconds, zone and _zone_of(text))
    return _dates(column, text, reading.date_format)


def _from_nanoseconds(nanoseconds: pa.ChunkedArray | NDArray[np.int64], zone: str | None) -> Times:
    """In the coarsest unit that loses nothing, so that most dates become Unix seconds."""
    ticks, scale = np.asarray(nanoseconds), 10**9
    while scale > 1 and not (ticks % 1000).any():
        ticks, scale = ticks // 1000, scale // 1000
    return Times(ticks, scale, zone or "UTC")


def _zone_of(dates: pa.Array | pa.ChunkedArray) -> str:
    """The offset that these dates end in. With none, they are in UTC."""
    ends = pc.unique(pc.utf8_slice_codeunits(dates, -11)).to_pylist()
    found = [re.search(_OFFSET, end) for end in ends]
    offsets = {f"{match[1]}:{match[2] or '00'}" if match else "+00:00" for match in found}
    return offsets.pop() if len(offsets) == 1 else SEVERAL_ZONES


def _numbers(column: Column, text: pa.ChunkedArray) -> Times:
    """Decimals as scaled integers, digit for digit: a float would merge close times."""
    column.refuse(~matches(text, NUMBER), "not a number like the others", _OTHERWISE)
    if matches(text, "[eE]").any():
        text = pa.chunked_array([[f"{Decimal(cell):f}" for cell in text.to_pylist()]])
    pieces = pc.extract_regex(text, r"^\+?(?P<sign>-?)0*(?P<whole>\d*)\.?(?P<fraction>\d*?)0*$")
    sign, whole, fraction = pieces.flatten()
    lengths = pc.binary_length(whole).to_numpy()
    too_large = (lengths > 19) | ((lengths == 19) & pc.greater(whole, str(2**63 - 1)).to_numpy())
    column.refuse(too_large, "which is too large for a time", _OTHERWISE)
    digits = max(0, min(pc.max(pc.binary_length(fraction)).as_py(), 18 - int(lengths.max())))
    fraction = pc.utf8_slice_codeunits(pc.utf8_rpad(fraction, digits, "0"), 0, digits)
    ticks = pc.binary_join_element_wise(sign, "0", whole, fraction, "").cast(pa.int64())
    return Times(ticks.to_numpy(), 10**digits)


def _dates(column: Column, text: pa.ChunkedArray, date_format: str | None) -> Times:
    cells = Ids.of(pc.utf8_trim_whitespace(text))
    if date_format in (None, *_ORDERS):
        dates = _year_first(column, cells, date_format)
        dates = _plain_zones(pc.replace_substring_regex(dates, r"[\s\x{a0}\x{202f}]+", " "))
        dates = pc.if_else(pc.match_substring_regex(dates, _HAS_DAY), dates, "")
        parsed = _parse(dates, "ISO8601")
        unread = np.isnat(parsed)
        parsed[unread] = _parse(dates.filter(unread), "mixed")
        _refuse_mixed_zones(column, matches(dates, _ZONE), matches(dates, r"\d:\d\d"), cells)
    else:
        dates = cells.distinct
        parsed = _parse(dates, str(date_format))
    fix = "describe the dates with a strptime pattern in data.date_format"
    column.refuse(np.isnat(parsed)[cells.codes], "not a date that can be read", fix)
    return _from_nanoseconds(parsed.view(np.int64)[cells.codes], _zone_of(dates))


def _plain_zones(dates: pa.Array) -> pa.Array:
    """Zones as UTC or an offset. A date in a zone such as PST is emptied, and so refused."""
    # dateutil would read GMT+0100 with the opposite sign, as POSIX does.
    dates = pc.replace_substring_regex(dates, r" ?(?:UTC|GMT)([-+][\d:]+)( \(.*\))?", r" \1")
    dates = pc.replace_substring_regex(dates, r"(:\d\d[.\d]*) ?(UTC|GMT)$", r"\1Z")
    dates = pc.replace_substring(dates, "GMT", "UTC")
    return pc.if_else(pc.match_substring_regex(dates, _ZONE_NAME), "", dates)


def _parse(dates: pa.Array, date_format: str) -> NDArray[np.datetime64]:
    """In UTC, with NaT for what cannot be read. A time with no zone is taken as UTC."""
    import pandas as pd  # slow to import, and only unusual dates need it

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            if "%" not in date_format and date_format not in ("ISO8601", "mixed"):
                raise ValueError("it has no % field")
            parsed = pd.to_datetime(
                dates.to_pylist(), format=date_format, utc=True, errors="coerce"
            )
        except Exception as error:  # a repeated field fails in the re module
            raise RecbenchError(
                f"data.date_format={date_format} cannot be used: {error}. Give day_first, "
                "month_first, or a strptime pattern such as %d.%m.%Y."
            ) from None
    parsed = parsed.tz_localize(None)
    in_range = (parsed.year > 1677) & (parsed.year < 2262)
    return parsed.where(in_range).as_unit("ns").to_numpy(copy=True)


def _refuse_mixed_zones(
    column: Column, zoned: NDArray[np.bool_], timed: NDArray[np.bool_], cells: Ids
) -> None:
    if zoned.any():
        column.refuse((timed & ~zoned)[cells.codes], "which has no time zone while others have")


def _year_first(column: Column, cells: Ids, order: str | None) -> pa.Array:
    """Rewrite dates such as 31/01/2024 as 2024-01-31. One order holds for the whole column."""
    found = matches(cells.distinct, _YEAR_LAST)
    if not found.any():
        return cells.distinct
    a, b, year, rest = pc.extract_regex(cells.distinct, _YEAR_LAST).flatten()
    short = pc.equal(pc.binary_length(year), 2)
    if order is None:
        first, second = (field.cast(pa.int32()).fill_null(0).to_numpy() for field in (a, b))
        days_first, months_first = first.max() > 12, second.max() > 12
        # In 24-01-31 the first number may also be the year.
        if days_first == months_first or (days_first and pc.any(short).as_py()):
            row = int(found[cells.codes].argmax())
            raise UnsettledError(
                f"{column.at(row)}. Nothing shows whether the day or the month comes first.",
                "Set data.date_format=day_first or data.date_format=month_first.",
            )
        order = "day_first" if days_first else "month_first"
    day, month = (a, b) if order == "day_first" else (b, a)
    impossible = pc.greater(month.cast(pa.int32()), 12).fill_null(False)
    column.refuse(np.asarray(impossible)[cells.codes], f"which is no date under {order}")
    century = pc.if_else(short, pc.if_else(pc.less(year, "69"), "20", "19"), "")
    month, day = (pc.utf8_lpad(field, 2, "0") for field in (month, day))
    rest = pc.utf8_ltrim(rest, ",")
    dates = pc.binary_join_element_wise(century, year, "-", month, "-", day, rest, "")
    return pc.coalesce(dates, cells.distinct)
