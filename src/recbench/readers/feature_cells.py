"""From the cells of a table of items to tags, numbers and vectors."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.errors import RecbenchError
from recbench.readers.names import BOOLEANS, MISSING, is_number
from recbench.readers.table import cell_text
from recbench.readers.values import NUMBER, Column, as_text, is_list, plain_text, read_numbers

_GAPS = r"[\s,;|\[\]()']+"
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,\[\](){}]+)""")
_COLLECTION = re.compile(r"""(?s)\[.*\]|\{.*\}|\((['"].*|[\d\s,]*,[\d\s,]*|)\)|'.*', '.*'""")
_BIN = re.compile(r"[(\[].*,.*[)\]]")  # as pandas.cut names them
_OBJECTS = "holds objects. Make a column of their names or ids"
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,\s]\d{3})+([.,]\d+)?")


def is_vector(cell: str) -> bool:
    """
    >>> [is_vector(cell) for cell in ("[1]", "0.5 2", "1,2,3", "1,5", "1,200,000", "[a]")]
    [True, True, True, False, False, False]
    """
    parts = [part for part in re.split(_GAPS, cell) if part]
    several = cell.startswith("[") or len(parts) > 2 or len(cell.split()) > 1 or ";" in cell
    numbers = all(part == "..." or re.match(NUMBER, part) for part in parts)
    return several and numbers and not _GROUPED.fullmatch(cell)


def is_numeric(cell: str) -> bool:
    return (
        is_number(cell)
        or bool(_GROUPED.fullmatch(cell))
        or cell.lower() in (*BOOLEANS, *MISSING)
        or is_vector(cell)
    )


def read_tags(column: Column) -> list[list[str]]:
    cells = column.values.to_pylist() if is_list(column.values) else column.text().to_pylist()
    gap = None if column.title.endswith(":token_seq'") else "|"  # RecBole's are parted by spaces
    _refuse(column, np.array([_has_objects(cell) for cell in cells], bool), _OBJECTS)
    return [[tag for one in _tags(cell, gap) if (tag := plain_text(one).strip())] for cell in cells]


def marks_its_tags(column: Column) -> bool:
    """Whether a cell is a list or has a bar, which shows that a comma is part of a tag."""
    if is_list(column.values):
        return True
    cells = (cell.strip() for cell in column.text().to_pylist())
    return any("|" in cell or _COLLECTION.fullmatch(cell) or _BIN.fullmatch(cell) for cell in cells)


def _has_objects(cell: object) -> bool:
    if isinstance(cell, list):
        return any(map(_has_objects, cell))
    return isinstance(cell, dict) or bool(re.match(r"""\[*\{['"][^'"]*['"]:""", str(cell)))


def _tags(cell: object, gap: str | None = "|") -> list[str]:
    """Lists may be nested, or written out as Python and NumPy print them.

    >>> _tags("a|b"), _tags("['a, b', 7]"), _tags([[1]]), _tags("[1 2]"), _tags("(none)")
    (['a', 'b'], ['a, b', '7'], ['1'], ['1', '2'], ['(none)'])
    """
    if isinstance(cell, list):
        return [tag for one in cell for tag in _tags(one, "\0")]
    if not _COLLECTION.fullmatch(text := cell_text(cell).strip()):
        return text.split(gap)
    if "," in text and not {"'", '"'} & set(text):
        return re.split(r"[,\[\](){}]", text)
    return ["".join(groups) for groups in _QUOTED.findall(text)]


def read_text(column: Column) -> list[str]:
    if is_list(column.values):
        return [" ".join(tags) for tags in read_tags(column)]
    return [plain_text(text).strip() for text in column.text().to_pylist()]


def read_values(column: Column, vectors: bool, decimal: str | None) -> NDArray[np.float32]:
    """[rows, d], with NaN where a cell is empty."""
    if not (vectors or is_list(column.values)):
        return read_numbers(column, decimal, required=False).astype(np.float32)[:, None]
    lists = column.values
    if not is_list(lists):
        bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(column.text(), _GAPS, " "))
        lists = pc.split_pattern(pc.if_else(pc.equal(bare, ""), None, bare), " ")
    sizes = pc.list_value_length(lists).fill_null(0).to_numpy()
    width, flat = int(sizes.max(initial=0)), pc.list_flatten(lists)
    _refuse(
        column,
        (sizes > 0) & (sizes != width),
        f"has fewer than {width:,} numbers. Write it in full",
    )
    try:
        numbers = flat.cast(pa.float32(), safe=False).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        sound = not is_list(flat) and pc.match_substring_regex(as_text(flat), NUMBER).to_numpy()
        numbers = np.where(sound, np.zeros(len(flat)), np.inf)
    found = np.full((len(sizes), width), np.nan, np.float32)
    found[sizes > 0] = numbers.reshape(-1, width or 1)[:, :width]
    _refuse(
        column,
        np.isinf(found).sum(1) > 0,
        "has something that is no finite number. Write it in full",
    )
    return found


def _refuse(column: Column, faulty: NDArray[np.bool_], problem: str) -> None:
    if faulty.any():
        line = column.lines[int(faulty.argmax())].as_py()
        raise RecbenchError(f"{column.place} {line:,}: the cell of {column.title} {problem}.")
