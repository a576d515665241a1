"""Write a split as files that any tool can read, and that data=presplit reads back exactly."""

import json
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recbench.data.part import Part
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.files import atomic

_ROWS_AT_ONCE = 1 << 18


def write_split(split: Split, out: Path) -> list[str]:
    """Write a file for each part, and counts.json. A failure leaves older files alone."""
    tables = {f"{name}.tsv": part.targets for name, part in split.parts.items()}
    histories = {"valid_in.tsv": split.valid.history, "test_in.tsv": split.test.history}
    tables |= {name: rows for name, rows in histories.items() if len(rows)}
    users, items = _cells(split.user_ids), _cells(split.item_ids)
    summary = {**split.counts, "split_fingerprint": split.fingerprint}
    try:
        with ExitStack() as files:
            for name, part in tables.items():
                _write_part(part, users, items, files.enter_context(atomic(out / name)))
            counts = files.enter_context(atomic(out / "counts.json"))
            counts.write_text(json.dumps(summary, indent=2) + "\n")
        for name in histories.keys() - tables.keys():  # of an earlier export
            (out / name).unlink(missing_ok=True)
    except OSError as error:
        raise RecbenchError(
            f"Cannot write the split to {out}: {error.strerror}. Choose another folder."
        ) from None
    return list(tables)


def _cells(ids: NDArray[np.object_]) -> pa.Array:
    """Ids as typed, in quotes only if they hold a tab or a quote. Arrow's writer quotes all."""
    text = pa.array(ids, pa.string())
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '["\t]'), quoted, text)


def _write_part(part: Part, users: pa.Array, items: pa.Array, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("user\titem\n" if part.timestamps is None else "user\titem\ttimestamp\n")
        order = np.arange(len(part)) if part.file_rows is None else part.file_rows.argsort()
        for start in range(0, len(part), _ROWS_AT_ONCE):
            rows = order[start : start + _ROWS_AT_ONCE]
            columns = [users.take(part.users[rows]), items.take(part.items[rows])]
            if part.timestamps is not None:
                columns.append(pa.array(part.timestamps[rows]).cast(pa.string()))
            file.write("\n".join(pc.binary_join_element_wise(*columns, "\t").to_pylist()) + "\n")
