"""A log: the rows of a source as they were read, before any threshold or filter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from recbench.errors import RecbenchError
from recbench.notes import Note

SEVERAL_ZONES = "several"


@dataclass(frozen=True, eq=False)
class Ids:
    """A column of ids, with each distinct text stored once."""

    distinct: pa.Array
    codes: NDArray[np.int32]  # per row, a position in `distinct`

    @classmethod
    def of(cls, text: pa.Array | pa.ChunkedArray) -> "Ids":
        encoded = pa.chunked_array(text if isinstance(text, pa.ChunkedArray) else [text])
        if len(encoded) == 0:
            return cls(pa.array([], pa.string()), np.empty(0, np.int32))
        chunks = encoded.dictionary_encode().chunks  # they share one dictionary
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in chunks])
        return cls(chunks[-1].dictionary.cast(pa.string()), codes)

    @classmethod
    def join(cls, columns: Sequence["Ids"]) -> "Ids":
        merged = cls.of(pa.concat_arrays([column.distinct for column in columns]))
        starts = np.cumsum([0] + [len(column.distinct) for column in columns])
        codes = [merged.codes[at:][c.codes] for at, c in zip(starts, columns, strict=False)]
        return cls(merged.distinct, np.concatenate(codes))

    def text(self) -> pa.Array:
        return self.distinct.take(self.codes)


@dataclass(frozen=True, eq=False)
class Times:
    """Exact times: `ticks / scale` is the number in the file, or Unix seconds for a date."""

    ticks: NDArray[np.int64]
    scale: int = 1
    zone: str | None = None  # in which dates were written: a name or an offset. None for numbers

    @classmethod
    def join(cls, columns: Sequence["Times"]) -> "Times":
        scale = max(column.scale for column in columns)
        for column in columns:
            largest = int(np.abs(column.ticks).max(initial=0))
            if largest * (scale // column.scale) >= 2**63:
                raise RecbenchError(
                    "The timestamps have too many digits to be kept exactly. Write them all in "
                    "one unit, or set data.columns.timestamp=none."
                )
        zone, *others = {column.zone for column in columns}
        ticks = np.concatenate([c.ticks * (scale // c.scale) for c in columns])
        return cls(ticks, scale, SEVERAL_ZONES if others else zone)


@dataclass(frozen=True, eq=False)
class Log:
    users: Ids
    items: Ids
    ratings: NDArray[np.float64] | None = None
    times: Times | None = None
    parts: NDArray[np.int8] | None = None  # where they are given: each row's place in ROLES
    notes: tuple[Note, ...] = ()
    events: Counter[str] = field(default_factory=Counter)  # rows of each, kept or not
    dropped: Counter[str] = field(default_factory=Counter)  # rows left out in reading, by reason
    from_lists: bool = False  # each line was a user and its items
    has_header: bool = True
    from_baskets: bool = False  # its times are places in each user's list
    lacks_valid: bool = False  # its given parts have no validation part
    marked: bool = False  # each user id starts with the part whose user it is

    def __len__(self) -> int:
        return len(self.users.codes)

    @classmethod
    def join(cls, logs: Sequence["Log"]) -> "Log":
        """One log after another. Ratings and times are kept if every row has them."""
        filled = [log for log in logs if len(log)] or logs
        ratings = [log.ratings for log in filled if log.ratings is not None]
        times = [log.times for log in filled if log.times is not None]
        return cls(
            Ids.join([log.users for log in filled]),
            Ids.join([log.items for log in filled]),
            np.concatenate(ratings) if len(ratings) == len(filled) else None,
            Times.join(times) if len(times) == len(filled) else None,
            notes=tuple(note for log in logs for note in log.notes),
            events=sum((log.events for log in logs), Counter()),
            dropped=sum((log.dropped for log in logs), Counter()),
        )
