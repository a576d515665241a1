"""What weakens the analysis' conclusions, each as one sentence."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from recbench.consistency.grid import Grid
from recbench.consistency.names import METRIC
from recbench.consistency.noise import MIN_REPLICATES, without_copies
from recbench.consistency.pairs import SIDES
from recbench.consistency.rows import Row
from recbench.consistency.studies.sampling import sampling_settings
from recbench.phrases import counted, listed

FEW_MODELS = 5  # below this, SRC and OR@k say little


def cautions(grid: Grid, pairs: pd.DataFrame, lead: str | None) -> list[str]:
    """The gravest come first."""
    found = [
        _failures(grid),
        _missing(grid),
        _unscored(grid, lead),
        _unmatched(grid, pairs, lead),
        _of_models(
            grid,
            lambda row: row.recorded("fit", "converged") is False,
            "had its best epoch last, so it may be undertrained",
            "Raise trainer.max_epochs.",
        ),
        _of_models(
            grid,
            lambda row: row.recorded("fit", "tuning") == "transferred",
            "used settings transferred from another protocol or loss",
            "A search=... tunes within each protocol.",
        ),
        _untuned_among_tuned(grid),
        _biased_correction(grid),
        _few_models(grid, lead),
        _few_replicates(grid, lead),
    ]
    return [sentence for sentence in found if sentence]


def left_out(grid: Grid) -> pd.DataFrame:
    """A row per failed run, and per protocol and model with cells that were never run."""
    failed = np.array([not row.ok for row in grid.rows] + [False])[grid.row_at]
    rows = []
    for protocol, model, replicate in np.argwhere(failed):
        row = grid.rows[grid.row_at[protocol, model, replicate]]
        cause = ": ".join(filter(None, ["failed", row.recorded("error", "message")]))
        rows.append([grid.describe(protocol), row.model, row.replicate[0], cause])
    holes = _holes(grid)
    for protocol, model in np.argwhere(holes.any(axis=2)):
        seeds = dict.fromkeys(grid.replicates[r][0] for r in np.flatnonzero(holes[protocol, model]))
        rows.append([grid.describe(protocol), grid.models[model], ", ".join(seeds), "not run"])
    return pd.DataFrame(rows, columns=["protocol", "model", "seed", "cause"])


def _holes(grid: Grid) -> np.ndarray:
    """[protocols, models, replicates]: not run, though another model of that protocol was."""
    ran = grid.row_at >= 0
    # A model with as many replicates as any other lacks none, even if its seeds are others.
    short = ran.sum(axis=2) < ran.sum(axis=2).max(axis=1, keepdims=True)
    return np.asarray(ran.any(axis=1, keepdims=True) & ~ran & short[:, :, None])


def _failures(grid: Grid) -> str | None:
    failed = Counter(row.model for row in grid.rows if not row.ok)
    if not failed:
        return None
    return f"Left out {counted(failed.total(), 'failed run')}, of {_tally(failed)}."


def _missing(grid: Grid) -> str | None:
    holes = _holes(grid).sum(axis=(0, 2))
    missing = Counter({model: int(n) for model, n in zip(grid.models, holes, strict=True) if n})
    if not missing:
        return None
    return (
        f"{counted(missing.total(), 'cell is', 'cells are')} missing, of {_tally(missing)}. "
        "Each comparison uses only the models and replicates that both of its sides finished."
    )


def _unscored(grid: Grid, lead: str | None) -> str | None:
    lacking = Counter(row.model for row in grid.rows if row.ok and lead not in row.metrics)
    if not lacking or lead is None:
        return None
    return f"Left out {counted(lacking.total(), 'run')} with no {lead}, of {_tally(lacking)}."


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
    found = Counter(row.model for row in grid.rows if row.ok and applies(row))
    if not found:
        return None
    return f"In {counted(found.total(), 'run')}, of {_tally(found)}, the fit {fault}. {fix}"


def _untuned_among_tuned(grid: Grid) -> str | None:
    def protocol(row: Row) -> frozenset[tuple[str, str]]:
        return frozenset(row.labels.items())

    tuned = {
        protocol(row) for row in grid.rows if row.recorded("fit", "tuning") not in (None, "default")
    }
    return _of_models(
        grid,
        lambda row: (
            protocol(row) in tuned
            and row.recorded("fit", "tuning") == "default"
            and bool(row.recorded("fit", "seconds") and row.recorded("fit", "params"))
        ),  # an outside model has no fit to time, and one such as pop has nothing to tune
        "was untuned, beside tuned rivals",
        "Tune every model, or set tuned=false.",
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


def _few_models(grid: Grid, lead: str | None) -> str | None:
    if lead is None:
        return None
    count = int((~np.isnan(grid.means[grid.conditions_of([lead])])).any(axis=0).sum())
    if count == 1:
        return "Only one model has results, so there is no ranking to compare."
    if count < FEW_MODELS:
        return f"With {count} models, SRC and OR@k say little. Go by the winners and the gaps."
    return None


def _few_replicates(grid: Grid, lead: str | None) -> str | None:
    if lead is None:
        return None
    conditions = grid.conditions_of([lead])
    done = ~np.isnan(grid.scores[conditions])
    distinct = without_copies(done, grid.same_fit[list(map(grid.protocol_of, conditions)), None])
    counts = distinct.sum(axis=2).max(axis=1)
    if done.sum(axis=2).max() == 1:
        return "With one replicate, the noise floor is not measured. Sweep seed=0,1,2 to get it."
    if counts.max() == 1:
        but = " except for draws of negatives" if "sampling" in grid.varying else ""
        return (
            "The replicates share one seed and one split, so they are one fit, and the noise "
            f"floor is not measured{but}. Sweep seed=0,1,2 to get it."
        )
    if few := int((counts < MIN_REPLICATES).sum()):
        once = " Those with one seed and one split count once." * bool((done != distinct).any())
        return (
            f"Telling an effect from noise takes {MIN_REPLICATES} replicates, and "
            f"{counted(few, 'protocol has', 'protocols have')} fewer.{once} Sweep seed=0,1,2."
        )
    return None


def _tally(counts: Counter[str]) -> str:
    if len(counts) == 1:
        return next(iter(counts))
    return listed([f"{model} ({count})" for model, count in counts.most_common()])
