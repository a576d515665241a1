"""How often the report's own tests raise an alarm, on simulated runs with a known truth.

python benchmarks/calibration.py --save             # every case, 2,000 trials each
python benchmarks/calibration.py --trials 200 --only order
python benchmarks/calibration.py --fits FOLDER      # real fits of one model, dealt into two
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata, spearmanr
from simulation import Case, InMemory, simulate

from recbench.consistency.grid import Grid, build_grid
from recbench.consistency.load.rows import gather
from recbench.consistency.load.sources import read_sources
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.across import Across, General
from recbench.consistency.stats.changes import gaps_change, src_interval
from recbench.consistency.stats.claims import Judge, Judgement
from recbench.consistency.stats.evidence import Evidence, read_evidence
from recbench.consistency.stats.gaps import Gaps, measure_gaps, score_reach
from recbench.consistency.stats.leaderboards import Board, build_board
from recbench.consistency.stats.order import compare_orders
from recbench.consistency.stats.significance import EQUIVALENT, HOLDS, REVERSED
from recbench.consistency.stats.standings import Standings, measure_standings
from recbench.consistency.stats.winners import find_winners
from recbench.runs.csv_text import write_csv

RESULTS = Path(__file__).parent / "results"
# NDCG@10 of eight tuned models on Last.FM under ro_rs, and on ML-100K under to_rs.
SPREAD = np.array([0.2362, 0.2313, 0.2249, 0.2243, 0.2197, 0.2173, 0.2157, 0.2138])
CLOSE = np.array([0.1155, 0.1129, 0.1122, 0.1105, 0.1092, 0.1085, 0.1084, 0.1060])
FALLEN = np.array([0.22, *SPREAD[1:]])
TIED = np.full(8, 0.22)
_VALUES = 40_000_000  # per-user values held at a time

_PAIR = Case("claim", "", [[0.2, 0.2]], fit=0.0018, users=943)
_ORDER = Case("order", "", [SPREAD, SPREAD])
_SHARED = replace(_ORDER, means=[CLOSE, CLOSE], fit=0.0018, users=943, user_by_model=0.1)
_HEADLINE = Case("headline", "", [CLOSE, CLOSE], fit=0.0036)
_TOP_TIED = np.array([0.2362, 0.2362, *SPREAD[2:]])
_FEW = replace(_PAIR, fit=0.004, users=2_000)
_RANKS = Case("ranks", "", [TIED])
_SRC, _GAPS = (replace(_ORDER, test=test) for test in ("src", "gaps"))
_SETS = Case("general", "", [[0.2, 0.2]] * 5, between_sets=0.05)
_UNEVEN = np.geomspace(0.0005, 0.02, 8)[:, None]  # large data sets beside small ones
CASES = [
    *(
        replace(_PAIR, name=f"equal models, {users:,} users", users=users)
        for users in (66, 943, 6_040, 138_000)
    ),
    replace(_PAIR, name="equal models, no luck of training", fit=0, user_noise=0),
    replace(_PAIR, name="equal models, scores alone", users=0),
    replace(_FEW, name="equal trained models, single fits", replicates=1),
    replace(_FEW, name="equal models, two seeds, mostly the luck of training", replicates=2),
    replace(
        _FEW,
        name="a deterministic model, and a trained one as good",
        fit=np.array([0, 0.004]),
        user_noise=np.array([0, 0.114]),
    ),
    replace(_PAIR, name="one model twice, with a search in each seed", tuning=0.005),
    replace(_PAIR, name="a gap of 5%, 6,040 users", means=[[0.21, 0.2]], users=6_040, null=False),
    replace(_PAIR, test="equivalent", name="a gap of 2%", means=[[0.204, 0.2]], users=6_040),
    replace(
        _PAIR,
        test="equivalent",
        name="a gap of 2% in each of ten conditions",
        means=[[0.204, 0.2]] * 10,
        fit=0,
        user_by_model=0.018,  # with less the gap is significant, and with more nothing is shown
        user_noise=0,
    ),
    replace(_PAIR, test="equivalent", name="no gap", users=6_040, null=False),
    replace(_ORDER, name="no change"),
    replace(_ORDER, name="one side five times as noisy", fit=np.array([[0.0032], [0.016]])),
    replace(_ORDER, name="one side's gaps 0.3 times as large", means=[SPREAD, 0.3 * SPREAD]),
    replace(_ORDER, name="one side all tied", means=[SPREAD, TIED]),
    replace(_ORDER, name="one side all tied, the same fits", means=[SPREAD, TIED], same_fits=0.9),
    replace(_SHARED, name="no change, all seeds share a test set"),
    replace(_SHARED, name="the same, with no luck of training", fit=0, user_noise=0),
    replace(_SHARED, name="one side all tied, a shared test set", means=[SPREAD, TIED]),
    replace(
        _ORDER,
        name="the top two tie on one side, one of them four times as noisy",
        means=[5 * SPREAD, _TOP_TIED],
        fit=0.0032 * np.array([[1] * 8, [4] + [1] * 7]),
    ),
    replace(
        _ORDER, name="the top two swap", means=[SPREAD, SPREAD[[1, 0, *range(2, 8)]]], null=False
    ),
    replace(_ORDER, name="the winner falls", means=[SPREAD, FALLEN], null=False),
    replace(
        _ORDER, name="the same, the same fits", means=[SPREAD, FALLEN], same_fits=0.9, null=False
    ),
    replace(_HEADLINE, name="two identical protocols"),
    replace(_HEADLINE, name="five identical protocols", means=[CLOSE] * 5),
    replace(_HEADLINE, name="the top two tie on one side", means=[5 * SPREAD, _TOP_TIED]),
    replace(_SHARED, test="headline", name="two identical protocols, a shared test set"),
    replace(_HEADLINE, name="the order is reversed", means=[SPREAD, SPREAD[::-1]], null=False),
    replace(_GAPS, name="no change"),
    replace(_GAPS, name="one side's gaps 0.3 times as large", means=[SPREAD, 0.3 * SPREAD]),
    replace(_GAPS, name="no change, the same fits", same_fits=0.9),
    replace(_SHARED, test="gaps", name="no change, all seeds share a test set"),
    replace(_GAPS, name="the winner falls", means=[SPREAD, FALLEN], null=False),
    replace(_SETS, name="equal models, five data sets"),
    replace(
        _SETS,
        name="equal models, eight data sets of uneven size",
        means=[[0.2] * 2] * 8,
        fit=_UNEVEN,
    ),
    replace(_SETS, name="a gain of 10%, eight data sets", means=[[0.22, 0.2]] * 8, null=False),
    replace(
        _PAIR, test="gap", name="five folds of a real cross-validation", folds=True, replicates=5
    ),
    replace(_PAIR, test="score", name="943 users"),
    replace(_RANKS, name="8 tied models"),
    replace(_RANKS, name="30 tied models", means=[[0.22] * 30]),
    replace(_SHARED, test="ranks", name="8 tied models, a shared test set", means=[TIED]),
    replace(_RANKS, name="8 close models", means=[CLOSE]),
    replace(_RANKS, test="best", name="8 tied models"),
    replace(_SHARED, test="best", name="8 tied models, a shared test set", means=[TIED]),
    replace(_SRC, name="one order"),
    replace(_SHARED, test="src", name="one order of close models, a shared test set"),
    replace(_SRC, name="the winner falls", means=[SPREAD, FALLEN]),
    replace(_SRC, name="the top two swap", means=[SPREAD, SPREAD[[1, 0, *range(2, 8)]]]),
    replace(_SRC, name="the order is reversed", means=[SPREAD, SPREAD[::-1]]),
    replace(_SRC, name="two unrelated orders", means=[SPREAD, SPREAD[[3, 6, 0, 5, 1, 7, 2, 4]]]),
    replace(_SETS, test="next", name="five data sets", means=[[0.22, 0.2]] * 6),
]
# These hold no rate. The report says that such verdicts are for these settings, or rest on scores.
BLIND = [
    replace(_PAIR, name="one model twice, tuned once for all seeds", tuning=0.005, hidden="tuning"),
    replace(_PAIR, name="equal models, scores of a shared test set", users=66, hidden="users"),
    replace(_SHARED, name="no change, scores of a shared test set", hidden="users"),
]


@dataclass(frozen=True)
class Trial:
    """One metric's conditions, judged as a report would judge them."""

    case: Case
    grid: Grid
    evidence: dict[int, Evidence]

    @cached_property
    def gaps(self) -> dict[int, Gaps]:
        return {at: measure_gaps(one) for at, one in self.evidence.items()}

    @cached_property
    def standings(self) -> list[Standings]:
        return [measure_standings(one) for one in self.evidence.values()]

    @property
    def boards(self) -> list[Board]:
        measured = zip(self.gaps.items(), self.standings, strict=True)
        return [build_board(self.grid, at, gaps, standings) for (at, gaps), standings in measured]

    @property
    def claim(self) -> Judgement:
        return Judge(self.grid, list(self.gaps), self.gaps)(*self.grid.models)

    def general(self, sets: int | None = None) -> General:
        return Across(self.grid, list(self.gaps)[:sets], self.gaps)(*self.grid.models)

    def order_changes(self) -> bool:
        a, b = self.standings
        return compare_orders(a, b, self.case.same_fits > 0).p < ALPHA

    def winner_changes(self) -> bool:
        standings = dict(zip(self.gaps, self.standings, strict=True))
        return find_winners(self.grid.models, self.boards, self.gaps, standings).depends()

    def misses_gap(self) -> bool:
        gaps = self.claim.gaps
        return not abs(gaps.gap.item() - _true_gap(self.case.name)) <= gaps.half_width().item()

    def misses_score(self) -> bool:
        ((at, evidence),) = self.evidence.items()
        return not abs(self.grid.means[at, 0] - self.case.means[0][0]) <= score_reach(evidence)[0]

    def misses_a_rank(self) -> bool:
        """A tied model's range must hold all the ranks of its tie."""
        (board,), truth = self.boards, -np.array(self.case.means[0])
        low, high = rankdata(truth, "min"), rankdata(truth, "max")
        return bool((board.rank_low > low).any() or (board.rank_high < high).any())

    def misses_src(self) -> bool:
        low, high = src_interval(self.standings[0], self.standings[1], self.order_changes())
        return not low - 1e-9 <= spearmanr(*self.case.means).statistic <= high + 1e-9

    def misses_next(self) -> bool:
        claim, last = self.general(-1), self.general().gains[-1]
        return not claim.next_low <= last <= claim.next_high


_TESTS: dict[str, Callable[[Trial], bool]] = {
    "claim": lambda trial: trial.claim.verdicts.item() in (HOLDS, REVERSED),
    "equivalent": lambda trial: EQUIVALENT in trial.claim.corrected,
    "order": Trial.order_changes,
    "headline": Trial.winner_changes,
    "gaps": lambda trial: gaps_change(*trial.standings) < ALPHA,
    "general": lambda trial: trial.general().verdict in (HOLDS, REVERSED),
}
_INTERVALS: dict[str, Callable[[Trial], bool]] = {
    "gap": Trial.misses_gap,
    "score": Trial.misses_score,
    "ranks": Trial.misses_a_rank,
    "best": lambda trial: not trial.boards[0].may_be_best[0],
    "src": Trial.misses_src,
    "next": Trial.misses_next,
}


def alarm_rate(case: Case, replicates: int, trials: int, seed: int = 0) -> float:
    """For an interval, an alarm is a miss."""
    generator, alarms = np.random.default_rng(seed), 0
    replicates = case.replicates or replicates
    batch = max(1, min(100, _VALUES // (np.size(case.means) * replicates * max(case.users, 1))))
    for start in range(0, trials, batch):
        grid = simulate(case, replicates, min(batch, trials - start), generator)
        evidence = dict(read_evidence(grid, range(len(grid.scores))))
        for metric in grid.metrics:
            own = {at: evidence[at] for at in grid.conditions_of([metric])}
            alarms += (_TESTS | _INTERVALS)[case.test](Trial(case, grid, own))
    return alarms / trials


@cache
def _true_gap(name: str) -> float:
    """The mean over 500 other data sets."""
    (case,) = (case for case in CASES if case.name == name)
    means = simulate(case, case.replicates, 500, np.random.default_rng(1)).means
    return float((means[:, 0] - means[:, 1]).mean())


def dealt_rates(folder: Path, replicates: int, trials: int) -> Iterator[tuple[str, float]]:
    """Deal one model's fits of each protocol into two models, and count who is called better."""
    generator, metrics = np.random.default_rng(0), ["ndcg@10", "auc"]
    runs = read_sources([folder])
    for _, group in itertools.groupby(runs.rows, lambda row: (row.labels, row.model)):
        fits = [
            replace(row, run=InMemory(row.source, row.record, row.run.fetch, row.run.users()))
            for row in group
            if row.ok and row.run
        ]
        if len(fits) < 2 * replicates:
            raise SystemExit(f"Each protocol needs {2 * replicates} fits, and one has {len(fits)}.")
        alarms = np.zeros(len(metrics))
        for _ in range(trials):
            drawn = generator.choice(len(fits), 2 * replicates, replace=False)
            rows = [
                replace(fits[fit], model="ab"[at % 2], replicate=(str(at // 2), "0", "0", ""))
                for at, fit in enumerate(drawn)
            ]
            grid = build_grid(gather(rows), metrics)
            for condition, evidence in read_evidence(grid, range(len(metrics))):
                judge = Judge(grid, [condition], {condition: measure_gaps(evidence)})
                alarms[condition] += judge("a", "b").side.item() != 0
        for metric, count in zip(metrics, alarms, strict=True):
            yield f"{fits[0].model}, {fits[0].labels['split']}, {metric}", count / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--replicates", type=int, nargs="+", default=[3, 10])
    parser.add_argument("--only", nargs="+", choices=sorted({case.test for case in CASES}))
    parser.add_argument("--fits", type=Path, help="a folder with many seeds of one model and split")
    parser.add_argument("--save", action="store_true", help="write the tables of the manual")
    options = parser.parse_args()
    if options.fits:
        for replicates in options.replicates:
            for name, rate in dealt_rates(options.fits, replicates, options.trials):
                print(f"{name}, {replicates} replicates: {rate:.1%}", flush=True)
        return
    tables: dict[str, list[dict[str, str]]] = {"calibration": [], "coverage": []}
    for case in CASES + BLIND:
        if options.only and case.test not in options.only:
            continue
        is_interval = case.test in _INTERVALS
        kind = "false alarms, blind" if case.hidden else "false alarms" if case.null else "power"
        row = {"interval" if is_interval else "test": case.test, "truth": case.name}
        row |= {} if is_interval else {"counts": kind}
        for count in options.replicates[: 1 if case.replicates else None]:
            rate = alarm_rate(case, count, options.trials)
            row[f"{count} replicates"] = f"{1 - rate if is_interval else rate:.1%}"
        tables["coverage" if is_interval else "calibration"].append(row)
        print(*row.values(), sep=" | ", flush=True)
    for name, rows in tables.items() if options.save else ():
        write_csv(pd.DataFrame(rows), RESULTS / f"{name}.csv")


if __name__ == "__main__":
    main()
