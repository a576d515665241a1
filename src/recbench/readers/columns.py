"""Which column holds what: as the user says, else by its name, else by the usual order."""

import re
from collections.abc import Callable, Mapping, Sequence

from recbench.data.settings import NO_COLUMN, ROW_ORDER
from recbench.errors import RecbenchError
from recbench.readers import names
from recbench.readers.table import SHOWN_ROWS, FileTable, aligned, excerpt

Asked = Mapping[str, str | int | None]  # by role: a name, a position, or nothing
_IDS = ("user", "item")
_OFF = (NO_COLUMN, ROW_ORDER)
_NO_NAMES = (*_OFF, "null", "true", "false", "inf", "nan")  # on the command line
_OF_A_PERSON = re.compile(r"(user|customer|visitor|client|member|device|cookie).*(id|hash|key)$")


def wanted_names(asked: Asked) -> list[str]:
    return [name for name in asked.values() if isinstance(name, str) and name not in _OFF]


def choose(table: FileTable, asked: Asked, key: str) -> dict[str, int]:
    """The position of each role. `key` is for messages: data.columns or model.columns."""
    positions = {
        role: locate(table, choice, f"{key}.{role}")
        for role, choice in asked.items()
        if choice is not None and (role in _IDS or choice not in _OFF)
    }
    if len(set(positions.values())) < len(positions):
        raise RecbenchError(f"{key} takes one column of {table.file} twice. Give each its own.")
    if table.names == ["uid", "sid"] and not positions:  # MultiVAE's. Elsewhere, sid is a session
        positions = {"user": 0, "item": 1}
    roles = [role for role, choice in asked.items() if choice is None and role not in positions]
    if table.names is not None:
        _by_name(table, roles, positions, key)
    if "event" in roles and "event" not in positions:
        _events_by_values(table, positions)
    if table.names is None:
        _by_order(table, roles, positions, key)
    if missing := [role for role in _IDS if role not in positions]:
        raise _cannot_tell(table, missing, key)
    return {role: positions[role] for role in asked if role in positions}


def describe(table: FileTable, positions: dict[str, int], key: str) -> str:
    taken = [f"{role} from {table.title(at)}" for role, at in positions.items()]
    note = f"From {table.file}, took {', '.join(taken)}."
    if unused := [at for at in range(table.width) if at not in positions.values()]:
        note += f" Not used: {listing(table, unused)}."
    return note + f" It has no header; {key} sets another order." * (table.names is None)


def listing(table: FileTable, positions: Sequence[int]) -> str:
    return ", ".join(map(table.title, positions[:12])) + (", ..." if len(positions) > 12 else "")


def overview(table: FileTable) -> str:
    if table.names is not None:
        return f"Its columns are {listing(table, range(table.width))}."
    cells = ", ".join(f"{at}: {excerpt(cell)}" for at, cell in enumerate(table.sample[0][:8]))
    return f"It has no header, and its first row is {cells}."


def first_rows(table: FileTable) -> str:
    """For the end of a message."""
    rows = [*filter(None, [table.names]), *table.sample[:SHOWN_ROWS]]
    return f"\n{table.file} begins:\n{aligned(rows)}"


def key_value(table: FileTable, at: int) -> str:
    """How a key names this column: by its name if that is easy to type, and else by position."""
    name = table.names[at] if table.names else ""
    is_easy = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name.lower() not in _NO_NAMES
    return name if is_easy and list(table.names or ()).count(name) == 1 else str(at)


def _cannot_tell(table: FileTable, roles: Sequence[str], key: str) -> RecbenchError:
    keys = " and ".join(f"{key}.{role}" for role in roles)
    message = (
        f"Cannot tell which column of {table.file} is the {' and which the '.join(roles)}. "
        f"{overview(table)} Set {keys}, by name or by position from 0."
    )
    if table.names is None and key.startswith("data") and table.unit == "line":
        message += " If each line is a user and its items, set data.format=lists."
    return RecbenchError(message)


def locate(table: FileTable, choice: str | int, key: str) -> int:
    header = list(enumerate(table.names or ()))
    plain = isinstance(choice, str) and names.plain_name(choice)
    found = [at for at, name in header if name == choice]
    found = found or [at for at, name in header if plain and names.plain_name(name) == plain]
    if len(found) == 1:
        return found[0]
    if not found and str(choice).isdecimal() and int(choice) < table.width:
        return int(choice)
    raise RecbenchError(
        f"{key}={choice} {'fits several columns' if found else 'is not a column'} of {table.file}. "
        f"{overview(table)} Give a name, or a position from 0 to {table.width - 1}."
    )


def _by_name(table: FileTable, roles: list[str], positions: dict[str, int], key: str) -> None:
    plain = [names.plain_name(name) for name in table.names or ()]
    for role in roles:
        for tier in names.USUAL_NAMES[role]:
            free = [at for at in range(table.width) if at not in positions.values()]
            found = [at for at in free if plain[at] in tier and _fits(role, tier, table.cells(at))]
            if found and tier is not names.USUAL_NAMES[role][0]:
                found += [at for at in free if at not in found and _rivals(role, table, at)]
            if len(found) > 1:
                raise RecbenchError(
                    f"{table.file} has {len(found)} likely {role} columns: "
                    f"{listing(table, found)}. Choose one with {key}.{role}, by name or by "
                    f"position ({' or '.join(map(str, found))}).{first_rows(table)}"
                )
            if found:
                positions[role] = found[0]
                break


def _rivals(role: str, table: FileTable, at: int) -> bool:
    """Whether a column of an unusual name may fit better than a session or a true rating does."""
    name = names.plain_name(table.title(at))
    if role == "score" and table.names and table.names[at]:
        cells = table.cells(at)
        is_timed = any(name in tier for tier in names.USUAL_NAMES["timestamp"])
        return not is_timed and all(map(names.is_number, cells)) and _has_fraction(cells)
    return role == "user" and _OF_A_PERSON.search(name) is not None


def _has_fraction(cells: list[str]) -> bool:
    return any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)


def _events_by_values(table: FileTable, positions: dict[str, int]) -> None:
    for at in range(2 * (table.names is None), table.width):
        cells = [names.plain_name(cell[:30]) for cell in table.cells(at)]
        known = sum(cell in names.EVENT_WORDS for cell in cells)
        if at not in positions.values() and 2 * known > len(cells):
            positions["event"] = at
            return


def _fits(role: str, tier: set[str], cells: list[str]) -> bool:
    """A label may as well be a record label, and a prediction may be a score."""
    if role == "rating":
        values = {value for cell in cells for value in re.findall(r"[^\s,;|\[\]]+", cell.lower())}
        if tier is names.LABEL_NAMES:
            return bool(values) and values <= {*names.LABELS, *names.MISSING}
        is_words = bool(cells) and all(" " in cell and "[" not in cell for cell in cells)
        if is_words:
            return all(map(names.is_number, values))
        return not cells or any(names.is_number(v) or v in names.LABELS for v in values)
    if tier is names.LIST_NAMES:
        return all(re.fullmatch(rf"\[.*\]|{names.ID_LIST}", cell) for cell in cells)
    return role != "event" or not any(cell[0] in "[{" for cell in cells)


def _by_order(table: FileTable, roles: list[str], positions: dict[str, int], key: str) -> None:
    """With no header: user and item come first, and the rest are told by their values."""

    def mostly(test: Callable[[str], object], at: int) -> bool:
        return 2 * sum(bool(test(cell)) for cell in table.cells(at)) > len(table.cells(at))

    told = bool(positions.keys() & set(_IDS))
    free = [at for at in range(table.width) if at not in positions.values() and table.cells(at)]
    for role in _IDS:
        if role in roles and free:
            if mostly(names.is_date, free[0]) or mostly(re.compile(r"\d+\.\d+$").match, free[0]):
                raise _cannot_tell(table, [role for role in _IDS if role in roles], key)
            positions[role] = free.pop(0)
    times = [at for at in free if mostly(names.is_time, at)]
    numbers = [at for at in free if at not in times and mostly(names.is_number, at)]
    time_first = not times and free and mostly(re.compile(r"1\d{9}(\d{3})*$").match, 0)
    if not told and (time_first or len(free) > len(times[:1]) + len(numbers[:1])):
        raise _cannot_tell(table, _IDS, key)
    if "timestamp" in roles and times:
        if len(times) > 1:
            raise _cannot_tell(table, ["timestamp"], key)
        positions["timestamp"] = times[0]
    if len(numbers) == 1 and {positions.get(role) for role in _IDS} == {0, 1}:
        # Among further columns, a large number is more likely a category or a price.
        is_alone = table.width == 3 + bool(times)
        if "rating" in roles:
            if is_alone or mostly(re.compile(r"-?(\d|10)([.,]\d+)?$").match, numbers[0]):
                positions["rating"] = numbers[0]
        elif "score" in roles and "rank" not in positions:
            if "rank" in roles and all(map(str.isdecimal, table.cells(numbers[0]))):
                raise RecbenchError(
                    f"Column {numbers[0]} of {table.file} may hold scores or ranks. Set "
                    f"{key}.score={numbers[0]} or {key}.rank={numbers[0]}."
                )
            positions["score"] = numbers[0]
