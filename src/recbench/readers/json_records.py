"""JSON: an object per line, or one document that holds the rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from recbench.data.settings import FeatureSettings, Reading
from recbench.errors import RecbenchError
from recbench.notes import Note
from recbench.readers.names import USUAL_NAMES, header_strength, is_number, plain_name
from recbench.readers.stream import text_blocks
from recbench.readers.table import SAMPLE_ROWS, FileTable, block, cell_text, excerpt

Records = tuple[Sequence[int], list[dict[str, Any]]]  # the lines' numbers, and their objects
Parts = Callable[[], Iterable[Records]]


def _float_text(digits: str) -> str:
    """Every digit is kept, and a whole number is the same id with or without its point.

    >>> [_float_text(digits) for digits in ("7.0", "1e3", "0.12345678901234567890")]
    ['7', '1000', '0.1234567890123456789']
    """
    if "e" in digits.lower():
        return f"{Decimal(digits).normalize():f}" if 0 < abs(float(digits)) < 1e20 else digits
    return digits.rstrip("0").removesuffix(".")


_DECODER = json.JSONDecoder(parse_int=str, parse_float=_float_text)


def open_json(path: Path, reading: Reading, head: str) -> FileTable:
    def lines() -> Iterator[Records]:
        return (_parse_lines(text, line, path.name) for line, text in text_blocks(path, reading))

    of_items = reading if isinstance(reading, FeatureSettings) else None
    table = _table if of_items else partial(_log_table, baskets=reading.format == "baskets")
    first, _, rest = head.strip().partition("\n")
    if first.startswith("{") and rest.lstrip().startswith("{"):
        return table(path.name, lines, "line")
    text = "\n" * (reading.skip_rows or 0) + "".join(t for _, t in text_blocks(path, reading))
    document = _parse(text, range(1, len(text) + 2), path.name)
    rows = _items_of(document, of_items) if of_items else _rows_of(document)
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise RecbenchError(
            f"{path.name} is JSON, but holds no list of interactions. Write one object per "
            'interaction, such as {"user": "u1", "item": "i7"}.'
        )
    return table(path.name, lambda: [(range(1, len(rows) + 1), rows)], "record")


def _first(parts: Parts) -> list[dict[str, Any]]:
    first: list[dict[str, Any]] = []
    for _, records in parts():
        if len(first := first + records[:SAMPLE_ROWS]) >= SAMPLE_ROWS:
            break
    return first


def _log_table(file: str, parts: Parts, unit: str, baskets: bool) -> FileTable:
    """Where a record is a user and what belongs to it, that may be baskets or scored items."""
    first = _first(parts)
    if not baskets and (scored := _scores_key(first)):
        return _table(file, lambda: ((n, _with_scores(scored, own)) for n, own in parts()), unit)
    if not (key := _basket_key(first)):
        return _table(file, parts, unit)
    if not baskets:
        _refuse_tuples(file, [record.get(key) for record in first])
    table = _table(file, lambda: (_by_basket(key, *part, file) for part in parts()), unit)
    text = f"{file} has lists of baskets, so a basket's place stands for its time."
    table.notes.append(Note("baskets", text))
    return replace(table, from_baskets=True)


def _table(file: str, parts: Parts, unit: str) -> FileTable:
    first = _first(parts)
    keys = list(dict.fromkeys(key for record in first for key in record))

    def column(key: str, numbers: Sequence[int], records: list[dict[str, Any]]) -> pa.Array:
        values = [record.get(key) for record in records]
        given = [record[key] for record in first if record.get(key) is not None]
        is_list = bool(given) and all(isinstance(value, list) for value in given)
        with suppress(pa.ArrowException, UnicodeError):
            if is_list and any(isinstance(one, dict) for own in given for one in own[:1]):
                return pa.array(values)
            return pa.array(values, pa.list_(pa.string()) if is_list else pa.string())
        for number, value in zip(numbers, values, strict=True):
            if value is not None and (
                is_list != isinstance(value, list) or isinstance(value, dict)
            ):
                raise RecbenchError(
                    f"{file}, {unit} {number:,}: {excerpt(key)} holds {excerpt(value)}, not a "
                    f"{'list' if is_list else 'single value'}. Write one object per interaction."
                )
        return pa.array([[*map(cell_text, v or ())] if is_list else cell_text(v) for v in values])

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        return (block([column(keys[at], *part) for at in taken], part[0]) for part in parts())

    sample = [[cell_text(record.get(key)) for key in keys] for record in first]
    return FileTable(file, [cell_text(key) for key in keys], sample, blocks, unit=unit, typed=True)


def _scores_key(records: list[dict[str, Any]]) -> str | None:
    """Where a record is a user and either {item: score} or [[item, score]], the key of that."""
    for key in records[0] if records and all(len(record) == 2 for record in records) else ():
        filled = [record[key] for record in records if record.get(key)]
        pairs = [pair for value in filled for pair in _pairs(value) or [(None, None)]]
        if not pairs or not all(isinstance(s, str) and is_number(s) for _, s in pairs):
            continue
        # Two whole numbers may as well be a basket, and a record may have fields of numbers.
        if isinstance(filled[0], list) and any("." in score for _, score in pairs):
            return key
        if isinstance(filled[0], dict) and not header_strength(list(filled[0]), ()):
            return key
    return None


def _pairs(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return list(value.items())
    is_pairs = isinstance(value, list) and all(_is_basket(one) and len(one) == 2 for one in value)
    return value if is_pairs else []


def _with_scores(key: str, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What is no list of pairs stays as it is, and is refused with its line."""
    return [
        {name: value for name, value in record.items() if name != key}
        | {"item": [item for item, _ in pairs], "score": [score for _, score in pairs]}
        if (pairs := _pairs(record.get(key))) or not record.get(key)
        else record | {"item": cell_text(record[key])}
        for record in records
    ]


def _basket_key(records: list[dict[str, Any]]) -> str | None:
    """Where a record is a user and a list of lists, the key of that."""
    for record in records if all(len(record) == 2 for record in records) else ():
        for key, value in record.items():
            if isinstance(value, list) and value and isinstance(value[0], list):
                return key
    return None


def _refuse_tuples(file: str, lists: list[Any]) -> None:
    inner = [one for own in lists if isinstance(own, list) for one in own if isinstance(one, list)]
    if len(sizes := set(map(len, inner))) == 1 and sizes != {1}:
        raise RecbenchError(
            f"The inner lists of {file} all have one length, so {excerpt(inner[0])} may be a "
            "basket, or an item with its rating or time. Set data.format=baskets for the first. "
            "For the second, write one object per interaction."
        )


def _by_basket(
    key: str, numbers: Sequence[int], records: list[dict[str, Any]], file: str
) -> Records:
    found: tuple[list[int], list[dict[str, Any]]] = [], []
    for number, record in zip(numbers, records, strict=True):
        baskets, others = record.get(key), {k: v for k, v in record.items() if k != key}
        if not isinstance(baskets, list) or not all(map(_is_basket, baskets)):
            raise RecbenchError(
                f"{file} has lists of baskets, but also {excerpt(baskets)}. Write each basket as "
                "a list of items."
            )
        for place, basket in enumerate(baskets, 1):
            found[0].append(number)
            found[1].append(others | {"item": basket, "timestamp": str(place)})
    return found


def _is_basket(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(one, list | dict) for one in value)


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
    if len(tables) == 1 and not _is_by_user(document, tables[0][0]):
        return tables[0]
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list):
        fits = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return fits and [dict(zip(map(str, names), row, strict=True)) for row in data]
    if not _holds_collections(document):
        return [document]
    if header_strength(list(document), ()) < 2:
        return [{"user": user} | _as_fields(own) for user, own in document.items()]
    return _by_columns(document)


def _holds_collections(document: Any) -> bool:
    return isinstance(document, dict) and all(isinstance(v, list | dict) for v in document.values())


def _is_by_user(document: dict[str, Any], record: dict[str, Any]) -> bool:
    """Whether the keys of the document are users, as its records name none."""
    names = {plain_name(key) for key in record}
    is_anonymous = not any(names & tier for tier in USUAL_NAMES["user"])
    return is_anonymous and all(any(map(str.isdigit, key)) for key in document)


def _as_fields(own: Any) -> dict[str, Any]:
    """What a user's key leads to: items, or named lists such as {"items": [], "scores": []}."""
    return own if isinstance(own, dict) and header_strength(list(own), ()) else {"item": own}


def _items_of(document: Any, reading: FeatureSettings) -> Any:
    """The rows of a table of items, also from {item: {column: value}} or {item: [values]}."""
    if not _holds_collections(document) or "data" in document:
        return _rows_of(document)
    values = list(document.values())
    ids = USUAL_NAMES["item"][0] | {"id", plain_name(str(reading.item))} - set(map(str, range(10)))
    if any(plain_name(key) in ids for key in document):
        return _by_columns(document)
    if all(isinstance(value, dict) for value in values):
        return [{"item": item} | row for item, row in document.items()]
    if len(values) == 1:
        return _rows_of(document)
    return [{"item": item, "values": own} for item, own in document.items()]


def _by_columns(document: dict[str, Any]) -> list[dict[str, Any]]:
    columns = [v if isinstance(v, dict) else dict(enumerate(v)) for v in document.values()]
    rows = dict.fromkeys(row for column in columns for row in column)
    return [dict(zip(document, (c.get(row) for c in columns), strict=True)) for row in rows]
