"""Which column holds what: as the user says, else by its name, else by the usual order."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from recbench.data.readers import names
from recbench.data.readers.table import Table, excerpt
from recbench.data.readers.values import Column
from recbench.data.settings import NO_COLUMN, ROW_ORDER
from recbench.errors import RecbenchError

Asked = Mapping[str, str | int | None]  # by role: a name, a position, or nothing
_IDS = ("user", "item")


def wanted_names(asked: Asked) -> list[str]:
    return [name for name in asked.values() if isinstance(name, str) and not _is_off(name)]


def _is_off(choice: str | int | None) -> bool:
    return choice in (NO_COLUMN, ROW_ORDER)


@dataclass(frozen=True)
class Choice:
    """The columns taken from a table."""

    table: Table
    positions: dict[str, int]  # by role
    key: str  # of the settings, for messages: data.columns or model.columns

    def load(self) -> tuple[dict[str, Column], tuple[str, ...]]:
        cells = self.table.load(list(self.positions.values()))
        place = f"{self.table.file}, {self.table.unit}"
        columns = {
            role: Column(values, cells.lines, place, role, _title(self.table, at), self.key)
            for (role, at), values in zip(self.positions.items(), cells.columns, strict=True)
        }
        return columns, (*self.table.notes, self._note(), *cells.notes)

    def _note(self) -> str:
        table = self.table
        taken = [f"{role} from {_title(table, at)}" for role, at in self.positions.items()]
        note = f"From {table.file}, took {', '.join(taken)}."
        if unused := [at for at in range(table.width) if at not in self.positions.values()]:
            note += f" Not used: {_listing(table, unused)}."
        if table.names is None:
            note += f" It has no header; {self.key} sets another order."
        return note


def choose(table: Table, asked: Asked, key: str) -> Choice:
    positions = {
        role: _locate(table, choice, f"{key}.{role}")
        for role, choice in asked.items()
        if choice is not None and (role in _IDS or not _is_off(choice))
    }
    if len(set(positions.values())) < len(positions):
        raise RecbenchError(f"{key} takes one column of {table.file} twice. Give each its own.")
    roles = [role for role, choice in asked.items() if choice is None]
    if table.names is None:
        _by_order(table, roles, positions, key)
    else:
        _by_name(table, roles, positions, key)
    if missing := [role for role in _IDS if role not in positions]:
        raise _cannot_tell(table, missing, key)
    return Choice(table, {role: positions[role] for role in asked if role in positions}, key)


def _title(table: Table, at: int) -> str:
    return excerpt(table.names[at]) if table.names and table.names[at] else f"column {at}"


def _listing(table: Table, positions: list[int] | range) -> str:
    more = ", ..." if len(positions) > 12 else ""
    return ", ".join(_title(table, at) for at in positions[:12]) + more


def _overview(table: Table) -> str:
    if table.names is not None:
        return f"Its columns are {_listing(table, range(table.width))}."
    cells = ", ".join(f"{at}: {excerpt(cell)}" for at, cell in enumerate(table.sample[0][:8]))
    return f"It has no header, and its first row is {cells}."


def _cannot_tell(table: Table, roles: list[str], key: str) -> RecbenchError:
    keys = " and ".join(f"{key}.{role}" for role in roles)
    message = (
        f"Cannot tell which column of {table.file} is the {' and which the '.join(roles)}. "
        f"{_overview(table)} Set {keys}, by name or by position from 0."
    )
    if table.names is None and key.startswith("data") and table.unit == "line":
        message += " If each line is a user and its items, set data.format=lists."
    return RecbenchError(message)


def _locate(table: Table, choice: str | int, key: str) -> int:
    header = table.names or []
    if isinstance(choice, str):
        plain = names.plain_name(choice)
        found = [at for at, name in enumerate(header) if name == choice] or [
            at for at, name in enumerate(header) if plain and names.plain_name(name) == plain
        ]
        if len(found) > 1:
            raise RecbenchError(
                f"{key}={choice} fits {len(found)} columns of {table.file}. Give a position "
                f"instead: {' or '.join(map(str, found))}."
            )
        if found:
            return found[0]
    if str(choice).isdecimal() and int(choice) < table.width:
        return int(choice)
    raise RecbenchError(
        f"{key}={choice} is not a column of {table.file}. {_overview(table)} "
        f"Give a name, or a position from 0 to {table.width - 1}."
    )


def _cells(table: Table, at: int) -> list[str]:
    return [cell for row in table.sample if (cell := row[at].strip())]


def _by_name(table: Table, roles: list[str], positions: dict[str, int], key: str) -> None:
    plain = [names.plain_name(name) for name in table.names or ()]
    for role in roles:
        free = [at for at in range(table.width) if at not in positions.values()]
        for tier in names.USUAL_NAMES[role]:
            found = [at for at in free if plain[at] in tier]
            if role == "rating":  # a label may as well be a record label
                found = [at for at in found if _may_be_rating(_cells(table, at))]
            if len(found) > 1:
                raise RecbenchError(
                    f"{table.file} has {len(found)} likely {role} columns: "
                    f"{_listing(table, found)}. Choose one with {key}.{role}, by name or by "
                    f"position ({' or '.join(map(str, found))})."
                )
            if found:
                positions[role] = found[0]
                break


def _may_be_rating(cells: list[str]) -> bool:
    return not cells or any(names.is_number(c) or c.lower() in names.BOOLEANS for c in cells)


def _is_time(cell: str) -> bool:
    """A date, or a number as large as Unix times have been since 1973."""
    return names.is_date(cell) or (
        names.is_number(cell)
        and re.fullmatch(r"[1-9](\d{8,}.*|.*[eE]\+?0?(8|9|1\d))", cell) is not None
    )


def _by_order(table: Table, roles: list[str], positions: dict[str, int], key: str) -> None:
    """With no header: user and item come first, and the rest are told by their values."""

    def mostly(test: Callable[[str], object], at: int) -> bool:
        cells = _cells(table, at)
        return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)

    told = bool(positions.keys() & set(_IDS))
    free = [at for at in range(table.width) if at not in positions.values()]
    free = [at for at in free if _cells(table, at)]
    for role in _IDS:
        if role in roles and free:
            if mostly(names.is_date, free[0]) or mostly(re.compile(r"\d+\.\d+$").match, free[0]):
                raise _cannot_tell(table, [role for role in _IDS if role in roles], key)
            positions[role] = free.pop(0)
    times = [at for at in free if mostly(_is_time, at)]
    numbers = [at for at in free if at not in times and mostly(names.is_number, at)]
    if not told and "user" in positions:
        time_first = not times and free and mostly(re.compile(r"1\d{9}(\d{3})*$").match, 0)
        if time_first or len(free) > len(times[:1]) + len(numbers[:1]):
            raise _cannot_tell(table, list(_IDS), key)

    if "timestamp" in roles and len(times) > 1:
        raise _cannot_tell(table, ["timestamp"], key)
    if "timestamp" in roles and times:
        positions["timestamp"] = times[0]
    if len(numbers) == 1 and {positions.get(role) for role in _IDS} == {0, 1}:
        if "rating" in roles:
            positions["rating"] = numbers[0]
        elif "score" in roles and "rank" not in positions:
            if "rank" in roles and all(c.isdecimal() for c in _cells(table, numbers[0])):
                raise RecbenchError(
                    f"Column {numbers[0]} of {table.file} may hold scores or ranks. Set "
                    f"{key}.score={numbers[0]} or {key}.rank={numbers[0]}."
                )
            positions["score"] = numbers[0]
