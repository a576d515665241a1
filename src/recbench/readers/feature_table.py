"""Read the rows of a table of items that belong to a catalogue."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.settings import FeatureSettings
from recbench.errors import RecbenchError
from recbench.readers import feature_cells as cells
from recbench.readers.columns import listing, locate, overview
from recbench.readers.names import USUAL_NAMES, plain_name
from recbench.readers.table import FileTable, excerpt
from recbench.readers.values import Column, read_ids

KEY = "data.features"
_ROLES = ("tags", "numbers", "text")
_INDEX = ("", "Unnamed: 0", "__index_level_0__")  # as pandas saves one that has no name


@dataclass(eq=False)
class FeatureRows:
    """In the catalogue's order."""

    file: str
    ids: str  # the title of their column
    roles: str  # in words
    has_row: NDArray[np.bool_]
    numbers: NDArray[np.float32]  # [items, d], with NaN for what is not given
    texts: list[str] | None
    tags: set[tuple[int, int, str]] = field(default_factory=set)  # item, column and tag
    stranger: str | None = None  # an id of the table that is not in the catalogue


def read_rows(table: FileTable, settings: FeatureSettings, item_ids: np.ndarray) -> FeatureRows:
    """Block by block, so that a large table takes little more memory than its numbers."""
    if not table.sample:
        raise RecbenchError(f"{table.file} is empty: it has no item to read.")
    if table.names is None and not table.sample[0][0].strip():
        raise RecbenchError(
            f"{table.file} begins with an empty cell. If that is a header, set {KEY}.header=true."
        )
    item, roles = _choose(table, settings)
    taken = list(dict.fromkeys([item, *(at for own in roles.values() for at in own)]))
    vectors = {at for at in roles["numbers"] if any(map(cells.is_vector, table.cells(at)[:20]))}
    catalogue, n = pa.array(item_ids, pa.string()), len(item_ids)
    words = [f"{role} from {listing(table, own)}" for role, own in roles.items() if own]
    texts = [""] * n if roles["text"] else None
    rows = FeatureRows(
        table.file,
        table.title(item),
        "; ".join(words),
        np.zeros(n, bool),
        np.empty((n, 0), np.float32),
        texts,
    )
    numbers: dict[int, NDArray[np.float32]] = {}
    marked = set()  # the columns of tags in which a comma parts nothing

    def column(block: pa.Table, at: int, role: str) -> Column:
        place = f"{table.file}, {table.unit}"
        return Column(block[taken.index(at)], block["line"], place, role, table.title(at), KEY)

    for block in filter(len, table.blocks(taken)):
        ids = read_ids(column(block, item, "item")).text()
        marked |= {at for at in roles["tags"] if cells.marks_its_tags(column(block, at, "tags"))}
        places = pc.index_in(ids, catalogue).fill_null(-1).to_numpy()
        if (unknown := places < 0).any():
            rows.stranger = rows.stranger or ids[int(unknown.argmax())].as_py()
            block, places = block.filter(~unknown), places[~unknown]
        if roles["numbers"] or roles["text"]:  # tags alone may have a row each
            _refuse_second_rows(table, item_ids, places, rows.has_row)
        rows.has_row[places] = True
        for at in roles["tags"]:
            found = zip(places.tolist(), cells.read_tags(column(block, at, "tags")), strict=True)
            rows.tags.update((place, at, tag) for place, tags in found for tag in tags)
        for at in roles["numbers"]:
            values = cells.read_values(
                column(block, at, "numbers"), at in vectors, settings.decimal
            )
            if width := values.shape[1]:
                if at not in numbers:
                    numbers[at] = np.full((n, width), np.nan, np.float32)
                if width != numbers[at].shape[1]:
                    raise RecbenchError(
                        f"The vectors in {table.title(at)} of {table.file} have {width:,} or "
                        f"{numbers[at].shape[1]:,} numbers. Give them all one length."
                    )
                numbers[at][places] = values
        if texts is not None:
            parts = [cells.read_text(column(block, at, "text")) for at in roles["text"]]
            for place, *own in zip(places.tolist(), *parts, strict=True):
                texts[place] = " ".join(filter(None, own))
    rows.tags = {
        (place, at, one.strip())
        for place, at, tag in rows.tags
        for one in ([tag] if at in marked else re.split("[,;]", tag))
        if one.strip()
    }
    if filled := [numbers.pop(at) for at in roles["numbers"] if at in numbers]:
        rows.numbers = filled[0] if len(filled) == 1 else np.concatenate(filled, axis=1)
    return rows


def _choose(table: FileTable, settings: FeatureSettings) -> tuple[int, dict[str, list[int]]]:
    """The column of the ids, and those of each role."""
    roles = {
        role: [locate(table, choice, f"{KEY}.{role}") for choice in getattr(settings, role)]
        for role in _ROLES
    }
    if settings.item is not None:
        item = locate(table, settings.item, f"{KEY}.item")
    else:
        item = 0 if table.from_lists or table.names is None else _named_item(table)
    if any(roles.values()):
        return item, roles
    others = [at for at in range(table.width) if at != item and table.cells(at)]
    if table.from_lists:
        return item, roles | {"tags": others}
    others = [at for at in others if table.names is None or table.names[at] not in _INDEX]
    numeric = [at for at in others if all(map(cells.is_numeric, table.cells(at)[:20]))]
    if others and numeric == others and not _has_whole_lists(table, others):
        return item, roles | {"numbers": others}
    raise RecbenchError(
        f"Say what the columns of {table.file} hold, with {KEY}.tags, {KEY}.text or "
        f"{KEY}.numbers. {overview(table)}"
    )


def _has_whole_lists(table: FileTable, columns: list[int]) -> bool:
    """Lists of whole numbers may as well be those of tags."""
    lists = [cell for at in columns for cell in table.cells(at)[:20] if cell.startswith("[")]
    return bool(lists) and not any("." in cell for cell in lists)


def _named_item(table: FileTable) -> int:
    names = [plain_name(name) for name in table.names or ()]
    # Beside an id of its own, an artist_id is no item's.
    for tier in ({"item", "itemid"}, USUAL_NAMES["item"][0] | {"id"}, set(map(plain_name, _INDEX))):
        if len(found := [at for at, name in enumerate(names) if name in tier]) == 1:
            return found[0]
        if found:
            break
    raise RecbenchError(
        f"Cannot tell which column of {table.file} has the items' ids. {overview(table)} Set "
        f"{KEY}.item, by name or by position from 0."
    )


def _refuse_second_rows(
    table: FileTable, item_ids: np.ndarray, places: np.ndarray, seen: NDArray[np.bool_]
) -> None:
    distinct, counts = np.unique(places, return_counts=True)
    if len(twice := distinct[(counts > 1) | seen[distinct]]):
        raise RecbenchError(
            f"{table.file} has several rows for the item {excerpt(item_ids[twice[0]])}. Keep one, "
            f"or name another column of ids with {KEY}.item."
        )
