"""Choose a model's `auto` formulas and first trials from its long searches.

    python benchmarks/long_search.py --models mine --config-dir mine
    python benchmarks/rules.py --models mine --config-dir mine

It reads validation scores alone, and none of the sets in suite.LEFT_OUT. A smooth surface through
each set's trials stands in for the model. Each hyperparameter gets a constant, or a constant times
a power of one measure of the train part, whichever does best on those surfaces.
"""

import argparse
import itertools
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from long_search import TABLE, WIDE
from scipy.interpolate import RBFInterpolator
from suite import LEFT_OUT, planned

from recbench.models.formulas import Sizes, rounded, work_out
from recbench.training.fit_data import FitData
from recbench.training.ladders import Ladder, is_numeric

MEASURES = ("rows / users / items", "rows / users", "rows / items", "items")
POWERS = (-1, -0.75, -0.5, -0.25, 0.25, 0.5, 0.75, 1)
WORTH = 0.005  # the gain in the mean share for which a formula may replace a constant
FIRST_TRIALS = 2


@dataclass(frozen=True)
class Rule:
    times: float
    measure: str = "1"
    power: float = 0

    def at(self, sizes: Sizes) -> float:
        return self.times * work_out(self.measure, sizes) ** self.power

    def __str__(self) -> str:
        return f"{self.times:g}" + (f" * ({self.measure}) ** {self.power}" if self.power else "")


class Surface:
    """One set's validation score, as a share of its best, at any settings."""

    def __init__(self, trials: pd.DataFrame, ladders: dict[str, Ladder], sizes: Sizes) -> None:
        self.ladders, self.sizes = ladders, sizes
        places = [self._places(json.loads(text)) for text in trials["settings"]]
        shares = trials["valid"] / trials.groupby("seed")["valid"].transform("max")
        self._share = RBFInterpolator(places, shares, kernel="linear", smoothing=0.02)

    def _places(self, point: dict[str, float]) -> list[float]:
        return [np.clip(one.place(point[key]) / one.top, 0, 1) for key, one in self.ladders.items()]

    def shares(self, candidates: list[dict[str, Rule]]) -> np.ndarray:
        points = [{key: rule.at(self.sizes) for key, rule in one.items()} for one in candidates]
        return self._share([self._places(point) for point in points])


def merit(shares: np.ndarray) -> np.ndarray:
    """Of [sets, candidates]: the mean share, with a quarter of the weight on the worst set."""
    return 0.75 * shares.mean(0) + 0.25 * shares.min(0)


def choose(surfaces: list[Surface]) -> tuple[dict[str, Rule], list[dict[str, Rule]]]:
    """The defaults, and the trials that best make up for where those fail."""
    ladders = surfaces[0].ladders
    grid = {
        key: sorted({ladder.value(place) for place in np.linspace(0, ladder.top, 17)})
        for key, ladder in ladders.items()
    }

    def shares(candidates: list[dict[str, Rule]]) -> np.ndarray:
        return np.array([surface.shares(candidates) for surface in surfaces])

    def best(candidates: list[dict[str, Rule]]) -> dict[str, Rule]:
        formulas = [sum(rule.power != 0 for rule in one.values()) for one in candidates]
        return candidates[int((merit(shares(candidates)) - WORTH * np.array(formulas)).argmax())]

    def rules(key: str) -> list[Rule]:
        found = [Rule(value) for value in grid[key]]
        for measure, power in itertools.product(MEASURES, POWERS):
            typical = np.median([work_out(measure, surface.sizes) for surface in surfaces])
            found += [Rule(rounded(v / typical**power), measure, power) for v in grid[key] if v]
        return found

    constants = itertools.product(*([Rule(v) for v in values] for values in grid.values()))
    chosen = best([dict(zip(grid, one, strict=True)) for one in constants])
    for key in [*grid] * 3:
        chosen = best([chosen | {key: rule} for rule in rules(key)])

    def variations(key: str, rule: Rule) -> list[Rule]:
        if not rule.power:
            return [Rule(value) for value in grid[key]]
        factors = (1 / 8, 1 / 4, 1 / 2, 1 / 1.5, 1, 1.5, 2, 4, 8)
        return [Rule(rule.times * factor, rule.measure, rule.power) for factor in factors]

    sides = itertools.product(*itertools.starmap(variations, chosen.items()))
    others = [dict(zip(chosen, one, strict=True)) for one in sides]
    scores, reached, first = shares(others), shares([chosen]), []
    for _ in range(FIRST_TRIALS):
        at = int(merit(np.maximum(scores, reached)).argmax())
        reached = np.maximum(reached, scores[:, [at]])
        first.append(others[at])
    return chosen, first


def surfaces_of(model: str, config_dirs: list[str]) -> dict[str, Surface]:
    table = pd.read_csv(TABLE)
    surfaces = {}
    for data, trials in table[table["model"] == model].groupby("data"):
        if data not in LEFT_OUT:
            job, split = planned(data, model, 0, config_dirs=config_dirs)
            sizes = FitData.of(split).sizes
            space: dict[str, list[Any]] = WIDE.get(model) or job.model.with_numbers(sizes).space
            ladders = {k: Ladder(v) for k, v in space.items() if len(v) > 1 and is_numeric(v)}
            surfaces[data] = Surface(trials, ladders, sizes)
    return surfaces


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--models", nargs="+", required=True)
    parser.add_argument("--config-dir", action="append", default=[])
    given = parser.parse_args()
    for model in given.models:
        if not (surfaces := surfaces_of(model, given.config_dir)):
            parser.error(f"{TABLE} has no search of {model}. Run long_search.py first.")
        chosen, first = choose(list(surfaces.values()))
        print(model)
        for key, rule in chosen.items():
            print(f"  {key}: {rule}")
        for trial in first:
            values = (
                f"{key}: auto * {rule.times / chosen[key].times:.2g}"
                if rule.power
                else f"{key}: {rule}"
                for key, rule in trial.items()
            )
            print(f"  - {{{', '.join(values)}}}")
        for data, surface in surfaces.items():
            one, *more = surface.shares([chosen, *first])
            print(f"  # {data}: {one:.0%} at the defaults, {max(one, *more):.0%} after these")


if __name__ == "__main__":
    main()
