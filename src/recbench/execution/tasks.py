"""Lay a sweep out: a folder and a title for each job, and a task for each fit."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recbench.config.messages import shown
from recbench.execution.splits import SavedSplit
from recbench.job import Job
from recbench.models.settings import EXTERNAL
from recbench.training.identity import fit_identity


class Task(NamedTuple):
    """Jobs that share fits. They run one after another, as one Hydra job."""

    jobs: list[Job]
    split_files: list[Path]  # the sweep's own copy of each one's split


def lay_out(jobs: Sequence[Job], folder: Path) -> list[Job]:
    facets = [_facets(job) for job in jobs]
    keys = dict.fromkeys(key for facet in facets for key in facet)
    varying = [key for key in keys if len({facet[key] for facet in facets if key in facet}) > 1]
    tuned = {(job.model.name, *job.labels.values()) for job in jobs if job.model.tuned}
    group = folder.resolve().name
    placed = []
    for job, facet in zip(jobs, facets, strict=True):
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", job.model.name).strip("_-")[:60] or "model"
        title = " ".join([job.model.name, *(facet[key] for key in varying if key in facet)])
        if not job.model.tuned and (job.model.name, *job.labels.values()) in tuned:
            title += " tuned=false"
        own = folder / f"{name}-{job.identity}"
        placed.append(job.but(folder=own, title=title, group=group, in_sweep=True))
    return placed


def group_by_fit(jobs: Sequence[tuple[Job, SavedSplit]]) -> list[Task]:
    """Put jobs that could wait for each other's fits into one task.

    That includes the searches of one model, whose trials overlap. It goes by the splits'
    fingerprints, since two protocols may well cut the same parts.
    """
    tasks: dict[str, Task] = {}
    for job, split in jobs:
        key = [split.fingerprint, fit_identity(job.model, job.trainer, job.seed)]
        if job.cache_dir is None:  # jobs share a fit only through the cache
            key.append(job.identity)
        task = tasks.setdefault(json.dumps(key, sort_keys=True), Task([], []))
        task.jobs.append(job)
        task.split_files.append(split.file)
    return list(tasks.values())


def count_fits(tasks: Sequence[Task]) -> tuple[int, int]:
    """How many plain fits the tasks need, and how many searches."""
    fits = searches = 0
    for task in tasks:
        jobs = [job for job in task.jobs if job.model.target != EXTERNAL]
        distinct = {job.search if job.searches else None for job in jobs}
        fits += (None in distinct) + len({job.search for job in jobs if job.refit})
        fits += len({job.search for job in jobs if job.save == "all"})
        searches += len(distinct - {None})
    return fits, searches


def slowest_first(tasks: Sequence[Task]) -> list[Task]:
    """Order by a rough guess at cost, so that no worker starts a long fit as the others end."""

    def cost(task: Task) -> tuple[bool, int, bool]:
        model = task.jobs[0].model
        return any(job.searches for job in task.jobs), model.traits.slowness, "lr" in model.params

    return sorted(tasks, key=cost, reverse=True)


def _facets(job: Job) -> dict[str, str]:
    values = {f"model.{key}": job.model.params[key] for key in job.model.explicit}
    values |= {"seed": job.seed, "cutoffs": job.cutoffs}
    if job.split.fold is not None:
        values["split.fold"] = job.split.fold
    facets = {**job.labels, **{key: f"{key}={shown(value)}" for key, value in values.items()}}
    for key, seed in (("split.seed", job.split.seed), ("sampling.seed", job.sampling.seed)):
        if seed != job.seed:
            facets[key] = f"{key}={seed}"
    facets["refit"] = f"refit={shown(job.refit)}"
    if job.filter.name == "none":
        facets["filter"] = f"filter={facets['filter']}"
    if job.search.name == "none":
        facets["search"] = f"search={facets['search']}"
    return facets
