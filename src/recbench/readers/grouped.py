"""Text that names a user or an item once for many rows: item lists, and Netflix's blocks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbench.data.settings import Reading
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.layout import TITLE_ROWS, Row, filled_length
from recbench.readers.names import (
    USUAL_NAMES,
    header_strength,
    is_date,
    is_time,
    is_value,
    plain_name,
)
from recbench.readers.stream import text_blocks
from recbench.readers.table import FileTable, UnsettledError, block, excerpt


def has_user_colons(head: str) -> bool:
    """Whether each line is as in "7:10 11 12", with a user of its own."""
    lines = [re.fullmatch(r"([^\s:,;|]+):[^:]*", line) for line in head.split("\n") if line.strip()]
    return 1 < len({line and line[1] for line in lines}) == len(lines) and all(lines)


def list_format(rows: list[Row], separator: str, least: int | None, file: str) -> str | None:
    """The format, if these are lists. With `least`, so are lines of one length, that or more."""
    lines = [[cell.strip() for cell in cells[: filled_length(cells)]] for _, cells in rows]
    if any(header_strength(cells, ()) > 1 for cells in lines[:TITLE_ROWS]):
        return None
    if any(is_date(c) or re.fullmatch(r"-?\d+[.,]\d+(e.*)?", c) for row in lines for c in row[:9]):
        return None
    lengths, distinct = Counter(map(len, lines)), len({row[0] for row in lines}) == len(lines)
    if separator in " \t" and len(lengths) > 2 and max(lengths.values()) <= 0.8 * len(lines):
        counted = all(row[0] == str(len(row) - 1) for row in lines)
        if counted and distinct:
            raise UnsettledError(
                f"Each line of {file} may start with a user, or with the number of its items.",
                "Set data.format=lists for the first, or data.format=counted for the second.",
            )
        if not counted and _like_a_table(lines):
            raise UnsettledError(
                f"The lines of {file} differ in length like lists of items, but their columns look "
                "like a table's ratings or times.",
                "Set data.format=lists for the first. For the second, give every line all of its "
                "cells, and set data.format=table.",
            )
        return "counted" if counted else "lists"
    if least is None or max(lengths) < least or not distinct:
        return None
    if not all(any(map(str.isdigit, "".join(row))) for row in lines[:1]):  # an unusual header
        return None
    extra = [cell for row in lines for cell in row[2:]]  # which a table's label or time would be
    is_table = max(lengths) < 5 and (len(set(extra)) == 1 < len(extra) or any(map(is_time, extra)))
    return None if len(lengths) == 1 and is_table else "lists"


def _like_a_table(lines: list[list[str]]) -> bool:
    """Whether the third or fourth cells are of another kind than the second, which are items."""
    items, *others = ([row[at] for row in lines if len(row) > at and row[at]] for at in (1, 2, 3))
    users_repeat = len({row[0] for row in lines}) < len(lines)
    ratings = users_repeat and 0 < 4 * len(set(others[0])) <= min(len(set(items)), len(others[0]))
    timed = [2 * sum(map(is_time, cells)) > len(cells) for cells in (items, *others)]
    return ratings or (any(timed) and not timed[0])


def open_lists(path: Path, reading: Reading, gap: str, rows: list[Row], colons: bool) -> FileTable:
    counted, (first, top) = reading.format == "counted", rows[0]
    start = "the number of one user's items" if counted else "a user"
    notes = [
        Note("read_as_lists", f"Each line of {path.name} was read as {start} and then its items.")
    ]
    named = plain_name(top[0]) in USUAL_NAMES["user"][0] and not any(map(is_value, top))
    if reading.header or (reading.header is None and named):
        notes.append(Note("header_line", f"Line {first} of {path.name} was taken for a header."))
        first += 1

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        alone = 0
        for text, lines in _lines(path, reading, first):
            if colons:
                text = pc.replace_substring(text, ":", gap, max_replacements=1)
            words = pc.utf8_split_whitespace(text) if gap in " \t" else pc.split_pattern(text, gap)
            users, items = pc.list_element(words, 0), pc.list_slice(words, 1)
            if counted:
                wrong = pc.not_equal(users, pc.list_value_length(items).cast(pa.string()))
                _refuse(path, text, lines, wrong, "does not start with the number of its items")
                users = pa.array(lines - first).cast(pa.string())
            owners = pc.list_parent_indices(items).to_numpy()
            found = block([users.take(owners), pc.list_flatten(items)], lines[owners])
            found = found.filter(pc.not_equal(pc.utf8_trim_whitespace(found[1]), ""))
            alone += len(text) - pc.count_distinct(found["line"]).as_py()
            yield found.select([*taken, 2])
        if alone:
            notes.append(
                Note(
                    "empty_lists",
                    f"Lines of {path.name} with a user and no item, left out: {alone:,}.",
                )
            )

    return FileTable(path.name, ["user", "item"], [["0", "0"]], blocks, notes, from_lists=True)


def open_netflix(path: Path, reading: Reading) -> FileTable:
    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        items = pa.array([""])  # the last is the item whose block runs on from the lines before
        for text, lines in _lines(
            path, reading, 1 + (reading.skip_rows or 0) + bool(reading.header)
        ):
            opens = pc.ends_with(text, ":").to_numpy(zero_copy_only=False)
            items = pa.concat_arrays([items[-1:], pc.utf8_rtrim(text.filter(opens), ":")])
            text, lines = text.filter(~opens), lines[~opens]
            cells = pc.split_pattern(text, ",")
            wrong = pc.not_equal(pc.list_value_length(cells), 3)
            _refuse(
                path, text, lines, wrong, "is neither an item, as in '17:', nor user,rating,date"
            )
            users, ratings, dates = (pc.list_element(cells, at) for at in range(3))
            columns = users, items.take(np.cumsum(opens)[~opens]), ratings, dates
            yield block([columns[at] for at in taken], lines)

    note = Note(
        "read_as_netflix",
        f"{path.name} was read as Netflix's blocks: an item's line, then user, rating and date.",
    )
    return FileTable(path.name, ["user", "item", "rating", "date"], [["0"] * 4], blocks, [note])


def _lines(path: Path, reading: Reading, first: int) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """Blocks of lines that are not blank, trimmed, with their numbers."""
    for line, lines in text_blocks(path, reading, first):
        text = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([lines]), "\n").flatten())
        filled = np.flatnonzero(pc.binary_length(text).to_numpy())
        yield text.take(filled), line + filled


def _refuse(path: Path, text: pa.Array, lines: np.ndarray, wrong: pa.Array, fault: str) -> None:
    if (at := pc.index(wrong, True).as_py()) >= 0:
        raise RecbenchError(
            f"{path.name}, line {lines[at]:,}: {excerpt(text[at])} {fault}. Mend the line."
        )
