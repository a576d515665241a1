"""What only a whole log shows, with all its files joined."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from recbench.data.log import Ids, Log, Times
from recbench.data.settings import DataSettings
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.id_check import AS_WRITTEN
from recbench.readers.values import matches

# Names and addresses. In a code such as aB3x, the case matters.
_WORD = r"(\p{Lu}?[\p{Ll}\pM]{2,}|[\p{Lu}\pM]{3,})"
_TYPED_BY_PEOPLE = rf"^{_WORD}([ .'-]+\pL[\pL\pM]*)*\.?$|^\S+@\S+\.\pL+$"
_UNITS = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6, "nanoseconds": 10**9}
_EARLIEST, _LATEST = 500_000_000, 2_500_000_000  # Unix seconds, from 1985 to 2049


def check_log(log: Log, data: DataSettings) -> None:
    refuse_short_lists(log, data.label, data)
    if data.ids == "checked":
        _refuse_twins(log.users, "user", data)
        _refuse_twins(log.items, "item", data)
    if log.times is not None and len(log):
        _refuse_mixed_units(log.times, data)


def log_warnings(log: Log, data: DataSettings) -> Iterator[Note]:
    if log.ratings is None or data.min_rating is not None:
        return
    if count := int(np.isnan(log.ratings).sum()):
        text = f"{count:,} of {len(log):,} rows have no rating. They are kept."
        yield Note.warning("unrated_rows", text)


def refuse_short_lists(log: Log, name: str, data: DataSettings) -> None:
    """Lists of two items each look like a table with ratings, but for one row to a user."""
    if log.ratings is None or log.times is not None or data.format or data.columns.rating:
        return
    one_row_each = 1 < len(log.users.distinct) == len(log)
    if not log.has_header and one_row_each and not (log.ratings % 1).any():
        raise RecbenchError(
            f"Each line of {name} may be a user, an item and a rating, or a user and two items. "
            "Set data.format=table for the first, or data.format=lists for the second."
        )


def _refuse_twins(ids: Ids, role: str, data: DataSettings) -> None:
    """Such as 7 and 7.0, where pandas has saved one file's ids as floats, or Ann and ANN."""
    if not matches(ids.distinct, r'[^\x00-\x7f]|\.0$|"$|^\D*$|@').any():
        return
    plain = pc.utf8_trim(pc.utf8_normalize(ids.distinct, "NFKD"), '"')
    plain = pc.replace_substring_regex(plain, r"(^|:)(\d+)\.0$", r"\1\2")
    typed = pc.utf8_rtrim(pc.utf8_lower(plain), ".")
    alike = Ids.of(pc.if_else(matches(plain, _TYPED_BY_PEOPLE), typed, plain)).codes
    sizes = np.bincount(alike)
    if sizes.max() > 1:
        one, other = ids.distinct.filter(alike == sizes.argmax())[:2].to_pylist()
        raise RecbenchError(
            f"The {role} ids {one[:60]!a} and {other[:60]!a} of {data.label} look alike, but would "
            f"count as two. If they are one, spell them alike. Otherwise set {AS_WRITTEN}."
        )


def _refuse_mixed_units(times: Times, data: DataSettings) -> None:
    """Unix times in two units, with nothing in the wide gap between them."""
    ticks = times.ticks
    if int(ticks.max()) < 100 * int(ticks.min()):
        return

    def within(low: int, high: int) -> np.ndarray:
        return ticks[(ticks >= low * times.scale) & (ticks < high * times.scale)]

    found = [
        (name, unit, int(own[0]) // times.scale)
        for name, unit in _UNITS.items()
        if len(own := within(_EARLIEST * unit, _LATEST * unit))
    ]
    for (name, unit, one), (other_name, other_unit, other) in pairwise(found):
        if not len(within(_LATEST * unit, _EARLIEST * other_unit)):
            raise RecbenchError(
                f"The times of {data.label} mix {name}, such as {one}, with {other_name}, such as "
                f"{other}, so their order would be wrong. Write them all in one unit, or set "
                "data.columns.timestamp=none."
            )
