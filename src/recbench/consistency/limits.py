"""How large an analysis may be. It compares every two models, labels and replicates."""

from recbench.consistency.load.rows import Runs
from recbench.errors import RecbenchError

MAX_LABELS = 120  # on one axis, and among a table's metrics
MAX_AXES = 50
MAX_MODELS = 500
MAX_REPLICATES = 500
MAX_RUNS = 5000  # models times replicates, which is what one protocol has room for
MAX_ENTRIES = 50_000_000  # of an array over all protocols

_NARROW = "Analyse a part at a time, as with --where {}=A,B."


def check_size(runs: Runs, metrics: int) -> None:
    """Takes time in proportion to the rows, so that a refusal comes at once."""
    _at_most(len(runs.axes), MAX_AXES, "columns are read as axes", "Remove some of them.")
    if any(row.run is None for row in runs.rows):  # a run has the cutoffs that its user asked for
        _at_most(metrics, MAX_LABELS, "columns hold metrics", "Choose some with --metric.")
    models = len({row.model for row in runs.rows})
    _at_most(models, MAX_MODELS, "names stand in the column 'model'", _NARROW.format("model"))
    sizes = {axis: len({row.labels.get(axis, "") for row in runs.rows}) for axis in runs.axes}
    for axis, size in sizes.items():
        fix = (
            f"{_NARROW.format(axis)} If a table's column holds scores, name it with "
            "--higher-is-better or --lower-is-better. If it counts repeated runs, call it seed, "
            "and else leave it out with --ignore."
        )
        _at_most(size, MAX_LABELS, f"values stand in the column {axis!r}", fix)
    replicates = len({row.replicate for row in runs.rows})
    what = "replicates follow from the column 'seed'"
    _at_most(replicates, MAX_REPLICATES, what, _NARROW.format("seed"))
    what = f"runs in each protocol follow from {models:,} models and {replicates:,} replicates"
    _at_most(models * replicates, MAX_RUNS, f"{what} (the column 'seed')", _NARROW.format("seed"))
    protocols = len({tuple(row.labels.get(axis, "") for axis in runs.axes) for row in runs.rows})
    # A pair of models has a dozen numbers in each protocol.
    each = max(12 * models**2, replicates**2, metrics * models * replicates)
    if protocols > max(MAX_ENTRIES // each, 1):
        widest = max(sizes, key=sizes.__getitem__)
        raise RecbenchError(
            f"With {models:,} models and {replicates:,} replicates, an analysis has a limit of "
            f"{MAX_ENTRIES // each:,} protocols. There are {protocols:,}, and the column "
            f"{widest!r} has the most values. {_NARROW.format(widest)}"
        )


def _at_most(count: int, limit: int, what: str, fix: str) -> None:
    if count > limit:
        raise RecbenchError(f"{count:,} {what}, and an analysis has a limit of {limit:,}. {fix}")
