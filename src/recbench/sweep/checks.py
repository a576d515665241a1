"""The checks that need more than the config, made before the first job starts."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from recbench.config.search_path import find_plug_ins
from recbench.data.build import needs_time
from recbench.data.prepare import check, has_time
from recbench.data.settings import DataSettings
from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.models.settings import EXTERNAL


def skip_temporal(jobs: Sequence[Job]) -> tuple[list[Job], list[str]]:
    """Leave out a study's temporal splits of data without timestamps, and say so."""

    @cache
    def is_timeless(data: DataSettings) -> bool:
        try:
            return not has_time(data)
        except RecbenchError:
            return False  # reading the data will fail these cells, with the cause

    kept, skipped = [], dict[str, dict[str, None]]()
    for job in jobs:
        if needs_time(job.split) and is_timeless(job.data):
            skipped.setdefault(job.data.label, {})[job.split.name] = None
        else:
            kept.append(job)
    notes = [
        f"{label} has no timestamps, so the study skips {', '.join(splits)}."
        for label, splits in skipped.items()
    ]
    # With nothing left, keep all: their refusal names the splits that would work.
    return (kept, notes) if kept else (list(jobs), [])


def check_protocols(jobs: Sequence[Job]) -> None:
    for data, filter, split in dict.fromkeys((job.data, job.filter, job.split) for job in jobs):
        check(data, filter, split)


def check_models(jobs: Sequence[Job], config_dirs: Sequence[Path]) -> None:
    find_plug_ins(config_dirs)
    for model in {repr(job.model): job.model for job in jobs}.values():
        if model.target == EXTERNAL:
            if not Path(model.params["path"]).exists():
                raise RecbenchError(f"model.path={model.params['path']} does not exist.")
        elif not model.built_in:
            from recbench.training.loading import check_model  # imports torch

            check_model(model)
    for trainer in {
        repr(job.trainer): job.trainer for job in jobs if job.trainer.callbacks
    }.values():
        from recbench.training.callbacks import user_callbacks  # imports torch

        user_callbacks(trainer)
