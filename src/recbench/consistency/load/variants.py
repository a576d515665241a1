"""Tell one model's runs apart where its code or its untuned settings differ."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from recbench.axes import PARTS_AXES
from recbench.consistency.load.row import Row
from recbench.consistency.load.versions import DIGITS, as_texts, contested, only, versions
from recbench.plugins.targets import is_built_in
from recbench.runs.result import Provenance

# An outside model needs a file per split, so these keys count only within one cell.
_PER_CELL = ("path", "columns")


@dataclass(frozen=True)
class _Sourced:
    """A run's settings by where they came from, and the digests of its files, all as text."""

    row: Row
    explicit: dict[str, str]
    defaults: dict[str, str]
    tuned: dict[str, str]
    used: dict[str, str]
    digests: dict[str, str]


def name_variants(rows: Sequence[Row]) -> list[Row]:
    """Add to each model's name whatever differs among its runs, as in ease[reg=5]."""
    runs = [_read(row) for row in _with_versions(rows)]
    differing = {
        model: (_typed_keys(own), _edited_keys(own), contested([run.digests for run in own]))
        for model, own in _grouped(runs, lambda run: run.row.model).items()
    }

    def untuned_parts(run: _Sourced) -> tuple[str, ...]:
        typed, edited, files = differing[run.row.model]
        values = only(run.explicit, typed | edited) | only(run.defaults, edited)
        named = [*sorted(values.items()), *sorted(only(run.digests, files).items())]
        return tuple(f"{key}={value}" for key, value in named)

    # A tuned file holds for one split, and for all of its seeds.
    def scope(run: _Sourced) -> Hashable:
        return run.row.model, untuned_parts(run), _split_of(run.row)

    retuned = {key: _retuned_keys(own) for key, own in _grouped(runs, scope).items()}
    replaced = {key for key, own in _grouped(runs, _lists_of).items() if _lists_replaced(own)}

    by_split = {r.row.model for r in runs if r.row.ok and not r.row.record.tuned_for_any_split}

    def peers(run: _Sourced) -> Hashable:
        row = run.row
        where = _split_of(row) if row.model in by_split else row.labels.get("data")
        return row.model, untuned_parts(run), where, row.labels.get("search")

    mixed = {key for key, own in _grouped(runs, peers).items() if _partly_tuned(own)}

    # A key that is typed for all models leaves a budget, so budgets are compared under one rule.
    def under_rule(run: _Sourced) -> Hashable:
        labels = run.row.labels
        return run.row.model, untuned_parts(run), labels.get("data"), labels.get("stopping")

    budgeted = {key: _budget_keys(own) for key, own in _grouped(runs, under_rule).items()}

    def named(run: _Sourced) -> Row:
        parts = list(untuned_parts(run))
        budget = only(as_texts(run.row.record.budget), budgeted[under_rule(run)])
        parts += [f"trainer.{key}={value}" for key, value in sorted(budget.items())]
        parts += [f"{k}={v}" for k, v in sorted(only(run.tuned, retuned[scope(run)]).items())]
        if _own_values(run) and not run.tuned and peers(run) in mixed:
            parts.append("tuned=false")
        if _lists_of(run) in replaced and (lists := run.row.record.provenance.lists):
            parts.append(f"lists={lists[:DIGITS]}")
        return replace(run.row, model=f"{run.row.model}[{','.join(parts)}]") if parts else run.row

    return [named(run) for run in runs]


def _split_of(row: Row) -> Hashable:
    """With its fold or window, which is the last of a replicate's keys."""
    return *(row.labels.get(axis) for axis in PARTS_AXES), row.replicate[-1]


def _retuned_keys(runs: list[_Sourced]) -> set[str]:
    """The keys that were changed in a tuned file, added to it or removed from it."""
    values = [run.defaults | run.tuned for run in runs if run.tuned]
    return contested(values) & {key for run in runs for key in run.tuned}


def _budget_keys(runs: list[_Sourced]) -> set[str]:
    """Those of the model's `trainer:` block that differ among the runs."""
    budgets = [as_texts(run.row.record.budget) for run in runs]
    keys = {key for budget in budgets for key in budget}
    return contested([dict.fromkeys(keys, "") | budget for budget in budgets])


def _lists_of(run: _Sourced) -> Hashable:
    split = run.row.record.provenance.split_fingerprint
    return run.row.model, run.used.get("path"), split


def _lists_replaced(runs: list[_Sourced]) -> bool:
    """Whether one path held several contents for one split."""
    return len({run.row.record.provenance.lists for run in runs} - {None}) > 1


def _with_versions(rows: Sequence[Row]) -> list[Row]:
    """Give each run the version of its model's code that it counts as."""
    by_model = defaultdict(list)
    for row in rows:
        by_model[row.model].append(row.record.provenance)
    found = {model: iter(_versions(own)) for model, own in by_model.items()}
    return [replace(row, version=next(found[row.model])) for row in rows]


def _versions(runs: list[Provenance]) -> list[str | None]:
    """A `source_digest` can be compared only with its like, and says nothing of a built-in."""
    codes, coarse = [run.code for run in runs], [run.source_digest for run in runs]
    exact = versions(codes)
    built_in = all(is_built_in(code.get("class", "")) for code in codes if code)
    if len(known := set(exact) - {None}) == 1 and (built_in or len(set(coarse) - {None}) == 1):
        coarse = [digest and next(iter(known)) for digest in coarse]
    return [version or digest for version, digest in zip(exact, coarse, strict=True)]


def _typed_keys(runs: list[_Sourced]) -> set[str]:
    """The keys set on the command line. Typing the value that others used changes nothing."""
    return {
        key
        for key in {key for run in runs for key in run.explicit}
        if _varies(
            (run.row.cell if key.partition(".")[0] in _PER_CELL else None, run.used.get(key))
            for run in runs
        )
    }


def _edited_keys(runs: list[_Sourced]) -> set[str]:
    """The keys that were changed in the model's YAML file, added to it or removed from it."""
    edited = set()
    for key in {key for run in runs for key in run.defaults}:
        written = {
            run.defaults.get(key)
            for run in runs
            if not run.row.record.origins_inferred and (key in run.defaults or key not in run.used)
        }
        # An inferred value shows only what a reference such as ${seed} came to. So it is compared
        # with a value that is known to be plain, or else within its own data set and replicate.
        plain = {value for value in written if value is not None and "${" not in value}
        older = [
            (None if plain else (run.row.labels.get("data"), run.row.replicate), run.defaults[key])
            for run in runs
            if run.row.record.origins_inferred and key in run.defaults
        ]
        if len(written) > 1 or _varies([*older, *((None, value) for value in plain)]):
            edited.add(key)
    return edited


def _partly_tuned(runs: list[_Sourced]) -> bool:
    """Whether a tuned file replaced, in some runs, a value that others kept or searched."""
    tuned = {item for run in runs for item in run.tuned.items()}
    plain = {item for run in runs if not run.tuned for item in _own_values(run).items()}
    return any(key == other and a != b for key, a in tuned for other, b in plain)


def _own_values(run: _Sourced) -> dict[str, str]:
    """Those that neither a tuned file nor the command line has set. A searched one is empty."""
    return dict.fromkeys(run.row.record.searched, "") | run.defaults


def _read(row: Row) -> _Sourced:
    record = row.record
    explicit, defaults, tuned = map(as_texts, (record.explicit, record.defaults, record.tuned))
    # The number that `auto` came to follows the data, and is no setting.
    params = as_texts(record.fit.params) | dict.fromkeys(record.fit.auto, "auto")
    used = dict.fromkeys(record.searched, "") | defaults | tuned | params | explicit
    digests = record.provenance.files | ({"source": row.version} if row.version else {})
    short = {name: digest[:DIGITS] for name, digest in digests.items()}
    if row.ok:
        short["revision"] = str(record.provenance.revision)
    return _Sourced(row, explicit, defaults, tuned, used, short)


def _varies(values: Iterable[tuple[Hashable, str | None]]) -> bool:
    """Whether, of these (group, value) pairs, any group has two values."""
    first: dict[Hashable, str | None] = {}
    return any(first.setdefault(group, value) != value for group, value in values)


def _grouped(
    runs: Iterable[_Sourced], key: Callable[[_Sourced], Hashable]
) -> dict[Hashable, list[_Sourced]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups
