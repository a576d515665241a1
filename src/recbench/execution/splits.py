"""Prepare each distinct split of a sweep once, before any job, and say what it holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from recbench.axes import in_words
from recbench.data import cache
from recbench.data.prepare import KeptRows, content_digest, prepare
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.execution.progress import Messages, showing_steps
from recbench.job import Job
from recbench.models.formulas import Sizes
from recbench.notes import Note


@dataclass(frozen=True)
class SavedSplit:
    file: Path
    fingerprint: str
    data_fingerprint: str
    has_validation: bool
    sizes: Sizes  # all users and items, and the train rows


def prepare_splits(
    jobs: Sequence[Job],
    folder: Path,
    messages: Messages,
    describe: bool = True,
    kept: KeptRows | None = None,
) -> list[SavedSplit | Exception]:
    """Save each job's split in `folder`, or give the reason that it has none.

    Jobs read these copies, so they need no network, and nothing that happens to the data files or
    the cache can reach them. A sweep of several rounds takes its rows from `kept`.
    """
    found: dict[object, SavedSplit | Exception] = {}
    content_of = lru_cache(None)(content_digest)
    sources: dict[str, str] = {}
    described = set()
    order = list(dict.fromkeys(job.data for job in jobs))
    for job in sorted(jobs, key=lambda job: order.index(job.data)):  # so that each is read once
        protocol = (job.data, job.filter, job.split)
        if protocol in found:
            continue
        try:
            with showing_steps(messages, job.data.label):
                if kept:
                    split = kept.prepare(*protocol, job.cache_dir)
                else:
                    split = prepare(*protocol, job.cache_dir, content_of(job.data))
        except RecbenchError as error:
            found[protocol] = error
            continue
        label = job.labels["data"]
        if sources.setdefault(label, split.data_fingerprint) != split.data_fingerprint:
            raise RecbenchError(
                f"This sweep has two different data sets that are both called {label}. "
                "Rename a file, or run them one by one, each with its own data.name."
            )
        file = folder / f"{len(found)}.npz"
        sizes = Sizes(split.n_users, split.n_items, int(split.train.ends_pair.sum()))
        found[protocol] = SavedSplit(
            file, split.fingerprint, split.data_fingerprint, split.can_validate, sizes
        )
        try:
            cache.write(file, split)
        except OSError as error:
            found[protocol] = error
        labels = in_words(job.labels)
        if describe and labels not in described:  # its other seeds and folds look much the same
            described.add(labels)
            for note in (*split.notes, describe_split(job, split)):
                messages.note(note)
    return [found[job.data, job.filter, job.split] for job in jobs]


def saved_split(file: Path) -> Split:
    if (split := cache.fetch(file)) is None:
        raise RecbenchError(
            f"The sweep's copy of its split, {file}, is missing or damaged. Run the sweep again, "
            "in a folder that every job can read."
        )
    return split


def describe_split(job: Job, split: Split) -> Note:
    protocol = in_words(job.labels)
    train, valid, test = (len(part.targets) for part in split.parts.values())
    brought = len(split.valid.history) + len(split.test.history)
    histories = f", {brought:,} in the histories of held-out users" if brought else ""
    return Note(
        "sizes",
        f"{protocol}: {split.n_users:,} users, {split.n_items:,} items; "
        f"{train:,} train, {valid:,} valid, {test:,} test{histories}.",
    )
