"""Leave out the rows that are no interactions: other events, gaps and negative labels."""

import json
import shlex
from collections import Counter
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.log import Ids
from recbench.data.settings import ALL_EVENTS, DataSettings
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.columns import first_rows
from recbench.readers.id_check import missing_marks
from recbench.readers.names import MISSING, SCALE_NAMES, plain_name
from recbench.readers.rows import Rows
from recbench.readers.unused import count_values, list_values


def keep_events(rows: Rows, data: DataSettings, dropped: Counter[str]) -> Counter[str]:
    """Gives the rows of each event, whether it is kept or not."""
    if "event" not in rows.positions:
        if data.events not in (None, (), ALL_EVENTS):
            raise RecbenchError(
                f"data.events is set, but {rows.table.file} has no event column. Name it with "
                "data.columns.event."
            )
        return Counter()
    counts = count_values(rows["event"])
    if not data.events and len(counts) > 1:
        example = shlex.quote(f"data.events=[{json.dumps(min(counts, key=counts.__getitem__))}]")
        raise RecbenchError(
            f"The rows of {rows.table.file} are of several events, in {rows['event'].title}: "
            f"{list_values(counts)}. List those that show a user's interest, as in "
            f"{example}, or keep every row with data.events=all."
            f"{first_rows(rows.table)}"
        )
    if data.events and data.events != ALL_EVENTS:
        events = pc.utf8_trim_whitespace(rows["event"].text())
        dropped["dropped_event"] = rows.drop(pc.invert(pc.is_in(events, pa.array(data.events))))
    return Counter(counts)


def drop_incomplete(rows: Rows, data: DataSettings, dropped: Counter[str]) -> None:
    lacking = []
    for role in rows.positions.keys() & {"user", "item", "timestamp", "rating"}:
        text = pc.utf8_trim_whitespace(rows[role].text())
        if role in ("user", "item"):
            lacking.append(pc.equal(text, "").to_numpy())
            if data.ids == "checked":
                lacking.append(missing_marks(ids := Ids.of(text))[ids.codes])
        elif role == "timestamp" or data.min_rating is not None:
            lacking.append(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)).to_numpy())
    dropped["dropped_incomplete"] = rows.drop(reduce(np.logical_or, lacking))


def negative_labels(
    rows: Rows, ratings: NDArray[np.float64], data: DataSettings, dropped: Counter[str]
) -> NDArray[np.bool_] | None:
    """The rows to drop, if the ratings are labels. With data.min_rating, that decides instead."""
    if data.min_rating is not None or not (count := int((ratings <= 0).sum())):
        return None
    column = rows["rating"]
    unrated = np.isnan(ratings)
    if (ratings == 1).any() and (np.isin(ratings, (-1, 0, 1)) | unrated).all():
        if data.incomplete == "refuse":
            column.refuse(unrated, fix="set data.columns.rating=none")
        dropped.update(dropped_label=count, dropped_incomplete=int(unrated.sum()))
        return ratings != 1
    table, lowest = rows.table, float(np.nanmin(ratings))
    found = f"{count:,} of the {len(ratings):,} rows of {table.file} have"
    to_drop = "data.min_rating"
    if (ratings > 0).any():
        to_drop += f"={ratings[ratings > 0].min():.15g}"
    is_scale = not table.names or plain_name(table.names[rows.positions["rating"]]) in SCALE_NAMES
    if lowest < 0 or not is_scale or np.nanmax(ratings) <= 2:
        raise RecbenchError(
            f"{found} 0 or less in {column.title}, which may mean that the user did not like the "
            f"item. Set {to_drop} to drop them, or data.columns.rating=none to keep every row."
            f"{rows.shown(np.flatnonzero(ratings <= 0))}"
        )
    text = f"{found} the rating 0. Like every rating, it counts unless you set {to_drop}."
    table.notes.append(Note("zero_ratings", text))
    return None
