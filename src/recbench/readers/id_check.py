"""Whether what was read as ids are ids. It looks at the result, and so holds for every layout."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.log import Ids
from recbench.errors import RecbenchError
from recbench.phrases import counted
from recbench.readers.names import USUAL_NAMES, plain_name
from recbench.readers.rows import Rows
from recbench.readers.values import matches

AS_WRITTEN = "data.ids=as_written"
_CODE = r"[\w.-]*\d[\w.-]*"  # as machines make ids, unlike a title or a person's name
_NUMBERED = r"\pL?\d+"
_PIECE_OF_A_LIST = r"[^\s,;|>]*\d[^\s,;|>]*"
_NUMBER = r"[-+]?\d*\.?\d+([eE][-+]?\d+)?"
_SEVERAL, _FRAGMENT = "several values", "a piece of a list or of code"
# Narrow enough that few titles and names fit.
_SHAPES = {
    _SEVERAL: rf"^{_PIECE_OF_A_LIST}[\s,;|>][^\pL\d]*{_PIECE_OF_A_LIST}|^\[.*[\s,].*\]$",
    "an id with a value": rf"^{_CODE} ?[:=] ?{_NUMBER}([\s,;|:].*)?$|^{_CODE}\s*[(\[{{<]"
    rf"|^{_NUMBERED}([^\pL\d_.-]+{_NUMBERED}(\.\d+)?)+$|^{_NUMBERED}[\s,;|:=]+\pL"
    r"|^[A-Za-z_]+ ?(=|: )[^=]",
    "a comment": r"(^|\s)(#+|//|%+|--|/\*)(\s|$)",
    _FRAGMENT: r"""^[\[{(<]|^[^\[{(<]*[\]})>]$|^[\w.]+\(.*\)$|^[bu=]?['"]"""
    r"""|^[^'"]*['"]$|^[,;|]|[,;:|]$""",
    "a rating, a score or a date": r"^-?\d?[.,]\d*[1-9]\d*$|^\d{4}-\d\d-\d\d([T ]\d\d:.*)?$"
    r"|^\d\d?[/.]\d\d?[/.]\d{4}( .*)?$",
}
_GUID = r"^[{(][[:xdigit:]-]{36}[})]$"
_ROUNDED = r"(?i)^\d([.,]\d+e\+\d+|e\+(1[1-9]|[2-9]\d))$"
_WORDY = r"^\D*$|^-1$"  # all that may be a heading or a mark
_OF_NOTE = "|".join(f"(?:{pattern})" for pattern in (*_SHAPES.values(), _ROUNDED, _WORDY))
_MARKS = {"na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "(null)", "none", "nil", "\\n", "-"}
_MARKS |= {"?", "undefined", "unknown", "missing", "(not set)", "(blank)", "anonymous", "guest"}
_MARKS |= {"#value!", "#ref!", "#name?", "-1"}
_HEADINGS = {"id", "total", "grandtotal", "subtotal"}.union(
    *USUAL_NAMES["user"], *USUAL_NAMES["item"], USUAL_NAMES["rating"][0]
)
_OF_A_SPREADSHEET = "a long number that a spreadsheet has rounded"
_AS_TEXT = "Rounding merges ids, so export them again as text."
_FEW = 8  # rows. Fewer do not show what is usual
_MOST_TITLES = 100
_SAMPLE = 2000  # distinct ids


def check_ids(rows: Rows, users: Ids, items: Ids) -> None:
    for role, ids in (("user", users), ("item", items)):
        if (of_note := matches(ids.distinct, _OF_NOTE)).any():
            _check_shapes(rows, role, ids, of_note)
        _check_endings(rows, role, ids)
    first = min(("user", "item"), key=rows.positions.__getitem__)
    _check_edges(rows, first, users if first == "user" else items)
    _check_line_of_sizes(rows, users, items)
    _check_ratings_between(rows, users, items)


def missing_marks(ids: Ids) -> NDArray[np.bool_]:
    """[distinct]: those that stand for no id.

    Among names, Nan may be a person. So there it takes a mark with far more rows than any name.
    """
    marks = np.asarray(pc.is_in(pc.utf8_lower(ids.distinct), pa.array(_MARKS)))
    if marks.any() and matches(ids.distinct, r"^-\d+$").sum() > 1:
        marks = marks & ~matches(ids.distinct, "^-1$")
    others = ~marks & ~matches(ids.distinct, "^$")
    if not marks.any() or _are_codes(ids.distinct.filter(others)):
        return marks
    sizes = np.bincount(ids.codes, minlength=len(marks))
    return marks & (sizes > 2 * sizes[others].max(initial=0))


def _are_codes(distinct: pa.Array) -> bool:
    sample = distinct.take(np.arange(0, len(distinct), 1 + len(distinct) // _SAMPLE))
    return len(sample) > 0 and matches(sample, rf"^[\w.:+/=-]*\d[\w.:+/=-]*$|{_GUID}").mean() >= 0.8


def _check_shapes(rows: Rows, role: str, ids: Ids, of_note: NDArray[np.bool_]) -> None:
    noted = ids.distinct.filter(of_note)

    def among_all(chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        found = np.zeros(len(of_note), bool)
        found[of_note] = chosen
        return found

    fix = "If such rows have no {0}, set data.incomplete=drop to leave them out."
    _refuse(rows, role, missing_marks(ids)[ids.codes], "a mark for a missing value", fix)
    rounded = among_all(matches(noted, _ROUNDED))
    rounded[rounded] = [_lacks_digits(one) for one in ids.distinct.filter(rounded).to_pylist()]
    _refuse(rows, role, rounded[ids.codes], _OF_A_SPREADSHEET, _AS_TEXT)

    plain = ~matches(noted, f"{_GUID}|{_ROUNDED}")
    shapes = {what: among_all(matches(noted, shape) & plain) for what, shape in _SHAPES.items()}
    odd = np.logical_or.reduce(list(shapes.values()))
    are_most = 2 * odd.sum() > len(odd)
    if not are_most:  # a few ids in quotes are untidy, but whole
        shapes[_FRAGMENT] &= ~among_all(matches(noted, r'^"[\w-]+"$'))
    words = among_all(matches(noted, _WORDY))
    if _are_codes(ids.distinct.filter(~odd & ~words)) and words.sum() <= max(2, len(words) / 5):
        known = _HEADINGS | {plain_name(name) for name in rows.table.names or ()} - {""}
        wordy = ids.distinct.filter(words).to_pylist()
        shapes["a heading or a comment"] = found = words.copy()
        found[words] = [word[:1] == "#" or plain_name(word) in known for word in wordy]
    elif not are_most:
        return
    for what, found in shapes.items():
        fix = "Mend the file, or choose another column with data.columns.{0}."
        if what == _SEVERAL and role == "item":
            fix = "If each such cell is a list of items, set data.format=list_cells."
        _refuse(rows, role, found[ids.codes], what, fix)


def _lacks_digits(number: str) -> bool:
    """
    >>> _lacks_digits("1.23E+11"), _lacks_digits("1.2300e+02")
    (True, False)
    """
    digits, _, exponent = number.lower().partition("e")
    return len(re.sub(r"\D", "", digits)) <= int(exponent[:9])


def _check_endings(rows: Rows, role: str, ids: Ids) -> None:
    """The faults that only show in all the ids at once."""
    sample, every = ids.distinct[:_SAMPLE], np.broadcast_to(True, len(ids.codes))
    has_both = all(matches(sample, f"-{label}$").any() for label in "01")
    if has_both and matches(sample, r"^[A-Za-z]*\d+-[01]$").all():
        fix = "Give the labels a column of their own."
        _refuse(rows, role, every, "an id with a label of 0 or 1", fix)
    # A spreadsheet keeps 15 digits, and writes zeros for the rest.
    tails = "".join(one[15:] for one in sample.filter(matches(sample, r"^\d{16,}$")).to_pylist())
    if len(tails) >= _FEW and not tails.strip("0") and matches(sample, r"^\d{14}[1-9]0").any():
        _refuse(rows, role, every, _OF_A_SPREADSHEET, _AS_TEXT)


def _check_edges(rows: Rows, role: str, ids: Ids) -> None:
    """Words above or below a first column of numbers are a title or a summary."""
    if len(ids.codes) < _FEW or matches(ids.distinct.take(ids.codes[[0, -1]]), r"^\d+$").all():
        return
    are_words = ~matches(ids.distinct, r"^-?\d+$")
    if are_words.sum() > _MOST_TITLES:
        return
    is_word = are_words[ids.codes]
    inner = np.flatnonzero(~is_word)
    is_framed = len(inner) >= _FEW and inner[-1] - inner[0] == len(inner) - 1
    if not is_framed:
        return
    # A line of a list gives several rows.
    if are_words.sum() == pc.count_distinct(rows.cells["line"].filter(is_word)).as_py():
        _refuse(rows, role, is_word, "a title or a summary", _skipping(rows, int(inner[0])))


def _check_line_of_sizes(rows: Rows, users: Ids, items: Ids) -> None:
    """Some formats start with the numbers of users and of items."""
    if rows.table.names is not None or len(users.codes) < _FEW:
        return
    for ids in (users, items):
        if ids.distinct[ids.codes[0]].as_py() not in (str(len(ids.distinct) - n) for n in (0, 1)):
            return
    rest = len(users.codes) - 1
    if (users.codes == users.codes[0]).sum() == 1 or str(rest) in rows.table.sample[0][2:3]:
        first = np.arange(rest + 1) == 0
        _refuse(rows, "user", first, "the number of users", _skipping(rows, 1))


def _check_ratings_between(rows: Rows, users: Ids, items: Ids) -> None:
    """Some lists have a rating after each item, with one separator for both."""
    count = min(len(items.codes), _SAMPLE) // 2 * 2
    if count < 2 * _FEW or (users.codes[:count:2] != users.codes[1:count:2]).any():
        return
    odd, even = items.codes[:count:2], items.codes[1:count:2]
    are_small = matches(items.distinct.take(even), r"^(\d|10)$").all()
    if (
        are_small
        and len(np.unique(odd)) > len(np.unique(even))
        and 2 * np.isin(odd, even).mean() < 1
    ):
        fix = "Give the ratings a column of their own."
        _refuse(rows, "item", np.arange(len(items.codes)) % 2 == 1, "a rating after an item", fix)


def _skipping(rows: Rows, row: int) -> str:
    if row == 0 or rows.table.unit != "line":
        return "Remove such rows."
    return f"Remove such rows, or set data.skip_rows={rows.cells['line'][row].as_py() - 1}."


def _refuse(rows: Rows, role: str, bad: NDArray[np.bool_], what: str, fix: str) -> None:
    if bad.any():
        raise RecbenchError(
            f"{rows[role].at(int(bad.argmax()))}, which looks like {what}. That holds for "
            f"{counted(int(bad.sum()), 'row')}. {fix.format(role)} If these are ids, set "
            f"{AS_WRITTEN}.{rows.shown(np.flatnonzero(bad))}"
        )
