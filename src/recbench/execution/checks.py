"""The checks that need more than the config, made before the first job starts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from recbench.config.automatic import needs_time, serves_new_users
from recbench.data.build import NAME_THE_TIME
from recbench.data.features import NO_FEATURES
from recbench.data.prepare import check, has_parts, has_time, tests_new_users
from recbench.data.settings import DataSettings
from recbench.data.splitter import Splitter
from recbench.data.with_features import has_features
from recbench.errors import RecbenchError
from recbench.imports import importing_torch
from recbench.job import Job
from recbench.models.settings import EXTERNAL, NO_TIMES
from recbench.notes import Note
from recbench.phrases import listed


def skip_impossible(jobs: Sequence[Job], by_data: bool = True) -> tuple[list[Job], list[Note]]:
    """Leave out the jobs that their model cannot do, or `by_data` that their data cannot give."""
    kept, notes = _skip_by_data(jobs) if by_data else (list(jobs), [])
    unable = _cannot_serve(kept)
    if len(unable) in (0, len(kept)):
        return kept, notes
    models = listed(list(dict.fromkeys(job.model.name for job in unable)), 100)
    splits = listed(list(dict.fromkeys(job.labels["split"] for job in unable)))
    text = f"{models} cannot score a new user's history, so the sweep skips that under {splits}."
    skipped = set(map(id, unable))
    return [job for job in kept if id(job) not in skipped], [*notes, Note("skipped_jobs", text)]


def _cannot_serve(jobs: Sequence[Job]) -> list[Job]:
    @cache
    def has_new_users(data: DataSettings, split: Splitter) -> bool:
        try:
            return tests_new_users(data, split)
        except RecbenchError:
            return False  # the check of the protocol gives the cause

    return [j for j in jobs if has_new_users(j.data, j.split) and not serves_new_users(j.model)]


def _skip_by_data(jobs: Sequence[Job]) -> tuple[list[Job], list[Note]]:
    @cache
    def is_timeless(data: DataSettings) -> bool:
        try:
            return not has_time(data)
        except RecbenchError:
            return False  # reading the data will fail these jobs, with the cause

    kept, skipped = [], defaultdict[tuple[str, str], dict[str, None]](dict)
    for job in jobs:
        if job.split.is_given and not has_parts(job.data):
            skipped[job.data.label, "no train and test files"][job.split.name] = None
        elif job.split.needs_time and is_timeless(job.data):
            skipped[job.data.label, "no timestamps"][job.split.name] = None
        elif job.model.traits.needs_features and not has_features(job.data):
            skipped[job.data.label, "no item features"][job.model.name] = None
        elif needs_time(job.model) and is_timeless(job.data):
            skipped[job.data.label, "no timestamps"][job.model.name] = None
        else:
            kept.append(job)
    own = {job.data.label for job in jobs if job.data.path}
    notes = [
        Note(
            "skipped_jobs",
            f"{label} has {lack}, so the sweep skips {', '.join(names)}."
            + (f" {NAME_THE_TIME}" if lack == "no timestamps" and label in own else ""),
        )
        for (label, lack), names in skipped.items()
    ]
    # With nothing left, keep all: their refusal names what would work.
    return (kept, notes) if kept else (list(jobs), [])


def check_protocols(jobs: Sequence[Job]) -> None:
    for data, filter, split in dict.fromkeys((job.data, job.filter, job.split) for job in jobs):
        check(data, filter, split)
    for data, name in dict.fromkeys((j.data, j.model.name) for j in jobs if needs_time(j.model)):
        if not has_time(data):
            raise RecbenchError(NO_TIMES.format(model=name, data=data.label))


def check_models(jobs: Sequence[Job]) -> None:
    for job in _cannot_serve(jobs):
        raise job.new_users_refused()
    for job in {(job.data, job.model.name): job for job in jobs}.values():
        readers = [metric.name for metric in job.metrics if metric.needs_features]
        if job.model.traits.needs_features:
            readers.append(job.model.name)
        if readers and not has_features(job.data):
            raise RecbenchError(NO_FEATURES.format(user=readers[0]))
    for model in {repr(job.model): job.model for job in jobs}.values():
        if model.target == EXTERNAL:
            if not Path(model.params["path"]).exists():
                raise RecbenchError(f"model.path={model.params['path']} does not exist.")
        elif not model.built_in:
            with importing_torch():
                from recbench.training.loading import check_model

            check_model(model)
    for trainer in {
        repr(job.trainer): job.trainer for job in jobs if job.trainer.callbacks
    }.values():
        with importing_torch():
            from recbench.training.callbacks import user_callbacks

        user_callbacks(trainer)
