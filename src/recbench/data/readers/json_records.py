"""JSON: an object per line, or one document that holds the rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from recbench.data.readers.names import header_strength
from recbench.data.readers.stream import text_blocks
from recbench.data.readers.table import SAMPLE_ROWS, Table, block, cell_text, excerpt
from recbench.data.settings import Reading
from recbench.errors import RecbenchError

Records = tuple[Sequence[int], list[dict[str, Any]]]  # the lines' numbers, and their objects


def _float_text(digits: str) -> str:
    """Every digit is kept, and a whole number is the same id with or without its point.

    >>> [_float_text(digits) for digits in ("7.0", "1e3", "0.12345678901234567890")]
    ['7', '1000', '0.1234567890123456789']
    """
    if "e" in digits.lower():
        return f"{Decimal(digits).normalize():f}" if 0 < abs(float(digits)) < 1e20 else digits
    return digits.rstrip("0").removesuffix(".")


_DECODER = json.JSONDecoder(parse_int=str, parse_float=_float_text)


def open_json(path: Path, reading: Reading, head: str) -> Table:
    def lines() -> Iterator[Records]:
        return (_parse_lines(text, line, path.name) for line, text in text_blocks(path, reading))

    first, _, rest = head.strip().partition("\n")
    if first.startswith("{") and rest.lstrip().startswith("{"):
        return _table(path.name, lines, "line")
    text = "\n" * (reading.skip_rows or 0) + "".join(t for _, t in text_blocks(path, reading))
    rows = _rows_of(_parse(text, range(1, len(text) + 2), path.name))
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise RecbenchError(
            f"{path.name} is JSON, but holds no list of interactions. Write one object per "
            'interaction, such as {"user": "u1", "item": "i7"}.'
        )
    return _table(path.name, lambda: [(range(1, len(rows) + 1), rows)], "record")


def _table(file: str, parts: Callable[[], Iterable[Records]], unit: str) -> Table:
    first: list[dict[str, Any]] = []
    for _, records in parts():
        if len(first := first + records[:SAMPLE_ROWS]) >= SAMPLE_ROWS:
            break
    keys = list(dict.fromkeys(key for record in first for key in record))

    def column(key: str, numbers: Sequence[int], records: list[dict[str, Any]]) -> pa.Array:
        values = [record.get(key) for record in records]
        is_list = all(isinstance(record.get(key, []), list) for record in first)
        with suppress(pa.ArrowException, UnicodeError):
            return pa.array(values, pa.list_(pa.string()) if is_list else pa.string())
        for number, value in zip(numbers, values, strict=True):
            if is_list != isinstance(value, list) or isinstance(value, dict):
                raise RecbenchError(
                    f"{file}, {unit} {number:,}: {excerpt(key)} holds {excerpt(value)}, not a "
                    f"{'list' if is_list else 'single value'}. Write one object per interaction."
                )
        return pa.array([[*map(cell_text, v or ())] if is_list else cell_text(v) for v in values])

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        return (block([column(keys[at], *part) for at in taken], part[0]) for part in parts())

    sample = [[cell_text(record.get(key)) for key in keys] for record in first]
    return Table(file, [cell_text(key) for key in keys], sample, blocks, unit=unit)


def _parse(text: str, numbers: Sequence[int], file: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise RecbenchError(
            f"{file}, line {numbers[error.lineno - 1]:,}: not JSON ({error.msg}). Mend the line."
        ) from None
    except RecursionError:
        raise RecbenchError(f"{file} is nested too deeply. Write flat objects.") from None


def _parse_lines(text: str, first: int, file: str) -> Records:
    lines = {number: line for number, line in enumerate(text.split("\n"), first) if line.strip()}
    with suppress(ValueError, RecursionError):  # as one array, which is twice as fast
        records = _DECODER.decode(f"[{','.join(lines.values())}]")
        if len(records) == len(lines) and all(isinstance(record, dict) for record in records):
            return list(lines), records
    number = next(n for n, line in lines.items() if not isinstance(_parse(line, [n], file), dict))
    raise RecbenchError(
        f"{file}, line {number:,}: {excerpt(lines[number])} is not a JSON object. Mend the line."
    )


def _rows_of(document: Any) -> Any:
    """The rows of {"any key": [rows]}, of the layouts that pandas writes, or of {user: [items]}."""
    if not isinstance(document, dict):
        return document
    values = list(document.values())
    tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(tables) == 1:
        return tables[0]
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list):
        fits = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return fits and [dict(zip(map(str, names), row, strict=True)) for row in data]
    if not all(isinstance(value, list | dict) for value in values):
        return [document]
    if header_strength(list(document), ()) < 2:
        return [{"user": user, "item": items} for user, items in document.items()]
    columns = [v if isinstance(v, dict) else dict(enumerate(v)) for v in values]
    rows = dict.fromkeys(row for column in columns for row in column)
    return [dict(zip(document, (c.get(row) for c in columns), strict=True)) for row in rows]
