"""BPR against another loss where a model ran with both, beside those that learn from whole rows."""

from collections import defaultdict

import numpy as np
import pandas as pd

from recbench.axes import split_label
from recbench.built_in import built_in_configs
from recbench.consistency.grid import Grid
from recbench.consistency.names import split_loss
from recbench.consistency.stats.claims import Judge, tally_sides
from recbench.consistency.stats.significance import EQUIVALENT
from recbench.models.traits import built_in_traits

_NAMES = {"bpr": "BPR", "bce": "BCE", "softmax": "softmax", "ce": "cross-entropy"}
_NAMES |= dict.fromkeys(("row bce", "multinomial", "weighted squares"), "whole rows")
_COLUMNS = [
    "data",
    "model",
    "bpr",
    "other",
    "bpr_wins",
    "other_wins",
    "untold",
    "equivalent",
    "bases",
]


def swap_losses(grid: Grid, judge: Judge, lead: str, other: str) -> pd.DataFrame:
    """A row per data set and model that ran with BPR and `other`: mean scores, and the verdicts.

    Where no comparison can be tested, the verdicts go by the mean scores.
    """
    twins: dict[str, dict[str, str]] = defaultdict(dict)
    for model, (base, loss) in _objectives(grid).items():
        twins[base][loss] = model
    name = _NAMES[other]
    both = {base: (of["BPR"], of[name]) for base, of in twins.items() if {"BPR", name} <= set(of)}
    rows, outcomes = [], [judge(*claim) for claim in both.values()]
    tested = any(outcome.tested.any() for outcome in outcomes)
    for base, outcome in zip(both, outcomes, strict=True):
        data = grid.labels_at("data")[outcome.conditions]
        on_lead = grid.labels_at("metric")[outcome.conditions] == lead
        for label in dict.fromkeys(data[on_lead]):
            found = (data == label) & on_lead
            scores = [side[found].mean() for side in (outcome.gaps.score, outcome.gaps.rival_score)]
            verdicts = tally_sides(outcome.sides(tested)[found])
            same = int((outcome.verdicts[found] == EQUIVALENT).sum())
            bases = outcome.gaps.bases(found & outcome.tested)
            rows.append([label, base, *scores, *verdicts[:2], verdicts[2] - same, same, bases])
    return pd.DataFrame(rows, columns=_COLUMNS).sort_values("data", kind="stable")


def best_by_objective(grid: Grid, references: list[int]) -> pd.DataFrame:
    """For each reference condition, the best model of each family of objectives."""
    objectives = _objectives(grid)
    rows = []
    for condition in references:
        scores = grid.means[condition]
        for index in np.argsort(-scores * grid.signs[condition], kind="stable"):
            model = grid.models[index]
            if model in objectives and not np.isnan(scores[index]):
                rows.append([condition, objectives[model][1], model, scores[index]])
    frame = pd.DataFrame(rows, columns=["condition", "objective", "model", "score"])
    return frame.drop_duplicates(["condition", "objective"])


def _objectives(grid: Grid) -> dict[str, tuple[str, str]]:
    """For each model whose objective is known: its name without the loss, and the objective."""
    recorded = {
        row.model: row.record.fit.loss or row.record.fit.params.get("loss")
        for row in grid.rows
        if row.ok
    }
    objectives = {}
    for model in grid.models:
        name, changed = split_label(model)
        name, suffix = split_loss(name)
        named = changed.pop("loss", None) or suffix
        loss = recorded.get(model) or named
        objective = _NAMES.get(str(loss), str(loss)) if loss else _usual_objective(name)
        rest = ",".join(f"{key}={value}" for key, value in changed.items())
        if objective:
            objectives[model] = f"{name}[{rest}]" if rest else name, objective
    return objectives


def _usual_objective(model: str) -> str | None:
    """For a table of scores, which records no loss."""
    if (traits := built_in_traits().get(model)) is None:
        return None
    return (
        "whole rows"
        if traits.whole_rows
        else _NAMES.get(built_in_configs("model")[model].get("loss", ""))
    )
