"""Where the models of one protocol did not compete on equal terms."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from recbench.axes import split_label
from recbench.consistency.grid import Grid
from recbench.consistency.load.row import Row
from recbench.phrases import counted, listed

EQUAL_HISTORIES = "Run them with refit=true, so that all of them learn from those items."


def runs_of(grid: Grid, protocol: int) -> list[Row]:
    """Those that succeeded."""
    places = grid.row_at[protocol]
    return [grid.rows[at] for at in places[places >= 0] if grid.rows[at].ok]


def untuned_runs(grid: Grid, protocol: int) -> list[Row]:
    """Those that kept their hyperparameters' defaults, where others were searched or tuned."""
    rows = runs_of(grid, protocol)
    if all(row.record.fit.tuning in (None, "default") for row in rows):
        return []
    return [
        row
        for row in rows
        if row.record.fit.tuning == "default"
        and row.record.fit.params  # one such as pop has nothing to tune
        and not row.outside
        and split_label(row.model)[1].get("tuned") != "false"  # its name says so already
    ]


def untuned_marks(grid: Grid, conditions: Sequence[int]) -> dict[str, str]:
    """By model: what follows its name in a table of these conditions. Most have nothing."""
    protocols = set(map(grid.protocol_of, conditions))
    untuned = {row.model for protocol in protocols for row in untuned_runs(grid, protocol)}
    rows = [row for protocol in protocols for row in runs_of(grid, protocol)]
    tuned = {row.model for row in rows if row.record.fit.tuning != "default"}
    marks = {model: " (partly untuned)" if model in tuned else " (untuned)" for model in untuned}
    return defaultdict(str, marks)


def unequal_histories(grid: Grid) -> str | None:
    more = (grid.history > 0) & (grid.history < 0).any(axis=1, keepdims=True)
    if not more.any():
        return None
    names = listed([grid.models[model] for model in np.flatnonzero(more.any(axis=0))], 3)
    return (
        f"The sequential models ({names}) read each user's validation items before the test, and "
        f"the others did not, so no gap between the two kinds gets a verdict. {EQUAL_HISTORIES}"
    )


def unequal_budgets(grid: Grid) -> str | None:
    """Name the tuned files that stand in for a search with another number of trials."""
    files: dict[str, None] = {}
    budgets = set()
    for protocol in range(len(grid.protocols)):
        rows = runs_of(grid, protocol)
        searched = [row for row in rows if row.record.fit.search]
        allowed = {row.record.protocol.search.trials or 0 for row in searched} - {0}
        spent = {row.record.fit.trials for row in searched}
        for row in rows if allowed else ():
            trials = (tuned_by := row.record.fit.tuned_by) and tuned_by.trials
            if trials and trials not in allowed | spent:
                files[f"{row.model} ({counted(trials, 'trial')})"] = None
                budgets |= allowed
    if not files:
        return None
    return (
        f"The budgets are unequal: the settings of {listed(list(files), 3)} come from a tuned "
        f"file, and the other models' searches had {listed(list(map(str, sorted(budgets))))} "
        "trials. With tuned=false, every model gets the same search."
    )
