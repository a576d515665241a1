"""Tell one model's runs apart where its code or its untuned settings differ."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from recbench.consistency.row import Row

_DIGITS = 8  # of a digest, in a name
# An outside model needs a file per split, so these keys count only within one cell.
_PER_CELL = ("path", "columns")
_FIRST_REVISION = 1


@dataclass(frozen=True)
class _Run:
    """A run's settings by where they came from, and the digests of its files, all as text."""

    row: Row
    explicit: dict[str, str]
    defaults: dict[str, str]
    tuned: dict[str, str]
    used: dict[str, str]
    digests: dict[str, str]
    inferred: bool  # the run is older than result.json's `defaults` and `tuned`


def name_variants(rows: Sequence[Row]) -> list[Row]:
    """Add to each model's name whatever differs among its runs, as in ease[reg=5]."""
    runs = [_read(row) for row in _with_versions(rows)]
    differing = {
        model: (_typed_keys(own), _edited_keys(own), _contested([run.digests for run in own]))
        for model, own in _grouped(runs, lambda run: run.row.model).items()
    }

    def untuned_parts(run: _Run) -> tuple[str, ...]:
        typed, edited, files = differing[run.row.model]
        values = _only(run.explicit, typed | edited) | _only(run.defaults, edited)
        named = [*sorted(values.items()), *sorted(_only(run.digests, files).items())]
        return tuple(f"{key}={value}" for key, value in named)

    # A tuned file holds for one split, and for all of its seeds.
    def scope(run: _Run) -> Hashable:
        return run.row.model, untuned_parts(run), _split_of(run.row)

    retuned = {key: _retuned_keys(own) for key, own in _grouped(runs, scope).items()}
    replaced = {key for key, own in _grouped(runs, _lists_of).items() if _lists_replaced(own)}

    # Before runs recorded a revision, a tuned file held for every split of its data.
    by_split = {run.row.model for run in runs if run.row.recorded("provenance", "revision")}

    def peers(run: _Run) -> Hashable:
        row = run.row
        where = _split_of(row) if row.model in by_split else row.labels.get("data")
        return row.model, untuned_parts(run), where, row.labels.get("search")

    mixed = {key for key, own in _grouped(runs, peers).items() if _partly_tuned(own)}

    # A key that is typed for all models leaves a budget, so budgets are compared under one rule.
    def under_rule(run: _Run) -> Hashable:
        labels = run.row.labels
        return run.row.model, untuned_parts(run), labels.get("data"), labels.get("stopping")

    budgeted = {key: _budget_keys(own) for key, own in _grouped(runs, under_rule).items()}

    def named(run: _Run) -> Row:
        parts = list(untuned_parts(run))
        budget = _only(_texts(run.row.recorded("budget")), budgeted[under_rule(run)])
        parts += [f"trainer.{key}={value}" for key, value in sorted(budget.items())]
        parts += [f"{k}={v}" for k, v in sorted(_only(run.tuned, retuned[scope(run)]).items())]
        if _own_values(run) and not run.tuned and peers(run) in mixed:
            parts.append("tuned=false")
        if _lists_of(run) in replaced and (lists := run.row.recorded("provenance", "lists")):
            parts.append(f"lists={lists[:_DIGITS]}")
        return replace(run.row, model=f"{run.row.model}[{','.join(parts)}]") if parts else run.row

    return [named(run) for run in runs]


def _split_of(row: Row) -> Hashable:
    """With its fold or window, which is the last of a replicate's keys."""
    return *(row.labels.get(axis) for axis in ("data", "filter", "split")), row.replicate[-1]


def _retuned_keys(runs: list[_Run]) -> set[str]:
    """The keys that were changed in a tuned file, added to it or removed from it."""
    values = [run.defaults | run.tuned for run in runs if run.tuned]
    return _contested(values) & {key for run in runs for key in run.tuned}


def _budget_keys(runs: list[_Run]) -> set[str]:
    """Those of the model's `trainer:` block that differ among the runs."""
    budgets = [_texts(run.row.recorded("budget")) for run in runs]
    keys = {key for budget in budgets for key in budget}
    return _contested([dict.fromkeys(keys, "") | budget for budget in budgets])


def _lists_of(run: _Run) -> Hashable:
    split = run.row.recorded("provenance", "split_fingerprint")
    return run.row.model, run.used.get("path"), split


def _lists_replaced(runs: list[_Run]) -> bool:
    """Whether one path held several contents for one split."""
    return len({run.row.recorded("provenance", "lists") for run in runs} - {None}) > 1


def _with_versions(rows: Sequence[Row]) -> list[Row]:
    """Give each run, as its `source_digest`, the version of the code that it counts as."""
    by_model = defaultdict(list)
    for row in rows:
        by_model[row.model].append(row)
    versions = {model: iter(_versions(own)) for model, own in by_model.items()}

    def versioned(row: Row, version: str | None) -> Row:
        known = row.recorded("provenance") or {}
        if row.run is None or not (version or "code" in known):
            return row
        result = row.run.result | {"provenance": known | {"source_digest": version}}
        return replace(row, run=replace(row.run, result=result))

    return [versioned(row, next(versions[row.model])) for row in rows]


def _versions(rows: list[Row]) -> list[str | None]:
    """For one model's runs. Two differ if a module that both used differs.

    An older run has one digest, which covers recbench's bases too. So it can be compared only with
    its like, and of a built-in model it says nothing.
    """
    codes = [_texts(row.recorded("provenance", "code")) for row in rows]
    contested = _contested(codes)
    texts = [_text(_only(code, contested)) if code else None for code in codes]
    new = [text and hashlib.sha256(text.encode()).hexdigest() for text in texts]
    old = [row.recorded("provenance", "source_digest") for row in rows]
    built_in = all(code.get("class", "").startswith("recbench.") for code in codes if code)
    if len(only := set(new) - {None}) == 1 and (built_in or len(set(old) - {None}) == 1):
        old = [digest and next(iter(only)) for digest in old]
    return [version or digest for version, digest in zip(new, old, strict=True)]


def _contested(records: Sequence[Mapping[str, str]]) -> set[str]:
    """The keys that have two values. A record that lacks a key contradicts none."""
    first: dict[str, str] = {}
    items = (item for record in records for item in record.items())
    return {key for key, value in items if first.setdefault(key, value) != value}


def _typed_keys(runs: list[_Run]) -> set[str]:
    """The keys set on the command line. Typing the value that others used changes nothing."""
    return {
        key
        for key in {key for run in runs for key in run.explicit}
        if _varies(
            (run.row.cell if key.partition(".")[0] in _PER_CELL else None, run.used.get(key))
            for run in runs
        )
    }


def _edited_keys(runs: list[_Run]) -> set[str]:
    """The keys that were changed in the model's YAML file, added to it or removed from it."""
    edited = set()
    for key in {key for run in runs for key in run.defaults}:
        written = {
            run.defaults.get(key)
            for run in runs
            if not run.inferred and (key in run.defaults or key not in run.used)
        }
        # An older run shows only what a reference such as ${seed} came to. So it is compared with
        # a value that is known to be plain, or else within its own data set and replicate.
        plain = {value for value in written if value is not None and "${" not in value}
        older = [
            (None if plain else (run.row.labels.get("data"), run.row.replicate), run.defaults[key])
            for run in runs
            if run.inferred and key in run.defaults
        ]
        if len(written) > 1 or _varies([*older, *((None, value) for value in plain)]):
            edited.add(key)
    return edited


def _partly_tuned(runs: list[_Run]) -> bool:
    """Whether a tuned file replaced, in some runs, a value that others kept or searched."""
    tuned = {item for run in runs for item in run.tuned.items()}
    plain = {item for run in runs if not run.tuned for item in _own_values(run).items()}
    return any(key == other and a != b for key, a in tuned for other, b in plain)


def _own_values(run: _Run) -> dict[str, str]:
    """Those that neither a tuned file nor the command line has set. A searched one is empty."""
    return dict.fromkeys(run.row.recorded("searched") or (), "") | run.defaults


def _read(row: Row) -> _Run:
    explicit, params = _texts(row.recorded("explicit")), _texts(row.recorded("fit", "params"))
    # The number that `auto` came to follows the data, and is no setting.
    params |= dict.fromkeys(row.recorded("fit", "auto") or (), "auto")
    if inferred := row.recorded("defaults") is None:
        defaults, tuned = _infer_origins(row, _only(params, params.keys() - explicit.keys()))
    else:
        defaults, tuned = _texts(row.recorded("defaults")), _texts(row.recorded("tuned"))
    digests = _texts(row.recorded("provenance", "files"))
    if source := row.recorded("provenance", "source_digest"):
        digests["source"] = source
    used = dict.fromkeys(row.recorded("searched") or (), "") | defaults | tuned | params | explicit
    short = {name: digest[:_DIGITS] for name, digest in digests.items()}
    if row.ok:
        short["revision"] = _text(row.recorded("provenance", "revision") or _FIRST_REVISION)
    return _Run(row, explicit, defaults, tuned, used, short, inferred)


def _infer_origins(row: Row, params: dict[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Which of an older run's values came from its YAML file, and which from a tuned file."""
    tuning = row.recorded("fit", "tuning")
    searched = row.recorded("fit", "search", "space") or ()
    fixed = _only(params, params.keys() - {*searched, *_PER_CELL}) if tuning else {}
    # Under a search, only its note shows that a run took its other values from a tuned file.
    noted = any(" uses its settings tuned on " in note for note in row.recorded("notes") or ())
    if noted or tuning in ("tuned", "transferred"):
        return _only(fixed, {"loss"}), _only(fixed, fixed.keys() - {"loss"})
    return fixed, {}


def _varies(values: Iterable[tuple[Hashable, str | None]]) -> bool:
    """Whether, of these (group, value) pairs, any group has two values."""
    first: dict[Hashable, str | None] = {}
    return any(first.setdefault(group, value) != value for group, value in values)


def _grouped(runs: Iterable[_Run], key: Callable[[_Run], Hashable]) -> dict[Hashable, list[_Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups


def _only(values: Mapping[str, str], keys: set[str]) -> dict[str, str]:
    return {key: value for key, value in values.items() if key in keys}


def _texts(values: Mapping[str, Any] | None) -> dict[str, str]:
    return {key: _text(value) for key, value in (values or {}).items()}


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)  # reg=250 and reg=250.0 are one variant
    if isinstance(value, str):
        return value
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)
