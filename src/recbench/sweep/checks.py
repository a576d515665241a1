"""The checks that need more than the config, made before the first job starts."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from recbench.config.automatic import reads_order
from recbench.config.search_path import find_plug_ins
from recbench.data.build import NAME_THE_TIME
from recbench.data.prepare import check, has_parts, has_time
from recbench.data.settings import DataSettings
from recbench.errors import RecbenchError
from recbench.imports import importing_torch
from recbench.job import Job
from recbench.models.settings import EXTERNAL, NO_TIMES


def skip_impossible(jobs: Sequence[Job]) -> tuple[list[Job], list[str]]:
    """Leave out the cells that their data cannot give, and say so."""

    @cache
    def is_timeless(data: DataSettings) -> bool:
        try:
            return not has_time(data)
        except RecbenchError:
            return False  # reading the data will fail these cells, with the cause

    kept, skipped = [], defaultdict[tuple[str, str], dict[str, None]](dict)
    for job in jobs:
        if job.split.name == "given" and not has_parts(job.data):
            skipped[job.data.label, "no train and test files"][job.split.name] = None
        elif job.split.needs_time and is_timeless(job.data):
            skipped[job.data.label, "no timestamps"][job.split.name] = None
        elif reads_order(job.model) and is_timeless(job.data):
            skipped[job.data.label, "no timestamps"][job.model.name] = None
        else:
            kept.append(job)
    own = {job.data.label for job in jobs if job.data.path}
    notes = [
        f"{label} has {lack}, so the sweep skips {', '.join(names)}."
        + f" {NAME_THE_TIME}" * (lack == "no timestamps" and label in own)
        for (label, lack), names in skipped.items()
    ]
    # With nothing left, keep all: their refusal names what would work.
    return (kept, notes) if kept else (list(jobs), [])


def check_protocols(jobs: Sequence[Job]) -> None:
    for data, filter, split in dict.fromkeys((job.data, job.filter, job.split) for job in jobs):
        check(data, filter, split)
    for data, name in dict.fromkeys((j.data, j.model.name) for j in jobs if reads_order(j.model)):
        if not has_time(data):
            raise RecbenchError(NO_TIMES.format(model=name, data=data.label))


def check_models(jobs: Sequence[Job], config_dirs: Sequence[Path]) -> None:
    find_plug_ins(config_dirs)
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
