"""Tables in which each row holds a list of records, as Spark writes its recommendations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from recbench.notes import Note
from recbench.readers.names import USUAL_NAMES, plain_name
from recbench.readers.table import SAMPLE_ROWS, FileTable, block, cell_text
from recbench.readers.values import is_list

_OF_ITEMS = USUAL_NAMES["item"][0] | USUAL_NAMES["item"][1]


def unnested(table: FileTable, item: str | int | None) -> FileTable:
    """With a row for each record, where the items are in those. `item` is what the user named."""
    if table.names is None or not table.typed:
        return table
    outer, asked = [plain_name(name) for name in table.names], plain_name(str(item or ""))
    nested = [at for at in range(table.width) if _holds_records(table.cells(at))]
    flat = {name for at, name in enumerate(outer) if at not in nested}
    if isinstance(item, int) or (asked in flat if asked else flat & _OF_ITEMS):
        return table
    if len(nested := [at for at in nested if outer[at] == asked] or nested) != 1:
        return table
    (source,) = nested
    first = next(iter(table.blocks([source])))
    if (records := _records(first[0][:SAMPLE_ROWS])) is None:
        return table
    fields = list(pc.list_flatten(records).type)
    kept = [at for at in range(table.width) if at != source]

    def blocks(taken: Sequence[int]) -> Iterator[pa.Table]:
        own = [kept[at] for at in taken if at < len(kept)]
        for found in table.blocks([source, *own]):
            if (lists := _records(found[0])) is not None:
                around = found.drop_columns("0").take(pc.list_parent_indices(lists))
                inner, columns = pc.list_flatten(lists), iter(around.columns)
                cells = [
                    next(columns) if at < len(kept) else _field(inner, fields[at - len(kept)])
                    for at in taken
                ]
                yield block(cells, around["line"])

    names = [table.names[at] for at in kept] + [field.name for field in fields]
    for at, field in enumerate(fields, len(kept)):
        if plain_name(field.name) in _OF_ITEMS | {"id"}:
            is_asked = asked == outer[source]
            names[at] = (
                table.names[source] if is_asked else {"id": "item"}.get(names[at], names[at])
            )
            break
    head = next(blocks(range(len(names))))[:SAMPLE_ROWS].drop_columns("line")
    sample = [[cell_text(value) for value in row.values()] for row in head.to_pylist()]
    text = f"Each record in {table.title(source)} of {table.file} was read as a row."
    table.notes.append(Note("nested_records", text))
    return replace(table, names=names, sample=sample, blocks=blocks)


def _holds_records(cells: list[str]) -> bool:
    return any(cell.startswith(("[{", "[(")) for cell in cells)


def _records(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Lists of structs. A map is taken to go from items to their scores."""
    if pa.types.is_map(kind := column.type):
        entry = pa.struct([kind.key_field.with_name("item"), kind.item_field.with_name("score")])
        lists = [None if own is None else list(own) for own in column.to_pylist()]
        return pa.chunked_array([pa.array(lists, pa.list_(entry))])
    return column if is_list(column) and pa.types.is_struct(kind.value_type) else None


def _field(records: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    """In the type that it first had, since JSON leaves each block to show its own."""
    kind = pa.string() if pa.types.is_null(field.type) else field.type
    if records.type.get_field_index(field.name) < 0:
        return pa.chunked_array([pa.nulls(len(records), kind)])
    return pc.struct_field(records, field.name).cast(kind)
