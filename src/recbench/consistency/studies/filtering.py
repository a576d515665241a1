"""The traits of each data set under each filter, and how far the filter moved the ranking."""

import pandas as pd

from recbench.consistency.grid import Grid
from recbench.consistency.stats.effects import MEASURES, axis_effects, usual_label

TRAITS = ("users", "items", "interactions", "density", "user_gini", "item_gini")


def data_traits(grid: Grid, leading: pd.DataFrame) -> pd.DataFrame:
    """A row per data set and filter. `against` is the filter that the others meet."""
    rows: dict[tuple[str, str], list[float | None]] = {}
    for row in grid.rows:
        key = row.labels.get("data", ""), row.labels.get("filter", "")
        if row.ok and not any(rows.get(key, ())):
            rows[key] = [row.record.counts.get(trait) for trait in TRAITS]
    traits = pd.DataFrame(list(rows), columns=["data", "filter"], dtype=object)
    traits[list(TRAITS)] = pd.DataFrame(list(rows.values()), dtype=float)
    filters = traits.groupby("data")["filter"]
    usual = {data: usual_label("filter", list(labels), "") for data, labels in filters}
    traits["against"] = traits["data"].map(usual).astype(object)
    effects = axis_effects(grid, leading[leading["axis"] == "filter"], ["data", "a", "b"])
    mirrored = effects.rename(columns={"a": "b", "b": "a"})
    effects = pd.concat([effects, mirrored]).set_index(["data", "a", "b"])
    effects = effects[[*MEASURES, "gaps_p", "verdict", "basis"]]
    effects = effects.astype(dict.fromkeys([*MEASURES, "gaps_p"], float))
    wanted = pd.MultiIndex.from_frame(traits[["data", "against", "filter"]])
    return pd.concat([traits, effects.reindex(wanted).reset_index(drop=True)], axis=1)
