"""The chosen columns of a table, with one row for each pair of a user and an item."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recbench.data.log import Ids
from recbench.notes import Note
from recbench.readers.columns import describe
from recbench.readers.names import ID_LIST, LIST_NAMES, plain_name
from recbench.readers.table import FileTable, excerpt
from recbench.readers.values import Column, as_text, matches, read_ids


@dataclass(eq=False)
class Rows:
    table: FileTable
    positions: dict[str, int]  # by role
    key: str  # of the settings, for messages
    cells: pa.Table  # a column for each role, and the line

    @classmethod
    def load(cls, table: FileTable, positions: dict[str, int], key: str) -> "Rows":
        if not table.from_lists:  # which have said how they are read
            table.notes.append(Note("columns", describe(table, positions, key)))
        cells = table.load(list(positions.values())).rename_columns([*positions, "line"])
        rows = cls(table, positions, key, cells)
        if table.names and all(cells[role].type == pa.string() for role in ("user", "item")):
            user, item = (pc.equal(cells[r], table.names[positions[r]]) for r in ("user", "item"))
            if count := rows.drop(pc.and_(user, item)):  # files that were joined end to end
                table.notes.append(
                    Note(
                        "repeated_header",
                        f"Skipped repeats of the header of {table.file}: {count:,}.",
                    )
                )
        return rows

    def __getitem__(self, role: str) -> Column:
        place, title = (
            f"{self.table.file}, {self.table.unit}",
            self.table.title(self.positions[role]),
        )
        return Column(self.cells[role], self.cells["line"], place, role, title, self.key)

    def drop(self, chosen: Any) -> int:
        if count := pc.sum(chosen).as_py() or 0:
            self.cells = self.cells.filter(pc.invert(chosen).fill_null(True))
        return count

    def ids(self) -> tuple[Ids, ...]:
        with ThreadPoolExecutor(2) as pool:  # the costliest step of reading; Arrow frees the GIL
            return tuple(pool.map(read_ids, (self["user"], self["item"])))

    def unpack_lists(self, format: str | None) -> None:
        """Where a cell holds several items, give each a row."""
        items = self.cells["item"]
        if not pa.types.is_nested(items.type) and self._holds_lists(format):
            bare = pc.replace_substring_regex(as_text(items), r"""[\s,;|\[\]'"]+""", " ")
            items = pc.split_pattern(pc.utf8_trim_whitespace(bare), " ")
            items = pc.if_else(pc.equal(pc.list_element(items, 0), ""), None, items)
        if hasattr(items.type, "value_type"):
            others = self.cells.drop_columns("item").take(pc.list_parent_indices(items))
            self.cells = others.append_column("item", pc.list_flatten(items))
            self.table.notes.append(
                Note("list_cells", f"Each item cell of {self.table.file} was read as a list.")
            )

    def _holds_lists(self, format: str | None) -> bool:
        """An id may hold a space too, so it takes a plural name, or one row for each user."""
        table, at = self.table, self.positions["item"]
        first = pa.array(table.cells(at), pa.string())
        several = matches(first, r"[\s,;|\[]")
        if table.from_lists:  # they were split at their separator alone
            first = self["item"].text()[:1000]
            several = matches(first, r'[\s,;|\["]')
        if format == "table" or not several.any() or not matches(first, f"^{ID_LIST}$").all():
            return False
        if table.names is None:
            users = pc.count_distinct(self.cells["user"]).as_py()
            certain = table.width == 2 and users == len(self.cells)
        else:
            certain = format == "lists" or plain_name(table.names[at]) in LIST_NAMES
        if not certain and several.mean() > 0.5:
            table.notes.append(
                Note.warning(
                    "possible_lists",
                    f"cells such as {excerpt(first[several.argmax()])} in {table.file} were "
                    "each read as one item. If they are lists, name their column 'items'.",
                )
            )
        return certain
