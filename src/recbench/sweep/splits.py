"""Prepare each distinct split of a sweep once, before any job, and say what it holds."""

from collections.abc import Sequence

from recbench.data.prepare import prepare
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.sweep.progress import Messages


def prepare_splits(jobs: Sequence[Job], messages: Messages) -> list[str | RecbenchError]:
    """Give each job's split fingerprint, or the reason that it has no split.

    Downloads happen here and not on compute nodes, and the workers find the splits in the cache.
    """
    found: dict[object, str | RecbenchError] = {}
    sources: dict[str, str] = {}
    described = set()
    for job in jobs:
        protocol = (job.data, job.filter, job.split)
        if protocol in found:
            continue
        try:
            split = prepare(*protocol, job.cache_dir)
        except RecbenchError as error:
            found[protocol] = error
            continue
        found[protocol] = split.fingerprint
        label = job.labels["data"]
        if sources.setdefault(label, split.data_fingerprint) != split.data_fingerprint:
            raise RecbenchError(
                f"This sweep has two different data sets that are both called {label}. "
                "Rename a file, or run them one by one, each with its own data.name."
            )
        labels = (label, job.labels["filter"], job.labels["split"])
        if labels not in described:  # its other seeds and folds look much the same
            described.add(labels)
            for note in (*split.notes, describe_split(job, split)):
                messages.note(note)
    return [found[job.data, job.filter, job.split] for job in jobs]


def describe_split(job: Job, split: Split) -> str:
    protocol = ", ".join(job.labels[axis] for axis in ("data", "filter", "split"))
    return (
        f"{protocol}: {split.n_users:,} users, {split.n_items:,} items; "
        f"{len(split.train):,} train, {len(split.valid):,} valid, {len(split.test):,} test."
    )
