"""Lay a sweep out: a folder and a title for each job, and a task for each fit."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from recbench.config.messages import shown
from recbench.job import Job
from recbench.models.settings import EXTERNAL
from recbench.sweep.cell import Cell
from recbench.training.identity import fit_identity

Task = list[Cell]  # cells that share fits, run one after another as one Hydra job

_SLOWEST_LAST = ("ncf", "lightgcn", "xsimgcl", "gru4rec", "sasrec", "ngcf", "nais")


def lay_out(jobs: Sequence[Job], folder: Path) -> list[Cell]:
    facets = [_facets(job) for job in jobs]
    keys = dict.fromkeys(key for facet in facets for key in facet)
    varying = [key for key in keys if len({facet[key] for facet in facets if key in facet}) > 1]
    tuned = {(job.model.name, *job.labels.values()) for job in jobs if job.model.tuned}
    group = folder.resolve().name
    cells = []
    for job, facet in zip(jobs, facets, strict=True):
        name = re.sub(r"[^A-Za-z0-9_-]+", "_", job.model.name).strip("_-")[:60] or "model"
        title = " ".join([job.model.name, *(facet[key] for key in varying if key in facet)])
        if not job.model.tuned and (job.model.name, *job.labels.values()) in tuned:
            title += " tuned=false"
        cells.append(Cell(job, folder / f"{name}-{job.identity}", title, group))
    return cells


def group_by_fit(cells: Sequence[tuple[Cell, str]]) -> list[Task]:
    """Put cells that could wait for each other's fits into one task.

    That includes the searches of one model, whose trials overlap. Each cell comes with its
    split's fingerprint, since two protocols may well cut the same parts.
    """
    tasks: dict[str, Task] = {}
    for cell, fingerprint in cells:
        job = cell.job
        key = [fingerprint, fit_identity(job.model, job.trainer, job.seed)]
        if job.cache_dir is None:  # jobs share a fit only through the cache
            key.append(job.identity)
        tasks.setdefault(json.dumps(key, sort_keys=True), []).append(cell)
    return list(tasks.values())


def count_fits(tasks: Sequence[Task]) -> tuple[int, int]:
    """How many plain fits the tasks need, and how many searches."""
    fits = searches = 0
    for task in tasks:
        jobs = [cell.job for cell in task if cell.job.model.target != EXTERNAL]
        distinct = {job.search if job.searches else None for job in jobs}
        fits += (None in distinct) + len({job.search for job in jobs if job.refit})
        fits += len({job.search for job in jobs if job.save == "all"})
        searches += len(distinct - {None})
    return fits, searches


def slowest_first(tasks: Sequence[Task]) -> list[Task]:
    """Order by a rough guess at cost, so that no worker starts a long fit as the others end."""

    def cost(task: Task) -> tuple[bool, int, bool]:
        model = task[0].job.model
        family = model.class_name.lower()
        rank = _SLOWEST_LAST.index(family) if family in _SLOWEST_LAST else -1
        return any(cell.job.searches for cell in task), rank, "lr" in model.params

    return sorted(tasks, key=cost, reverse=True)


def _facets(job: Job) -> dict[str, str]:
    values = {f"model.{key}": job.model.params[key] for key in job.model.explicit}
    values |= {"seed": job.seed, "cutoffs": job.cutoffs}
    if job.split.name == "kfold":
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
