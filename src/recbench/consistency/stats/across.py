"""Claims over several data sets. The data set is the unit, with one condition for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from recbench.consistency.grid import Grid
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.agreement import ModelRanks
from recbench.consistency.stats.gaps import Gaps
from recbench.consistency.stats.significance import HOLDS, REVERSED, UNDECIDED, holm

FEWEST_SETS = 5
TOO_FEW = "too few data sets"  # stands in place of a verdict
_COLUMNS = ["model", "rival", "data_sets", "wins", "gain", "low", "high", "next_low", "next_high"]


@dataclass(frozen=True)
class General:
    """A model's gain over a rival. All gains are shares of the rival's score."""

    model: str
    rival: str
    conditions: np.ndarray  # one for each data set on which the two can be compared
    gaps: Gaps  # in those
    gains: np.ndarray
    gain: float  # the geometric mean
    low: float
    high: float
    next_low: float  # where the gain on one more data set may lie
    next_high: float
    p: float
    holm_p: float  # over all the rivals of the better of the two

    @property
    def data_sets(self) -> int:
        return len(self.conditions)

    @property
    def wins(self) -> int:
        return int((self.gains > 0).sum())

    @property
    def verdict(self) -> str:
        if self.data_sets < FEWEST_SETS:
            return TOO_FEW
        if self.holm_p < ALPHA:
            return HOLDS if self.gain > 0 else REVERSED
        return UNDECIDED


class Across:
    """Judges claims over one condition of each data set."""

    def __init__(self, grid: Grid, conditions: Sequence[int], gaps: dict[int, Gaps]) -> None:
        self._models, self._conditions = grid.models, np.array(conditions)
        self._sign = int(grid.signs[conditions[0]])
        self._gaps = found = Gaps.stack([gaps[condition] for condition in conditions])
        # A ratio needs two positive scores.
        self._used = used = (found.score > 0) & (found.rival_score > 0) & ~found.unequal
        with np.errstate(divide="ignore", invalid="ignore"):
            self._logs = np.where(used, np.log(found.score / found.rival_score), 0)
            own = np.where(used & found.tested, found.error**2 / found.score / found.rival_score, 0)
            count = used.sum(axis=0)
            self._mean = self._logs.sum(axis=0) / count
            scatter = (used * (self._logs - self._mean) ** 2).sum(axis=0) / (count - 1)
            # Data sets cannot agree more closely than their own errors allow.
            self._variance = np.maximum(scatter, own.sum(axis=0) / count)
            t = np.where(self._mean == 0, 0, np.abs(self._mean) / np.sqrt(self._variance / count))
        self._p = np.where(count < FEWEST_SETS, np.nan, 2 * stdtr(count - 1, -t))
        np.fill_diagonal(self._p, np.nan)

    def __call__(self, model: str, rival: str) -> General:
        a, b = self._models.index(model), self._models.index(rival)
        used, mean = self._used[:, a, b], self._mean[a, b]
        count = np.float64(used.sum() or np.nan)
        reach = stdtrit(count - 1, 1 - ALPHA / 2) * np.sqrt(self._variance[a, b])
        of_mean, of_next = reach * np.sqrt([1 / count, 1 + 1 / count])
        moves = self._sign * np.array([0, -of_mean, of_mean, -of_next, of_next])
        gain, low, high, next_low, next_high = (self._sign * np.expm1(mean + moves)).tolist()
        better, worse = (a, b) if gain >= 0 else (b, a)
        return General(
            model,
            rival,
            self._conditions[used],
            self._gaps.take(used, a, b),
            self._sign * np.expm1(self._logs[used, a, b]),
            *(gain, low, high, next_low, next_high),
            p=float(self._p[a, b]),
            holm_p=float(holm(self._p[better])[0][worse]),
        )


def across_table(claims: Sequence[General]) -> pd.DataFrame:
    """The table of across.csv."""
    columns = [*_COLUMNS, "p", "holm_p", "verdict"]
    rows = [[getattr(claim, column) for column in columns] for claim in claims]
    return pd.DataFrame(rows, columns=columns)


def ranks_across(grid: Grid, conditions: Sequence[int]) -> np.ndarray:
    """[conditions, models], among the models that ran in all of them, and NaN for the others.

    A rank among few rivals would flatter a model.
    """
    index = np.array(conditions, dtype=int)
    scores = grid.means[index] * grid.signs[index, None]
    return ModelRanks.of(np.where(np.isnan(scores).any(axis=0), np.nan, scores)).ranks


def mean_ranks(grid: Grid, conditions: Sequence[int]) -> pd.DataFrame:
    """The table of ranks.csv, the best first."""
    ranks = pd.DataFrame(ranks_across(grid, conditions), columns=grid.models)
    ran = (~np.isnan(grid.means[list(conditions)])).sum(axis=0)
    found = pd.DataFrame({"mean_rank": ranks.mean(), "data_sets": ran})[ran > 0]
    return found.sort_values("mean_rank", kind="stable").reset_index(names="model")
