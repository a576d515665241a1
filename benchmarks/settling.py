"""What settling a claim costs, and how often its repeated looks give a false verdict.

python benchmarks/settling.py                      # simulations with a known truth
python benchmarks/settling.py --runs FOLDER a b    # replayed on a sweep with 20 seeds
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from simulation import Case, simulate

from recbench.consistency.grid import Grid, build_grid
from recbench.consistency.load.sources import read_sources
from recbench.consistency.stats.claims import Judge, Judgement, with_shares
from recbench.consistency.stats.evidence import read_evidence
from recbench.consistency.stats.gaps import measure_gaps
from recbench.consistency.stats.settling import Settling
from recbench.consistency.stats.significance import EQUIVALENT, HOLDS, REVERSED
from recbench.settings import MARGIN

SEEDS = 20
_EQUAL = Case("claim", "equal models, 943 users", [[0.2, 0.2]], fit=0.0018, users=943)
CASES = [
    _EQUAL,
    replace(_EQUAL, name="equal models, only the luck of seeds", user_by_model=0, fit=0.005),
    replace(_EQUAL, name="equal models, scores alone", users=0),
    replace(_EQUAL, name="equal models, three protocols", means=[[0.2, 0.2]] * 3, users=300),
    replace(_EQUAL, name="a gap of just the margin", means=[[0.204, 0.2]], user_by_model=0.01),
]


def settle(grid: Grid, pair: tuple[str, str], families: list[list[int]]) -> list[Judgement]:
    """Replay the rounds on a grid that has all the seeds. Each family is one sweep's conditions."""
    settling = Settling.planned(">".join(pair), MARGIN, 1, SEEDS)
    seeds = np.array([int(replicate[0]) for replicate in grid.replicates])
    at_look = []
    for look in settling.looks:
        early = replace(grid, row_at=np.where(seeds < look, grid.row_at, -1))
        early = replace(early, scores=np.where(seeds < look, grid.scores, np.nan))
        found = read_evidence(early, range(len(grid.scores)))
        at_look.append({condition: measure_gaps(evidence) for condition, evidence in found})
    outcomes = []
    for conditions in families:
        step = dict.fromkeys(conditions, 0)
        while True:
            reached = np.zeros(len(grid.scores))
            reached[conditions] = [settling.looks[at] for at in step.values()]
            so_far = replace(
                grid, scores=np.where(seeds < reached[:, None, None], grid.scores, np.nan)
            )
            gaps = {
                c: with_shares(at_look[at][c], so_far, c, {pair: settling})
                for c, at in step.items()
            }
            outcome = Judge(so_far, conditions, gaps)(*pair)
            going_on = outcome.conditions[outcome.open & (outcome.seeds < SEEDS)]
            if not len(going_on):
                break
            step |= {condition: step[condition] + 1 for condition in going_on}
        outcomes.append(outcome)
    return outcomes


def false_rate(case: Case, trials: int) -> tuple[float, float]:
    """The share of sweeps with a false verdict, and the mean number of seeds in a condition."""
    generator, outcomes = np.random.default_rng(0), []
    for start in range(0, trials, 100):
        grid = simulate(case, SEEDS, min(100, trials - start), generator)
        outcomes += settle(grid, ("m00", "m01"), [grid.conditions_of([m]) for m in grid.metrics])
    false = [REVERSED, HOLDS if case.means[0][0] == case.means[0][1] else EQUIVALENT]
    wrong = [np.isin(outcome.corrected, false).any() for outcome in outcomes]
    return float(np.mean(wrong)), float(np.mean([outcome.seeds for outcome in outcomes]))


def replay(folder: Path, models: list[str]) -> None:
    """Every two of the models, settled and then with all the seeds at once."""
    grid = build_grid(read_sources([folder]), ["ndcg@10"])
    conditions = grid.conditions_of(grid.metrics)
    gaps = {at: measure_gaps(evidence) for at, evidence in read_evidence(grid, conditions)}
    same, seeds = [], []
    for pair in [(a, b) for at, a in enumerate(models) for b in models[at + 1 :]]:
        (settled,), whole = settle(grid, pair, [conditions]), Judge(grid, conditions, gaps)(*pair)
        for condition, *row in zip(
            conditions, whole.verdicts, settled.verdicts, settled.seeds, strict=True
        ):
            print(*pair, grid.describe(grid.protocol_of(condition)), *row, sep=" | ")
            same.append(row[0] == row[1])
            seeds.append(row[2])
    print(
        f"{sum(same)} of {len(same)} verdicts agree, with {np.mean(seeds) / SEEDS:.0%} of the fits."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--runs", nargs="+", metavar="FOLDER MODEL", help="a sweep, and its models")
    options = parser.parse_args()
    if options.runs:
        replay(Path(options.runs[0]), options.runs[1:])
        return
    for case in CASES:
        rate, seeds = false_rate(case, options.trials)
        print(f"{case.name:40}{rate:6.1%} false, {seeds:4.1f} seeds", flush=True)


if __name__ == "__main__":
    main()
