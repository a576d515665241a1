"""A sweep over some of a model's hyperparameters: its variants, and how they compare."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from recbench.axes import split_label
from recbench.consistency.grid import Grid, mean_where


@dataclass(frozen=True)
class Variants:
    """One model's, in one condition. The lists and arrays have an entry per variant."""

    model: str
    condition: int
    keys: list[str]  # the hyperparameters that were swept
    names: list[str]
    values: list[tuple[Any, ...]]  # of the keys
    test: np.ndarray  # [variants, replicates], NaN where there is none
    valid: np.ndarray
    monitor: str  # the metric of `valid`
    full: int  # the variant that the others are compared with
    why_full: str


def find_variants(grid: Grid, condition: int, focus: str | None) -> list[Variants]:
    """The models that ran in this condition with several values of a hyperparameter."""
    row_at = grid.row_at[grid.protocol_of(condition)]
    families = defaultdict(list)
    for model in np.flatnonzero(~np.isnan(grid.means[condition])):
        row = next(grid.rows[at] for at in row_at[model] if at >= 0 and grid.rows[at].ok)
        name, changed = split_label(grid.models[model])
        families[row.record.model or name].append((model, row, changed))
    found = []
    for name, members in families.items():
        settings = [row.record.fit.params or changed for _, row, changed in members]
        typed = dict.fromkeys(k for _, row, c in members for k in row.record.explicit or c)
        keys = [key for key in typed if len({repr(one.get(key)) for one in settings}) > 1]
        if not keys:
            continue
        models = [model for model, _, _ in members]
        values = [tuple(one.get(key) for key in keys) for one in settings]
        valid = np.array(
            [
                [grid.rows[at].record.fit.valid if at >= 0 else None for at in row_at[model]]
                for model in models
            ],
            dtype=float,
        )
        names, first = [grid.models[model] for model in models], members[0][1]
        usual = settings[0] | (first.record.replaced or {})
        is_known = first.record.replaced is not None
        own = tuple(usual.get(key) for key in keys) if is_known else None
        full, why = _full_model(names, values, valid, own, focus)
        monitor = first.record.protocol.stopping.metric
        test = grid.scores[condition][models]
        found.append(
            Variants(name, condition, keys, names, values, test, valid, monitor, full, why)
        )
    return found


def chosen_variants(grid: Grid) -> dict[str, list[str]]:
    """For each model that ran with several settings: its variants, the best on validation first.

    The best of them on test would owe a part of its lead to that choice.
    """
    scores: dict[str, dict[str, dict[Any, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in grid.rows:
        if row.ok and (valid := row.record.fit.valid) is not None:
            place = tuple(row.labels.items()), row.replicate
            scores[row.record.model][row.model][place] = valid
    chosen = {}
    for name, variants in scores.items():
        shared = set.intersection(*map(set, variants.values()))
        if len(variants) > 1 and shared:
            total = {one: math.fsum(map(own.__getitem__, shared)) for one, own in variants.items()}
            chosen[name] = sorted(total, key=total.__getitem__, reverse=True)
    return chosen


def _full_model(
    names: list[str],
    values: list[tuple[Any, ...]],
    valid: np.ndarray,
    own: tuple[Any, ...] | None,
    focus: str | None,
) -> tuple[int, str]:
    """It is never chosen by its test score."""
    if focus in names:
        return names.index(focus), "the one that --focus names"
    if own in values:
        return values.index(own), "the one with the model's own settings"
    if (known := ~np.isnan(valid)).any():
        return int(np.nanargmax(mean_where(valid, known))), "the best on validation"
    return 0, "the first"
