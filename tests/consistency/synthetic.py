"""Synthetic runs with a known truth, in memory or as folders."""

import copy
import itertools

import numpy as np
import pyarrow as pa

from recbench.consistency.analysis import Analysis
from recbench.consistency.load.from_runs import rows_from_runs
from recbench.consistency.load.rows import gather
from tests.drafts import Draft, write_draft

DEFAULTS = {
    "data": "synthetic",
    "filter": "core5",
    "split": "to_rs",
    "sampling": "full",
    "search": "none",
    "stopping": "early",
}


# What a run records of a fit that draws no random numbers, so that one fit of it can be tested.
CLOSED_FORM = {"provenance/code": {"class": "recbench.EASE"}, "fit/epochs": 0}


def run(model, score=None, *, seed=0, users=None, trials=(), extra=None, trained=False, **labels):
    """`score` is ndcg@10 or a dict of metrics; without it or `users`, the run failed.

    `users` holds per-user values: an array of ndcg@10, or a dict of columns. `extra` sets any
    value of result.json by its path, as in {"fit/tuning": "tuned"}. A run with `users` is of a
    closed form, unless it is `trained`.
    """
    protocol = {
        axis: {"name": label.partition("[")[0], "label": label}
        for axis, label in (DEFAULTS | labels).items()
    }
    protocol["split"]["seed"] = protocol["sampling"]["seed"] = seed
    result = {"format": 1, "model": model, "seed": seed, "explicit": {}, "protocol": protocol}
    table = None
    if users is not None:
        columns = users if isinstance(users, dict) else {"ndcg@10": users}
        count = len(next(iter(columns.values())))
        table = pa.table({"user": [f"u{index}" for index in range(count)], **columns})
        if score is None:
            score = {name: float(np.mean(v)) for name, v in columns.items() if "@" in name}
    if score is None:
        result |= {"status": "failed", "error": {"type": "DivergedError", "message": "Diverged."}}
    else:
        metrics = score if isinstance(score, dict) else {"ndcg@10": score}
        result |= {"status": "ok", "metrics": metrics}
    closed = CLOSED_FORM if users is not None and not trained else {}
    for path, value in copy.deepcopy(closed | (extra or {})).items():
        *parents, key = path.split("/")
        node = result
        for parent in parents:
            node = node.setdefault(parent, {})
        node[key] = value
    return Draft(result, table, trials=list(trials))


def board(scores, **arguments):
    """A run per model, from a dict of scores or a list of them for m0, m1 and so on."""
    named = scores if isinstance(scores, dict) else {f"m{i}": s for i, s in enumerate(scores)}
    return [run(model, score, **arguments) for model, score in named.items()]


def sweep(truth, models, *, seeds=(0,), users=200, seed=0, trained=False, **axes):
    """Runs whose users scatter round truth(model, labels), each with a level of their own."""
    generator = np.random.default_rng(seed)
    level = generator.normal(0, 0.1, users)
    records = []
    for values in itertools.product(*axes.values()):
        labels = dict(zip(axes, values, strict=True))
        for model, replicate in itertools.product(models, seeds):
            scores = truth(model, labels) + level + generator.normal(0, 0.05, users)
            records.append(run(model, seed=replicate, users=scores, trained=trained, **labels))
    return records


def stored(record, source="memory"):
    return record.run().stored(source)


def collect(records):
    return gather(rows_from_runs([stored(r, f"run {i}") for i, r in enumerate(records)]))


def analyse(records, *arguments, **keywords):
    return Analysis(collect(records), *arguments, **keywords)


def write(folder, records):
    folders = [folder / str(index) for index in range(len(records))]
    for path, record in zip(folders, records, strict=True):
        write_draft(path, record)
    return folders
