"""Tell apart the versions of a user's split or metric, whose code or file was edited."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, TypeVar

import pyarrow as pa

from recbench.axes import extended, label_of
from recbench.consistency.load.row import Row
from recbench.metric import family
from recbench.runs.layout import ITEM_GROUPS, group_column
from recbench.runs.stored import StoredRun

DIGITS = 8  # of a digest, in a name
T = TypeVar("T")


def versions(codes: Sequence[Mapping[str, str] | None]) -> list[str | None]:
    """A digest for each that is known. Two differ if a file that both have used differs."""
    differing = contested([code or {} for code in codes])
    texts = [code and as_text(only(code, differing)) for code in codes]
    return [sha256(text.encode()).hexdigest() if text else None for text in texts]


def with_split_versions(rows: Sequence[Row]) -> list[Row]:
    """Add to a split's label what differs among its runs, as in weekend[source=1f0c77a2]."""
    rows, by_label = list(rows), defaultdict(list)
    for at, row in enumerate(rows):
        by_label[row.labels.get("split")].append(at)
    for label, places in by_label.items():
        splits = [rows[at].record.protocol.split for at in places]
        params = [as_texts(split.params) for split in splits]
        every_key = dict.fromkeys({key for own in params for key in own} - {"fold"}, "null")
        edited = contested([every_key | own for own in params]) & every_key.keys()
        sources = _sources([rows[at].record.provenance.split_code for at in places])
        for at, own, source in zip(places, params, sources, strict=True):
            if label and (changed := dict(sorted(only(own, edited).items())) | source):
                labels = rows[at].labels | {"split": extended(label, changed)}
                rows[at] = replace(rows[at], labels=labels)
    return rows


def with_metric_versions(rows: Sequence[Row]) -> list[Row]:
    """Likewise, as in tail[source=1f0c77a2]@10."""
    rows = list(rows)
    for name in sorted({name for row in rows for name, one in row.traits.items() if one.code}):
        codes = [row.traits[name].code if name in row.traits else None for row in rows]
        for at, source in enumerate(_sources(codes)):
            if source:
                rows[at] = _renamed(rows[at], name, label_of(name, source))
    return rows


def _sources(codes: Sequence[Mapping[str, str] | None]) -> list[dict[str, str]]:
    found = versions(codes)
    several = len(set(found) - {None}) > 1
    return [{"source": one[:DIGITS]} if one and several else {} for one in found]


def _renamed(row: Row, name: str, new: str) -> Row:
    assert row.run is not None
    keys = {key: new + key[len(name) :] for key in row.record.metrics if family(key) == name}

    def under_new(values: Mapping[str, T]) -> dict[str, T]:
        return {new if key == name else keys.get(key, key): one for key, one in values.items()}

    record = row.record.but(
        metrics=under_new(row.record.metrics),
        metric_traits=under_new(row.traits),
        groups={group: under_new(scores) for group, scores in row.record.groups.items()},
    )
    columns = keys | {
        group_column(group, old): group_column(group, key)
        for group in ITEM_GROUPS
        for old, key in keys.items()
    }
    run = _Renamed(row.source, record, row.run.fetch, row.run, columns)
    return replace(row, metrics=under_new(row.metrics), traits=record.metric_traits, run=run)


@dataclass(frozen=True)
class _Renamed(StoredRun):
    original: StoredRun
    columns: dict[str, str]  # the new name of each

    def users(self, columns: Sequence[str] | None = None) -> pa.Table | None:
        old = {new: name for name, new in self.columns.items()}
        if (table := self.original.users(columns and [old.get(c, c) for c in columns])) is None:
            return None
        return table.rename_columns([self.columns.get(c, c) for c in table.column_names])


def contested(records: Sequence[Mapping[str, str]]) -> set[str]:
    """The keys that have two values. A record that lacks a key contradicts none."""
    first: dict[str, str] = {}
    items = (item for record in records for item in record.items())
    return {key for key, value in items if first.setdefault(key, value) != value}


def only(values: Mapping[str, str], keys: set[str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if key in keys}


def as_texts(values: Mapping[str, Any] | None) -> dict[str, str]:
    return {key: as_text(value) for key, value in (values or {}).items()}


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)  # reg=250 and reg=250.0 are one variant
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
