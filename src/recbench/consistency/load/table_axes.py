"""Which of a table's other columns are axes, and which of their labels are the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

from recbench.axes import AXES
from recbench.phrases import listed

Columns = dict[str, list[str]]
_OF_A_PROTOCOL = re.compile(
    r"(?i)protocol|setting|split|sampl|negative|candidate|filter|eval|task|scenario|benchmark"
)


def descriptions(columns: Columns, axes: Sequence[str], replicates: Sequence[str]) -> list[str]:
    """The columns that tell no two results of one model apart, such as a year, a link or a remark.

    As axes they would only keep apart the models that the table is there to compare.
    """
    keys, found = ["model", *replicates, *axes], set()
    sizes = {name: len(set(compress(columns[name], columns["model"]))) for name in axes}
    # Of two that vary together, the one with more values is the less likely axis.
    for name in sorted(axes, key=sizes.__getitem__)[::-1]:
        if name in AXES or _OF_A_PROTOCOL.search(name) or sizes[name] < 2:
            continue
        rest = [key for key in keys if key != name]
        if _count_distinct(columns, rest) == _count_distinct(columns, keys):
            keys = rest
            found.add(name)
    return [name for name in axes if name in found]


def spell_alike(
    columns: Columns, names: Sequence[str], keys: Sequence[str], source: str
) -> list[str]:
    """Give labels that differ only in case their commonest spelling, and say where that was done.

    Labels that alone tell two rows apart are left as they are. `keys` are the columns that do that.
    """
    notes = []
    for name in names:
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for cell in columns[name]:
            spellings[" ".join(cell.casefold().split()).rstrip(".")][cell] += 1
        for alike in (alike for alike in spellings.values() if len(alike) > 1):
            usual, shown = alike.most_common(1)[0][0], listed(sorted(map(repr, alike)))
            cells = [usual if cell in alike else cell for cell in columns[name]]
            if _count_distinct(columns | {name: cells}, keys) == _count_distinct(columns, keys):
                columns[name] = cells
                notes.append(f"{shown} in {source} were all read as {usual!r}.")
            else:
                notes.append(
                    f"{shown} in {source} look alike, but each has a result of its own, so they "
                    "count as different. If they are one, spell them alike and remove the repeat."
                )
    return notes


def _count_distinct(columns: Columns, names: Iterable[str]) -> int:
    return len(set(zip(*(columns[name] for name in names), strict=True)))
