"""The chosen columns of a table, with one row for each pair of a user and an item."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from recbench.data.log import Ids
from recbench.notes import Note
from recbench.readers.columns import describe
from recbench.readers.table import SHOWN_ROWS, FileTable, aligned, cell_text
from recbench.readers.values import Column, read_ids


@dataclass(eq=False)
class Rows:
    table: FileTable
    positions: dict[str, int]  # by role
    key: str  # of the settings, for messages
    cells: pa.Table  # a column for each role, and the line

    @classmethod
    def load(
        cls, table: FileTable, positions: dict[str, int], key: str, suspects: Collection[int] = ()
    ) -> "Rows":
        """The `suspects` are unused columns, which are loaded to be looked at."""
        if not table.from_lists:  # which have said how they are read
            table.notes.append(Note("columns", describe(table, positions, key)))
        cells = table.load([*positions.values(), *suspects])
        cells = cells.rename_columns([*positions, *map(str, suspects), "line"])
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
        return self._column(role, self.positions[role], role)

    def unused(self, at: int) -> Column:
        return self._column(str(at), at, "unused")

    def forget_unused(self) -> None:
        self.cells = self.cells.select([*self.positions, "line"])

    def _column(self, name: str, at: int, role: str) -> Column:
        place = f"{self.table.file}, {self.table.unit}"
        return Column(
            self.cells[name], self.cells["line"], place, role, self.table.title(at), self.key
        )

    def drop(self, chosen: Any) -> int:
        if count := pc.sum(chosen).as_py() or 0:
            self.cells = self.cells.filter(pc.invert(chosen).fill_null(True))
        return count

    def ids(self) -> tuple[Ids, ...]:
        with ThreadPoolExecutor(2) as pool:  # the costliest step of reading; Arrow frees the GIL
            return tuple(pool.map(read_ids, (self["user"], self["item"])))

    def shown(self, chosen: Any) -> str:
        """The first of these rows as they were read, for the end of a message."""
        roles = [role for role in self.positions if role != "history"]
        some = self.cells.select(["line", *roles]).take(chosen[:SHOWN_ROWS]).to_pylist()
        rows = [[self.table.unit, *roles], *([*map(cell_text, row.values())] for row in some)]
        return f"\nThey were read as:\n{aligned(rows)}"
