"""The traits of each data set under each filter, and how far the filter moved the ranking."""

import pandas as pd

from recbench.consistency.grid import Grid
from recbench.consistency.stats.effects import MEASURES, axis_effects

TRAITS = ("users", "items", "interactions", "density", "user_gini", "item_gini")


def data_traits(grid: Grid, leading: pd.DataFrame) -> pd.DataFrame:
    """A row per data set and filter. `against` is that data set's mildest filter."""
    rows: dict[tuple[str, str], list[float | None]] = {}
    for row in grid.rows:
        key = row.labels.get("data", ""), row.labels.get("filter", "")
        if row.ok and not any(rows.get(key, ())):
            rows[key] = [row.record.counts.get(trait) for trait in TRAITS]
    traits = pd.DataFrame(list(rows), columns=["data", "filter"], dtype=object)
    traits[list(TRAITS)] = pd.DataFrame(list(rows.values()), dtype=float)
    traits["against"] = traits.groupby("data")["filter"].transform("first").astype(object)
    effects = axis_effects(grid, leading[leading["axis"] == "filter"], ["data", "a", "b"])
    effects = effects.set_index(["data", "a", "b"])
    effects = effects[[*MEASURES, "verdict", "basis"]].astype(dict.fromkeys(MEASURES, float))
    wanted = pd.MultiIndex.from_frame(traits[["data", "against", "filter"]])
    return pd.concat([traits, effects.reindex(wanted).reset_index(drop=True)], axis=1)
