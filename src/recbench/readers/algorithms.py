"""A file of recommendations that holds the lists of several algorithms, seeds or epochs."""

import shlex
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from recbench.errors import RecbenchError
from recbench.readers.columns import first_rows, key_value
from recbench.readers.names import ALGORITHM_NAMES, plain_name
from recbench.readers.rows import Rows
from recbench.readers.table import FileTable
from recbench.readers.unused import count_values, list_values, unused_columns
from recbench.readers.values import Column

_MOST = 50  # algorithms


def suspects(table: FileTable, positions: dict[str, int]) -> list[int]:
    """The unused columns with few values at first, led by those with a telling name."""
    found = [
        (name not in ALGORITHM_NAMES, at)
        for at, name, values in unused_columns(table, positions)
        if 0 < len(values) <= _MOST
    ]
    return [at for _, at in sorted(found)]


def keep_one(rows: Rows, unused: Sequence[int], chosen: str | None) -> None:
    """Keep the rows of the chosen algorithm. With none chosen, there must be only one."""
    table, at = rows.table, rows.positions.get("algorithm")
    if at is None:
        at = next((at for at in unused if _parts_lists(rows, at, chosen)), None)
    if at is None and chosen is not None:
        raise RecbenchError(
            f"model.algorithm is set, but no column of {table.file} seems to name algorithms. "
            "Name it with model.columns.algorithm."
        )
    if at is not None:
        column = rows.unused(at) if at in unused else rows["algorithm"]
        counts = count_values(column)
        if chosen not in counts and (chosen is not None or len(counts) > 1):
            example = shlex.quote(f"model.algorithm={next(iter(counts))}")
            raise RecbenchError(
                f"{table.file} holds several sets of lists, which {column.title} tells apart: "
                f"{list_values(counts)}. Choose one, as in {example}. If they are one set, set "
                f"model.columns.algorithm=none.{first_rows(table)}"
            )
        if chosen is not None:
            rows.drop(pc.not_equal(pc.utf8_trim_whitespace(column.text()), chosen))
        for other in (one for one in unused if one != at and _parts_lists(rows, one, None)):
            raise RecbenchError(
                f"The lists of {chosen} in {table.file} are of several kinds, which "
                f"{table.title(other)} tells apart. Save each kind to a file of its own. If they "
                f"are one set, set model.columns.algorithm={key_value(table, at)}."
            )
        rows.positions = rows.positions | {"algorithm": at}
    rows.cells = rows.cells.select([*(rows.positions.keys() - {"algorithm"}), "line"])


def _parts_lists(rows: Rows, at: int, chosen: str | None) -> bool:
    """By its name, or because a user's items or ranks start again under each of its values."""
    column = rows.unused(at)
    values = pc.count_distinct(column.text()).as_py()
    if plain_name(column.title) in ALGORITHM_NAMES:
        return values > 1 or chosen is not None
    repeated = rows["rank" if "rank" in rows.positions else "item"]
    if not 1 < values <= _MOST or pa.types.is_nested(repeated.values.type):
        return False
    apart, together = _distinct(rows["user"], repeated, column), _distinct(rows["user"], repeated)
    return apart == len(rows.cells) and together <= 0.9 * apart


def _distinct(*columns: Column) -> int:
    table = pa.table({str(at): column.text() for at, column in enumerate(columns)})
    return len(table.group_by(table.column_names).aggregate([]))
