"""What makes the manual's commands cheap. Each is planned as typed, and only then cut down."""

from dataclasses import replace

from hydra.core.utils import env_override

from recbench.config.plan import plan_with
from recbench.data.named import NAMED_SETS
from recbench.execution.slurm import sbatch_parameters
from tests.execution.lab import synthetic_log

_MOST_JOBS = 4  # of a larger sweep, only one job of each model runs, or the first and the last
_EPOCHS = _TRIALS = 2


def small_log():
    """Synthetic, and dense enough for every filter."""
    log = synthetic_log(users=40, items=30, each=16)
    log.insert(2, "rating", 4 + log.index % 2)
    return log


def write_named_sets(folder):
    """The small log under every publisher's file name, so that nothing is downloaded."""
    text = small_log().to_csv(index=False, header=False)
    items = small_log().groupby("user")["item"].agg(list)
    parts = slice(-3), slice(-3, None)
    lists = ["".join(f"{u} {' '.join(own[part])}\n" for u, own in items.items()) for part in parts]
    for named in NAMED_SETS.values():
        (folder / named.folder).mkdir()
        for place, name in enumerate(named.files):
            (folder / named.folder / name).write_text(lists[place] if named.given else text)


def cut_down(patch):
    for module in ("commands.run", "config.plan"):
        patch.setattr(f"recbench.{module}.plan_with", _small_plan)
    for module in ("launching", "workers"):
        patch.setattr(f"recbench.execution.{module}.run_in_workers", _in_process)
    patch.setattr("recbench.execution.slurm.require_slurm", lambda: None)
    patch.setattr("recbench.execution.slurm.run_on_slurm", _instead_of_slurm)


def _small_plan(*arguments, **options):
    plan = plan_with(*arguments, **options)
    jobs = plan.jobs
    if len(jobs) > _MOST_JOBS:
        by_model = {job.model.name: job for job in jobs[::-1]}
        jobs = [*by_model.values()] if len(by_model) <= _MOST_JOBS else [jobs[0], jobs[-1]]
    overrides = {_small_job(job).identity: plan.overrides[job.identity] for job in jobs}
    return replace(plan, jobs=[_small_job(job) for job in jobs], overrides=overrides)


def _small_job(job):
    changes = {"trainer": job.trainer.model_copy(update={"max_epochs": _EPOCHS})}
    if job.settle.claim:
        changes["settle"] = job.settle.model_copy(update={"max_seeds": 3})
    if job.search.name != "none":
        changes["search"] = job.search.model_copy(update={"trials": _TRIALS})
    return job.model_copy(update=changes)


def _in_process(jobs, places):
    """No worker, which would import torch again. tests/execution has the real ones."""
    return [job() for job in jobs]


def _instead_of_slurm(jobs, settings, sweep_dir):
    assert sbatch_parameters(settings)
    with env_override({"SUBMITIT_EXECUTOR": "slurm", "SLURM_JOB_ID": "1"}):
        return [job() for job in jobs]
