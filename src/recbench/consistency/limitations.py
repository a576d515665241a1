"""What weakens the analysis' conclusions, each as one sentence."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from recbench.axes import METRIC
from recbench.consistency.fairness import runs_of, unequal_budgets, unequal_histories, untuned_runs
from recbench.consistency.grid import Grid
from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import each_run_once
from recbench.consistency.stats.across import FEWEST_SETS
from recbench.consistency.stats.noise import without_copies
from recbench.consistency.stats.pairs import SIDES
from recbench.consistency.studies.sampling import sampling_settings
from recbench.phrases import counted, listed

_ENOUGH_REPLICATES = 3


def limitations(grid: Grid, pairs: pd.DataFrame, lead: str | None) -> list[str]:
    """The gravest come first."""
    found = [
        _failures(grid),
        _missing(grid),
        _unscored(grid, lead),
        _unmatched(grid, pairs, lead),
        _of_models(
            grid,
            lambda row: not row.record.fit.converged,
            "had its best epoch last, so it may be undertrained",
            "Raise trainer.max_epochs.",
        ),
        _of_models(
            grid,
            lambda row: row.record.fit.tuning == "transferred",
            "used settings transferred from another protocol or loss",
            "A search=... tunes within each protocol.",
        ),
        _untuned_among_tuned(grid),
        unequal_budgets(grid),
        unequal_histories(grid),
        _as_learned(grid),
        _users_withheld(grid),
        _biased_correction(grid),
        _one_model(grid, lead),
        _few_replicates(grid, lead),
    ]
    return [sentence for sentence in found if sentence]


def left_out(grid: Grid) -> pd.DataFrame:
    """A row per run that failed or lacks a score, and per protocol and model with runs missing."""
    failed = np.array([not row.ok for row in grid.rows] + [False])[grid.row_at]
    rows = []
    for protocol, model, replicate in np.argwhere(failed):
        row = grid.rows[grid.row_at[protocol, model, replicate]]
        cause = ": ".join(filter(None, ["failed", row.record.error.message]))
        rows.append([grid.describe(protocol), row.model, row.replicate[0], cause])
    for (protocol, index), metrics in _blanks(grid).items():
        row = grid.rows[index]
        cause = f"no score for {listed(metrics, 6)}"
        rows.append([grid.describe(protocol), row.model, row.replicate[0], cause])
    holes = _holes(grid)
    for protocol, model in np.argwhere(holes.any(axis=2)):
        seeds = dict.fromkeys(grid.replicates[r][0] for r in np.flatnonzero(holes[protocol, model]))
        rows.append([grid.describe(protocol), grid.models[model], ", ".join(seeds), "not run"])
    return pd.DataFrame(rows, columns=["protocol", "model", "seed", "cause"])


def _blanks(grid: Grid) -> dict[tuple[int, int], list[str]]:
    """By protocol and row: the metrics that a finished run lacks, though others there have them."""
    ok = np.array([row.ok for row in grid.rows] + [False])[grid.row_at]
    blank = np.isnan(grid.scores).reshape(len(ok), len(grid.metrics), *ok.shape[1:])
    lacking = blank & ok[:, None] & ~blank.all(axis=(2, 3), keepdims=True)
    found = defaultdict(list)
    for protocol, metric, model, replicate in np.argwhere(lacking):
        found[protocol, grid.row_at[protocol, model, replicate]].append(grid.metrics[metric])
    for protocol, model, replicate in np.argwhere(ok & blank.all(axis=1)):
        found.setdefault((protocol, grid.row_at[protocol, model, replicate]), grid.metrics)
    return found


def _holes(grid: Grid) -> np.ndarray:
    """[protocols, models, replicates]: not run, though another model of that protocol was."""
    ran = grid.row_at >= 0
    # A model with as many replicates as any other lacks none, even if its seeds are others.
    short = ran.sum(axis=2) < ran.sum(axis=2).max(axis=1, keepdims=True)
    # Seeds that were added to settle a claim were never meant for the other models.
    planned = np.array(
        [not (row.record.settle and row.record.settle.added) for row in grid.rows] + [False]
    )
    return np.asarray(planned[grid.row_at].any(axis=1, keepdims=True) & ~ran & short[:, :, None])


def _failures(grid: Grid) -> str | None:
    failed = Counter(row.model for row in each_run_once(grid.rows) if not row.ok)
    if not failed:
        return None
    return f"Left out {counted(failed.total(), 'failed run')}, of {_tally(failed)}."


def _missing(grid: Grid) -> str | None:
    holes = _holes(grid).sum(axis=(0, 2))
    missing = Counter({model: int(n) for model, n in zip(grid.models, holes, strict=True) if n})
    if not missing:
        return None
    gapped = np.flatnonzero(_holes(grid).any(axis=(1, 2))).tolist()
    cause = ""
    if any(row.record.counts.get("new_users") for one in gapped for row in runs_of(grid, one)):
        cause = "Where the tested users are new, only a model that reads histories can run. "
    return (
        f"{counted(missing.total(), 'run is', 'runs are')} missing, of {_tally(missing)}. {cause}"
        "Each comparison uses only the models and replicates that both of its sides finished."
    )


def _unscored(grid: Grid, lead: str | None) -> str | None:
    lacking = [row for row in grid.rows if row.ok and lead not in row.metrics]
    if not lacking or lead is None:
        return None

    def named(row: Row) -> str:
        where = [f"{axis}={row.labels.get(axis, '')}" for axis in grid.varying]
        where += [f"seed={row.replicate[0]}"] * bool(row.replicate[0])
        return f"{row.model} ({' '.join(where)})" if where else row.model

    names = listed([named(row) for row in lacking], 3)
    return f"Left out {counted(len(lacking), 'run')} with no {lead}: {names}."


def _unmatched(grid: Grid, pairs: pd.DataFrame, lead: str | None) -> str | None:
    if len(grid.models) < 2:
        return None
    pairs = pairs[pairs[METRIC] == lead]
    if pairs.empty and lead and len(grid.conditions_of([lead])) > 1:
        return (
            "No two protocols differ in one axis alone, so none are compared. These vary: "
            f"{listed(grid.varying)}."
        )
    apart = [
        f"{grid.describe(grid.protocol_of(a))} against {grid.describe(grid.protocol_of(b))}"
        for a, b in pairs.loc[pairs["models"] < 2, SIDES].to_numpy()
    ]
    if not apart:
        return None
    return (
        f"Left out {counted(len(apart), 'comparison')} with fewer than two models that finished "
        f"one replicate on both sides: {listed(apart, 2, '; ')}."
    )


def _of_models(grid: Grid, applies: Callable[[Row], bool], fault: str, fix: str) -> str | None:
    found = Counter(row.model for row in each_run_once(grid.rows) if row.ok and applies(row))
    if not found:
        return None
    return f"In {counted(found.total(), 'run')}, of {_tally(found)}, the fit {fault}. {fix}"


def _untuned_among_tuned(grid: Grid) -> str | None:
    protocols = range(len(grid.protocols))
    untuned = {row.source for protocol in protocols for row in untuned_runs(grid, protocol)}
    return _of_models(
        grid,
        lambda row: row.source in untuned,
        "was untuned, beside tuned rivals",
        "Give every model a space, and run them with search=race.",
    )


def _as_learned(grid: Grid) -> str | None:
    models = list(dict.fromkeys(row.model for row in grid.rows if row.record.fit.as_learned))
    if not models:
        return None
    return (
        f"{listed(models)} cannot read a history. Where split.target gives a user newer rows, such "
        "a model scored the user as it had learned them, so a gap may come from those rows alone."
    )


def _users_withheld(grid: Grid) -> str | None:
    count = sum(row.record.users_withheld for row in each_run_once(grid.rows))
    if not count:
        return None
    return (
        f"W&B has no per-user results for {counted(count, 'run')}, so tests rest on the mean "
        "scores of the replicates alone, and miss the luck of which users were tested. Give the "
        "run folders instead, or run with logger.upload_users=true."
    )


def _biased_correction(grid: Grid) -> str | None:
    biased = [
        label
        for label, values in sampling_settings(grid).items()
        if values["distribution"] == "popularity" and values["correction"] == "rank"
    ]
    if not biased:
        return None
    return f"The rank correction assumes uniform draws, so it is biased in {listed(biased, 2)}."


def _one_model(grid: Grid, lead: str | None) -> str | None:
    if lead and (~np.isnan(grid.means[grid.conditions_of([lead])])).any(axis=0).sum() == 1:
        return "Only one model has results, so there is no ranking to compare."
    return None


def _few_replicates(grid: Grid, lead: str | None) -> str | None:
    if lead is None:
        return None
    conditions = grid.conditions_of([lead])
    done = ~np.isnan(grid.scores[conditions])
    distinct = without_copies(done, grid.same_fit[list(map(grid.protocol_of, conditions)), None])
    counts = distinct.sum(axis=2).max(axis=1)
    unseen = "the luck of training and splitting is not measured"
    if any(row.ok and row.seeded for row in grid.rows):
        unseen += ", and a trained model gets no verdict"
        unseen += " on a single data set" if len(grid.labels("data")) >= FEWEST_SETS else ""
    if done.sum(axis=2).max() == 1:
        fix = " Sweep seed=0,1,2 to measure it." if any(row.run for row in grid.rows) else ""
        return f"Each model ran once, so {unseen}.{fix}"
    if counts.max() == 1:
        return (
            f"The replicates share one seed and one split, so they are one fit, and {unseen}. "
            "Sweep seed=0,1,2 to measure it."
        )
    if few := int((counts < _ENOUGH_REPLICATES).sum()):
        once = " Those with one seed and one split count once." * bool((done != distinct).any())
        return (
            f"A test can show little with fewer than {_ENOUGH_REPLICATES} replicates, and "
            f"{counted(few, 'protocol has', 'protocols have')} fewer.{once} Sweep seed=0,1,2."
        )
    return None


def _tally(counts: Counter[str]) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    return listed([f"{model} ({count})" for model, count in counts.most_common()])
