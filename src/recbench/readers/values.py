"""From a column's cells to ids or numbers. A bad cell is refused with its line."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.log import Ids
from recbench.errors import RecbenchError
from recbench.readers.names import LABELS, MISSING
from recbench.readers.table import UnsettledError, excerpt

NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
# A number that can only be read with that decimal mark, and any that can be.
_ONLY = {
    "point": r"^[-+]?(\d*\.(\d{1,2}|\d{4,})|(0?|\d{4,})\.\d+|\d+(,\d{3})+\.\d+|\d+(,\d{3}){2,})$",
    "comma": r"^[-+]?(\d*,(\d{1,2}|\d{4,})|(0?|\d{4,}),\d+|\d+(\.\d{3})+,\d+|\d+(\.\d{3}){2,})$",
}
_ANY = {
    "point": r"^[-+]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][-+]?\d{1,3})?$",
    "comma": r"^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d{1,3})?$",
}
_PLAIN = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width ASCII
_PLAIN |= {0x200B: "", 0xA0: " ", 0x202F: " "}  # zero-width and no-break spaces


@dataclass(frozen=True, eq=False)
class Column:
    values: pa.ChunkedArray
    lines: pa.ChunkedArray
    place: str  # such as "log.csv, line"
    role: str
    title: str
    key: str

    def text(self) -> pa.ChunkedArray:
        try:
            return as_text(self.values)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise RecbenchError(
                f"The {self.role} column, {self.title}, holds values of type {self.values.type}. "
                f"Write one plain value per row, or take another column with {self.key}."
            ) from None

    def at(self, row: int) -> str:
        """Where a row is, and what this column holds there."""
        cell = as_text(self.values[row : row + 1])[0].as_py()
        shown = excerpt(cell) if cell.strip() else "empty"
        return (
            f"{self.place} {self.lines[row].as_py():,}: the {self.role} ({self.title}) is {shown}"
        )

    def refuse(self, bad: NDArray[np.bool_], problem: str = "", fix: str = "") -> None:
        """Raise if any row is bad, naming the first. With no `problem`, its value is missing."""
        if count := int(bad.sum()):
            found = self.at(int(bad.argmax()))
            if problem and not found.endswith("empty"):
                found += f", {problem}"
            elif self.key.startswith("data"):
                fix = "set data.incomplete=drop to leave such rows out" + (fix and f", or {fix}")
            others = f"There are {count:,} such rows. Mend them" if count > 1 else "Mend that row"
            raise RecbenchError(f"{found}. {others}{fix and ', or ' + fix}.")


def matches(text: pa.Array | pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(text, pattern).to_numpy(zero_copy_only=False)


def is_list(values: pa.ChunkedArray) -> bool:
    return hasattr(values.type, "value_type")


def as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells of any type as text, with "" for none. Whole floats lose their ".0"."""
    if not pa.types.is_floating(values.type):
        text = values.cast(pa.string())
        return text.fill_null("") if text.null_count else text
    values = values.cast(pa.float64())
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
    text = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
    if text.null_count:
        others = pc.if_else(pc.is_nan(values), None, values).cast(pa.string())
        text = pc.coalesce(text, others, pa.scalar(""))
    return text


def plain_text(cell: str) -> str:
    """Words that look the same are the same, whichever spaces, widths and accents they have."""
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(_PLAIN))


def read_ids(column: Column) -> Ids:
    if pa.types.is_floating(column.values.type):
        exact = 2.0 ** (53 if column.values.type == pa.float64() else 24)
        too_long = np.abs(column.values.to_numpy()) >= exact
        column.refuse(too_long, "which has lost digits as a float", "store the ids as text")
    raw = Ids.of(column.text())
    text = pc.utf8_trim_whitespace(raw.distinct)
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():  # macOS stores accents apart
        composed = [unicodedata.normalize("NFC", cell) for cell in text.to_pylist()]
        text = pa.array([cell.replace("\ufeff", "").strip() for cell in composed])
    # pandas saves a column of whole numbers as floats once it has a gap.
    if all(matches(some, r"^\d+\.0+$|^$").all() for some in (text[:10], text)):
        text = pc.replace_substring_regex(text, r"\.0+$", "")
    trimmed, codes = raw, raw.codes
    if not text.equals(raw.distinct):
        trimmed = Ids.of(text)
        codes = trimmed.codes[raw.codes]
    if matches(trimmed.distinct, r"^$|[\n\r\x00]").any():
        column.refuse(matches(trimmed.distinct, "^$")[codes])
        broken = matches(trimmed.distinct, r"[\n\r\x00]")
        column.refuse(broken[codes], "which holds a line break or NUL")
    return Ids(trimmed.distinct, codes)


def plain_numbers(column: Column, text: pa.ChunkedArray, decimal: str | None) -> pa.ChunkedArray:
    """Numbers with a decimal point and no grouping. What is no number is left as it is."""
    text = pc.replace_substring(text, "\u2212", "-")
    if matches(text, r"\d[ '\x{a0}\x{202f}\x{2019}]\d{3}").any():
        text = pc.replace_substring_regex(text, r"[ '\x{a0}\x{202f}\x{2019}](\d{3})", r"\1")
    if decimal is None:
        commas = matches(text, r"^[-+\d.]*,[\d.,]+([eE][-+]?\d+)?$")
        if not commas.any() and not matches(text, _ONLY["comma"]).any():
            return text
        mantissas = pc.replace_substring_regex(text, r"[eE][-+]?\d+$", "")
        marks = [mark for mark, only in _ONLY.items() if matches(mantissas, only).any()]
        if len(marks) != 1:
            raise UnsettledError(
                f"{column.at(int(commas.argmax()))}. The column does not show whether its commas "
                "mark decimals or thousands.",
                "Set data.decimal=comma or data.decimal=point.",
            )
        decimal = marks[0]
    plain = pc.replace_substring(text, "." if decimal == "comma" else ",", "")
    plain = pc.replace_substring(plain, ",", ".")
    return pc.if_else(pc.match_substring_regex(text, _ANY[decimal]), plain, "?")


def read_numbers(
    column: Column, decimal: str | None, required: bool, masks: bool = False
) -> NDArray[np.float64]:
    """Finite numbers, or with `masks` also -inf. Unless they are `required`, a gap gives NaN."""
    values = column.values
    if values.type == pa.float32():  # widened as it is, 3.1 would fall below min_rating=3.1
        values = values.cast(pa.string()).cast(pa.float64())
    is_text = pa.types.is_string(values.type) or pa.types.is_large_string(values.type)
    if not (is_text and decimal == "comma"):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            numbers = values.cast(pa.float64()).to_numpy()
            if np.isfinite(numbers).all():
                return numbers
    text = pc.utf8_lower(pc.utf8_trim_whitespace(column.text()))
    missing = pc.is_in(text, pa.array(MISSING)).to_numpy()
    masked = masks & matches(text, "^-inf(inity)?$")
    words = pa.array(LABELS.values()).take(pc.index_in(text, pa.array(LABELS)))
    text = plain_numbers(column, pc.coalesce(words, text), decimal if is_text else "point")
    numbers = pc.if_else(pc.match_substring_regex(text, NUMBER), text, None)
    numbers = np.where(masked, -np.inf, numbers.cast(pa.float64()).to_numpy())
    bad = ~np.isfinite(numbers) & ~masked & (required | ~missing)
    column.refuse(bad, "not a finite number", f"set {column.key}.{column.role}=none")
    return numbers
