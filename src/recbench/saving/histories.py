"""The histories that a saved model is asked about, as cases."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from recbench.data.cases import Cases
from recbench.data.item_sets import ItemSets
from recbench.data.log import Log
from recbench.data.settings import ALL_EVENTS, DataSettings
from recbench.errors import RecbenchError
from recbench.phrases import counted, listed
from recbench.readers.formats import require_file
from recbench.readers.logs import read_log, require_rows, table_log
from recbench.readers.typed import open_frame
from recbench.saving.ids import known_id

History: TypeAlias = Mapping[Any, Iterable[object]] | pd.DataFrame | str | Path


@dataclass(frozen=True)
class Asked:
    names: list[str]  # of the histories that have a known item
    cases: Cases
    unknown: list[str]  # items, once for each time that they were named
    empty: list[str]  # the other histories

    @property
    def warning(self) -> str:
        sentences = []
        if self.unknown:
            examples = listed([repr(item) for item in dict.fromkeys(self.unknown)], 3)
            left_out = counted(len(self.unknown), "unknown item")
            sentences.append(f"Left {left_out} out of the histories: {examples}.")
        if self.empty:
            names = listed(list(map(repr, self.empty)), 3)
            sentences.append(f"There is no list for {names}, for want of a known item.")
        return " ".join(sentences)


def asked_about(history: History, places: Mapping[str, int], data: DataSettings) -> Asked:
    """`places` has the index of each item, and `data` says which rows the model took."""
    repeats = data.repeats == "keep"
    known, unknown, empty = {}, [], []
    for name, given in _by_name(history, data).items():
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise RecbenchError(f"The history of {name!r} must be a list of items, oldest first.")
        ids = [known_id(item, places) for item in given]
        unknown += [item for item in ids if item not in places]
        if items := [places[item] for item in ids if item in places]:
            known[str(name)] = items if repeats else list(dict.fromkeys(items))
        else:
            empty.append(str(name))
    if unknown and not known:
        raise RecbenchError(
            f"The model knows no item of these histories, such as {unknown[0]!r}. Its ids are "
            f"text, such as {next(iter(places))!r}, and it knows none that the filter dropped."
        )
    starts = np.cumsum([0, *map(len, known.values())])
    flat = np.array([item for items in known.values() for item in items], np.int64)
    cases = Cases.of_sets(np.full(len(known), -1), ItemSets.of_spans(flat, starts[:-1], starts[1:]))
    return Asked(list(known), replace(cases, handed=True, repeats=repeats), unknown, empty)


def _by_name(history: History, data: DataSettings) -> Mapping[Any, Iterable[object]]:
    if isinstance(history, Mapping):
        return history
    if not isinstance(history, pd.DataFrame | str | Path):
        raise RecbenchError(
            "history takes a dict such as {'anyone': ['i7', 'i9']}, a DataFrame or a file's path."
        )
    # An id that the model does not know is reported later, so any text may be one.
    reading = DataSettings(source="file", ids="as_written", min_rating=data.min_rating)
    log = _read(history, reading.model_copy(update={"events": ALL_EVENTS}))
    if log.events and data.events:
        log = _read(history, reading.model_copy(update={"events": data.events}))
    order = np.arange(len(log)) if log.times is None else log.times.ticks.argsort(kind="stable")
    if log.ratings is not None and data.min_rating is not None:
        order = order[log.ratings[order] >= data.min_rating]
    users, items = (side.text().take(order).to_pylist() for side in (log.users, log.items))
    found: dict[str, list[str]] = {user: [] for user in log.users.text().unique().to_pylist()}
    for user, item in zip(users, items, strict=True):
        found[user].append(item)
    return found


def _read(history: pd.DataFrame | str | Path, data: DataSettings) -> Log:
    if not isinstance(history, pd.DataFrame):
        require_file(history := Path(history).expanduser())
    try:
        if isinstance(history, Path):
            return require_rows(read_log(history, data), history.name)
        return table_log(open_frame(history), data)
    except RecbenchError as error:
        raise RecbenchError(
            f"{error} A history takes no data keys, so give it the columns user, item and perhaps "
            "timestamp."
        ) from None
