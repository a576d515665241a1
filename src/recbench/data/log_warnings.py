"""Warnings about a log that reads without fault, but may not say what its owner thinks."""

from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.log import Ids, Log, Times
from recbench.data.settings import DataSettings
from recbench.notes import Note
from recbench.readers.table import excerpt
from recbench.readers.values import matches


def log_warnings(log: Log, data: DataSettings) -> Iterator[Note]:
    yield from _about_ids(log.users, "user")
    yield from _about_ids(log.items, "item")
    if len(log.events) > 1 and not data.events:
        yield (
            Note.warning(
                "mixed_events",
                f"the rows are of several events, and all count as positives: "
                f"{list_events(log)}. List those to keep in data.events.",
            )
        )
    if log.ratings is not None and data.min_rating is None:
        yield from _about_ratings(log.ratings)
    if log.times is not None and _mixes_units(log.times):
        yield (
            Note.warning(
                "mixed_time_units",
                "the timestamps seem to mix seconds and milliseconds. They are ordered as "
                "plain numbers, so write them in one unit.",
            )
        )


def list_events(log: Log) -> str:
    listed = [f"{excerpt(event)} ({count:,})" for event, count in log.events.most_common(10)]
    return ", ".join(listed) + (", ..." if len(log.events) > 10 else "")


def _about_ids(ids: Ids, role: str) -> Iterator[Note]:
    rounded = ids.distinct.filter(matches(ids.distinct, r"^\d[.,]\d+[eE]\+\d+$"))
    if len(rounded):
        yield (
            Note.warning(
                "rounded_ids",
                f"there are {role} ids such as {excerpt(rounded[0])}. A spreadsheet may "
                "have rounded long ids, and so merged them. Export them as text.",
            )
        )
    if not matches(ids.distinct, r"[^\x00-\x7f]|\.0$").any():
        return
    plain = pc.utf8_normalize(ids.distinct, "NFKD")
    alike = Ids.of(pc.replace_substring_regex(plain, r"^(\d+)\.0$", r"\1")).codes
    sizes = np.bincount(alike)
    if sizes.max() > 1:
        one, other = ids.distinct.filter(alike == sizes.argmax())[:2].to_pylist()
        yield (
            Note.warning(
                "similar_ids",
                f"the {role} ids {one[:60]!a} and {other[:60]!a} look alike, but ids are "
                "text, so they count as two. If they are one, spell them alike.",
            )
        )


def _about_ratings(ratings: NDArray[np.float64]) -> Iterator[Note]:
    if count := int((ratings <= 0).sum()):
        lowest = ratings.min(where=ratings > 0, initial=np.inf)
        example = f"={lowest.item():.15g}" if np.isfinite(lowest) else ""
        yield (
            Note.warning(
                "negative_labels",
                f"{count:,} of {len(ratings):,} rows have a rating or label of 0 or less, "
                f"and count as positives like all others. Set data.min_rating{example} to drop "
                "them.",
            )
        )
    if count := int(np.isnan(ratings).sum()):
        yield Note.warning(
            "unrated_rows", f"{count:,} of {len(ratings):,} rows have no rating. They are kept."
        )


def _mixes_units(times: Times) -> bool:
    """Unix seconds and Unix milliseconds, with nothing in the wide gap between them."""

    def any_within(low: float, high: float) -> bool:
        low, high = int(low) * times.scale, int(high) * times.scale
        return bool(((times.ticks >= low) & (times.ticks < high)).any())

    return any_within(5e8, 2.5e9) and any_within(5e11, 2.5e12) and not any_within(2.5e9, 5e11)
