"""Which of a table's other columns are axes, and which of their labels are the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from recbench.axes import AXES
from recbench.phrases import listed

Columns = dict[str, list[str]]
_OF_A_PROTOCOL = re.compile(
    r"(?i)protocol|setting|split|sampl|negative|candidate|filter|eval|task|scenario|benchmark"
)


def descriptions(columns: Columns, axes: Sequence[str], replicates: Sequence[str]) -> list[str]:
    """The columns that say something of each model or each result, such as a year or a link.

    As axes they would keep apart the models that the table is there to compare.
    """
    models = columns["model"]
    found = []
    for name in axes:
        pairs = {pair for pair in zip(models, columns[name], strict=True) if pair[0]}
        values = {value for _, value in pairs}
        if name in AXES or _OF_A_PROTOCOL.search(name) or len(values) < 2:
            continue
        filled = [value for _, value in pairs if value]
        if len(pairs) == len({model for model, _ in pairs}) or len(filled) == len(set(filled)):
            found.append(name)
    keys = ["model", *replicates, *axes]
    for name in list(found):  # one that alone tells two rows apart is an axis after all
        rest = [key for key in keys if key != name]
        if _count_distinct(columns, rest) < _count_distinct(columns, keys):
            found.remove(name)
        else:
            keys = rest
    return found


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
