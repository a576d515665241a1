"""Claims over data sets, from the answers that multirun/verdicts.py has for each one.

The data set is the unit. An interval is Student's at 95%, and has no correction.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from recbench.consistency.names import ALPHA
from recbench.consistency.stats.across import FEWEST_SETS

STUDIES = Path(__file__).resolve().parents[1] / "multirun"
CONFIRMED, CONTRADICTED, OPEN = "confirmed", "contradicted", "open"
_DEPTH = 3  # of or@3


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    data_sets: int


def answers(study: str) -> pd.DataFrame:
    return pd.read_csv(STUDIES / study / "verdicts.csv")


def figures(table: pd.DataFrame, measure: str, questions: list[str]) -> pd.Series:
    """By data set, for those that have all the questions. A gain is given as its logarithm."""
    rows = table[table["question"].isin(questions)]
    match measure:
        case "src" | "gap":
            values = rows["value"]
        case "or@3":
            values = rows["or@3"]
        case "top":
            chance = _DEPTH / rows["models"]
            values = (rows["or@3"] - chance) / (1 - chance) - rows["value"]
        case "gain":
            values = np.log1p(rows["value"] / rows["rival_score"])
        case _:
            raise ValueError(f"{measure} is no measure.")
    means = values.groupby([rows["data"], rows["question"]]).mean().unstack()
    return means.reindex(columns=questions).dropna().mean(axis="columns")


def mean_of(values: pd.Series) -> Estimate:
    count, mean = len(values), values.mean()
    reach = stats.t.isf(ALPHA / 2, count - 1) * values.sem()
    return Estimate(mean, mean - reach, mean + reach, count)


def estimate(table: pd.DataFrame, claim: dict[str, Any]) -> Estimate:
    """`claim` is as in conclusions.yaml."""
    measure = claim.get("measure", "src")
    if measure == "spread":  # its interval holds wherever those of the data sets do
        rows = table[table["question"].isin(claim["of"])]
        least, most = rows["low"].max() - rows["high"].min(), rows["high"].max() - rows["low"].min()
        return Estimate(np.ptp(rows["value"]), max(least, 0), most, len(rows))
    values = figures(table, measure, claim["of"])
    if "less" in claim:
        return mean_of((values - figures(table, measure, claim["less"])).dropna())
    *ends, count = mean_of(values)
    if measure == "gain":
        return Estimate(*np.expm1(ends), count)
    return Estimate(*np.clip(ends, -1, 1) if measure in ("src", "or@3") else ends, count)


def verdict(found: Estimate, claim: dict[str, Any]) -> str:
    bound = claim.get("above", claim.get("below"))
    if found.data_sets < FEWEST_SETS or found.low <= bound <= found.high:
        return OPEN
    return CONFIRMED if (found.low > bound) == ("above" in claim) else CONTRADICTED


def changed(rows: pd.DataFrame) -> pd.Series:
    """Where the order changes beyond noise, after Holm's correction over the data sets."""
    return (rows["holm_p"] < ALPHA) & (rows["value"] < 1)


def agreement_on(study: str, question: str) -> tuple[pd.DataFrame, Estimate]:
    """The answers to a question of order, and their mean SRC."""
    table = answers(study)
    return table[table["question"] == question], estimate(table, {"of": [question]})
