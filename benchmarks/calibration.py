"""How often the report's own tests raise an alarm, on simulated runs with a known truth.

    python benchmarks/calibration.py                    # every case, 2,000 trials each
    python benchmarks/calibration.py --trials 200 --only order
    python benchmarks/calibration.py --fits FOLDER      # real fits of one model, dealt into two

Many trials share one set of runs, each as a metric of its own, and each is judged alone.
"""

import argparse
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from recbench.consistency.grid import Grid, build_grid
from recbench.consistency.load.rows import Row, gather
from recbench.consistency.load.sources import read_sources
from recbench.consistency.names import ALPHA
from recbench.consistency.stats.claims import EQUIVALENT, HOLDS, REVERSED, Judge
from recbench.consistency.stats.evidence import read_evidence
from recbench.consistency.stats.gaps import measure_gaps
from recbench.consistency.stats.leaderboards import build_board
from recbench.consistency.stats.order import compare_orders
from recbench.consistency.stats.standings import measure_standings
from recbench.consistency.stats.winners import find_winners
from recbench.metric import family
from recbench.runs.result import FORMAT, MetricRecord, ProtocolRecord, Result
from recbench.runs.stored import StoredRun

# NDCG@10 of eight tuned models on Last.FM under ro_rs, and on ML-100K under to_rs.
SPREAD = np.array([0.2362, 0.2313, 0.2249, 0.2243, 0.2197, 0.2173, 0.2157, 0.2138])
CLOSE = np.array([0.1155, 0.1129, 0.1122, 0.1105, 0.1092, 0.1085, 0.1084, 0.1060])
FALLEN = np.array([0.22, *SPREAD[1:]])
TIED = np.full(8, 0.22)
_RECORD = Result(format=FORMAT, model="", seed=0, protocol=ProtocolRecord())
_HIGHER = MetricRecord(title="NDCG", higher_is_better=True, accuracy=True)
_VALUES = 40_000_000  # per-user values held at a time


@dataclass(frozen=True)
class Case:
    """A run's score is its true mean, plus the luck of its fit, plus the mean luck of its users."""

    test: str  # claim, equivalent, order or headline
    name: str
    means: Sequence[Sequence[float]]  # [protocols, models]
    null: bool = True  # an alarm is false
    fit: float | np.ndarray = 0.0032  # the deviation of a fit's shift, by protocol and model
    same_fits: float = 0.0  # how far the protocols' luck is correlated
    users: int = 0  # with none, the runs are scores alone
    user_by_model: float = 0.04  # the deviation of the part that all seeds share
    user_noise: float = 0.114  # and of the part that each seed draws anew
    hidden: str = ""  # the luck that the test is not shown: that of the "seeds" or of the "users"


_PAIR = Case("claim", "", [[0.2, 0.2]], fit=0.0018, users=943)
_ORDER = Case("order", "", [SPREAD, SPREAD])
_SHARED = replace(_ORDER, means=[CLOSE, CLOSE], fit=0.0018, users=943, user_by_model=0.1)
_HEADLINE = Case("headline", "", [CLOSE, CLOSE], fit=0.0036)
_TOP_TIED = np.array([0.2362, 0.2362, *SPREAD[2:]])
CASES = [
    *(
        replace(_PAIR, name=f"equal models, {users:,} users", users=users)
        for users in (66, 943, 6_040, 138_000)
    ),
    replace(_PAIR, name="equal models, no luck of training", fit=0, user_noise=0),
    replace(_PAIR, name="equal models, scores alone", users=0),
    replace(_PAIR, name="a gap of 5%, 6,040 users", means=[[0.21, 0.2]], users=6_040, null=False),
    replace(_PAIR, test="equivalent", name="a gap of 2%", means=[[0.204, 0.2]], users=6_040),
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
]
# These hold no rate. The report says of such verdicts that they rest on single fits or on scores.
BLIND = [
    replace(_PAIR, name="equal models, single fits, 6,040 users", users=6_040, hidden="seeds"),
    replace(_PAIR, name="equal models, scores of a shared test set", users=66, hidden="users"),
    replace(_SHARED, name="no change, scores of a shared test set", hidden="users"),
]


@dataclass(frozen=True)
class _InMemory(StoredRun):
    table: pa.Table = field(repr=False)

    def users(self, columns: Sequence[str] | None = None) -> pa.Table:
        return self.table


def alarm_rate(case: Case, replicates: int, trials: int, seed: int = 0) -> float:
    generator = np.random.default_rng(seed)
    replicates = 1 if case.hidden == "seeds" else replicates
    values = np.size(case.means) * replicates * max(case.users, 1)
    batch = max(1, min(100, _VALUES // values))
    sizes = [min(batch, trials - start) for start in range(0, trials, batch)]
    grids = (simulate(case, replicates, size, generator) for size in sizes)
    return sum(sum(_alarms(case, grid)) for grid in grids) / trials


def simulate(case: Case, replicates: int, trials: int, generator: np.random.Generator) -> Grid:
    means = np.array(case.means)

    def luck(*shape: int) -> np.ndarray:
        drawn = generator.standard_normal((*means.shape, *shape), dtype=np.float32)
        drawn[1:] = case.same_fits * drawn[:1] + (1 - case.same_fits**2) ** 0.5 * drawn[1:]
        return drawn

    fit = np.broadcast_to(case.fit, means.shape)
    scores = means[..., None, None] + fit[..., None, None] * luck(replicates, trials)
    lasting = case.user_by_model * luck(trials, case.users)
    ids = pa.array([f"u{user:06}" for user in range(case.users)])
    metrics = [f"ndcg@{trial + 1}" for trial in range(trials)]
    rows = []
    for seed in range(replicates):
        values = lasting + case.user_noise * luck(trials, case.users)
        values += scores[:, :, seed, :, None]
        for protocol, model in np.ndindex(means.shape):
            own, run, found = values[protocol, model], None, scores[protocol, model, seed]
            if case.users:
                table = pa.table({"user": ids, **dict(zip(metrics, own, strict=True))})
                if case.hidden != "users":
                    run = _InMemory("a simulation", _RECORD, lambda _: None, table)
                found = own.mean(axis=1, dtype=float)
            named = dict(zip(metrics, found.tolist(), strict=True))
            traits = {family(metrics[0]): _HIGHER}
            replicate = (str(seed), "0", "0", "")
            rows.append(
                Row("", {"split": f"s{protocol}"}, f"m{model}", replicate, True, named, traits, run)
            )
    return build_grid(gather(rows))


def _alarms(case: Case, grid: Grid) -> Iterator[bool]:
    gaps, standings = {}, {}
    for condition, evidence in read_evidence(grid, range(len(grid.scores))):
        if case.test != "order":
            gaps[condition] = measure_gaps(evidence)
        if case.test in ("order", "headline"):
            standings[condition] = measure_standings(evidence)
    for metric in grid.metrics:
        conditions = grid.conditions_of([metric])
        if case.test == "order":
            a, b = (standings[condition] for condition in conditions)
            yield compare_orders(a, b, case.same_fits > 0).p < ALPHA
        elif case.test == "headline":
            boards = [build_board(grid, conditions, gaps)]
            yield find_winners(grid, conditions, boards, standings).depends
        else:
            (outcome,) = Judge(grid, conditions, gaps)([("m0", "m1")])
            alarming = (HOLDS, REVERSED) if case.test == "claim" else (EQUIVALENT,)
            yield outcome.verdicts.item() in alarming


def dealt_rates(folder: Path, replicates: int, trials: int) -> Iterator[tuple[str, float]]:
    """Deal one model's fits of each protocol into two models, and count who is called better."""
    generator, metrics = np.random.default_rng(0), ["ndcg@10", "auc"]
    runs = read_sources([folder])
    for _, group in itertools.groupby(runs.rows, lambda row: (row.labels, row.model)):
        fits = [
            replace(row, run=_InMemory(row.source, row.record, row.run.fetch, row.run.users()))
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
                alarms[condition] += judge([("a", "b")])[0].side.item() != 0
        for metric, count in zip(metrics, alarms, strict=True):
            yield f"{fits[0].model}, {fits[0].labels['split']}, {metric}", count / trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--replicates", type=int, nargs="+", default=[3, 10])
    parser.add_argument("--only", nargs="+", choices=sorted({case.test for case in CASES}))
    parser.add_argument("--fits", type=Path, help="a folder with many seeds of one model and split")
    options = parser.parse_args()
    if options.fits:
        for replicates in options.replicates:
            for name, rate in dealt_rates(options.fits, replicates, options.trials):
                print(f"{name}, {replicates} replicates: {rate:.1%}", flush=True)
        return
    print(f"{'replicates:':>84}", *(f"{count:6}" for count in options.replicates))
    for case in CASES + BLIND:
        if not options.only or case.test in options.only:
            rates = (alarm_rate(case, count, options.trials) for count in options.replicates)
            kind = "blind" if case.hidden else "false" if case.null else "power"
            print(
                f"{case.test:11}{kind:7}{case.name:66}", *map("{:6.1%}".format, rates), flush=True
            )


if __name__ == "__main__":
    main()
