"""A sweep from start to end: check, prepare, run, list the failures, analyse."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig, OmegaConf

from recbench.axes import in_words
from recbench.config.launchers import ParallelSettings, SlurmSettings
from recbench.config.plan import Plan
from recbench.data.prepare import KeptRows
from recbench.errors import RecbenchError
from recbench.execution.checks import check_models, check_protocols, skip_impossible
from recbench.execution.execute import record_failure
from recbench.execution.hardware import local_places
from recbench.execution.launching import launch_tasks
from recbench.execution.outcome import Outcome
from recbench.execution.progress import Messages, Monitor, open_messages, showing_steps
from recbench.execution.room import split_or_refusal, workers_per_gpu
from recbench.execution.signals import ignoring
from recbench.execution.splits import SavedSplit, prepare_splits
from recbench.execution.tasks import Task, count_fits, group_by_fit, lay_out, slowest_first
from recbench.execution.winners import winning_settings
from recbench.files import atomic
from recbench.job import Job
from recbench.phrases import counted
from recbench.runs.layout import LOG
from recbench.runs.rerun import attempt_folder, refuse_to_drop_model
from recbench.runs.uploads import upload_notice, upload_runs

_ON_THIS_MACHINE = ("basic", "parallel", "joblib")


def run_sweep(plan: Plan, launcher: Launcher, config: DictConfig) -> int:
    """Run the plan's jobs and their analysis. The status is 0 only if all of them succeeded."""
    started, folder = time.monotonic(), plan.launch.folder
    jobs, skipped = skip_impossible(plan.jobs, plan.may_skip)
    check_protocols(jobs)
    if any(job.settle.claim for job in jobs):
        from recbench.execution.settle import with_looks  # slow to import

        jobs = with_looks(jobs)
    with (
        ignoring("SIGHUP"),  # a closed terminal must not stop the sweep, nor its workers
        open_messages() as messages,
        TemporaryDirectory(prefix=".work-", dir=folder, ignore_cleanup_errors=True) as name,
    ):
        for note in (*plan.notes, *skipped):
            messages.note(note)
        for job in lay_out(jobs, folder):
            refuse_to_drop_model(job.place, job.save)
        check_models(jobs)
        messages.note(upload_notice(jobs[0].logger))
        kept = KeptRows() if jobs[0].settle.claim else None
        done: list[Job] = []
        outcomes: dict[Path, Outcome] = {}
        while jobs:
            work = Path(name, str(len(done))).absolute()
            splits = prepare_splits(jobs, work, messages, not done, kept)
            if config.hydra.runtime.choices["hydra/launcher"] in _ON_THIS_MACHINE:
                splits = list(map(split_or_refusal, jobs, splits))
            new, found = _run_round(plan, jobs, splits, done, launcher, config, work, messages)
            done, outcomes = done + new, outcomes | found
            plan, jobs = _more_seeds(plan, done)
        return _conclude(done, outcomes, folder, time.monotonic() - started, messages)


def _run_round(
    plan: Plan,
    jobs: Sequence[Job],
    splits: Sequence[SavedSplit | Exception],
    earlier: Sequence[Job],
    launcher: Launcher,
    config: DictConfig,
    work: Path,
    messages: Messages,
) -> tuple[list[Job], dict[Path, Outcome]]:
    folder = plan.launch.folder
    if not earlier:
        _refuse_if_no_data(plan, jobs, splits)
        # As Hydra's own sweeper does. On a full disk, the jobs say so.
        with suppress(OSError), atomic(folder / "multirun.yaml") as scratch:
            OmegaConf.save(config, scratch)
    jobs = lay_out([*earlier, *jobs], folder)[len(earlier) :]
    pairs = list(zip(jobs, splits, strict=True))
    saved = {job.place: split for job, split in pairs if isinstance(split, SavedSplit)}
    tasks = group_by_fit([(job, saved[job.place]) for job in jobs if job.place in saved])
    where = _place_workers(plan, tasks, saved, launcher, config)
    where += f", to settle {jobs[0].settle.claim}" if earlier else f", into {folder}"
    as_run = [task._replace(jobs=[_on_its_data(job, saved) for job in task.jobs]) for task in tasks]
    _announce(jobs, as_run, where, messages)
    with Monitor(messages, len(jobs)) as monitor:
        for job, split in pairs:
            if isinstance(split, Exception):
                monitor.finish(job, record_failure(job, split))
        in_order = slowest_first(tasks) if plan.launch.launcher else tasks
        launch_tasks(in_order, plan, launcher, config, work, monitor)
    return jobs, monitor.outcomes


def _on_its_data(job: Job, saved: dict[Path, SavedSplit]) -> Job:
    split = saved[job.place]
    return job.on_data(split.data_fingerprint, split.has_validation)


def _more_seeds(plan: Plan, done: Sequence[Job]) -> tuple[Plan, list[Job]]:
    if done[0].settle.claim is None:
        return plan, []
    from recbench.execution.settle import next_round  # slow to import

    return next_round(plan, done)


def _place_workers(
    plan: Plan,
    tasks: Sequence[Task],
    saved: dict[Path, SavedSplit],
    launcher: Any,
    config: DictConfig,
) -> str:
    """Tell the launcher what workers_per_gpu=auto comes to, and say where the tasks will run."""
    match plan.launch.launcher:
        case SlurmSettings():
            return " on Slurm"
        case ParallelSettings(n_jobs=n_jobs, workers_per_gpu=each):
            place = partial(
                local_places, n_jobs, tasks=len(tasks), accelerator=config.trainer.accelerator
            )
            if each == "auto":
                fits = [(task.jobs[0], saved[task.jobs[0].place].sizes) for task in tasks]
                gpus = len(place(1).gpus) if n_jobs < 0 else 0
                each = launcher.workers_per_gpu = workers_per_gpu(fits, gpus) if gpus else 1
            count = place(each).count
            return f" on {count} workers" if count > 1 else ""
    return ""


def _refuse_if_no_data(
    plan: Plan, jobs: Sequence[Job], splits: Sequence[SavedSplit | Exception]
) -> None:
    errors = [split for split in splits if isinstance(split, RecbenchError)]
    if len(errors) < len(jobs):
        return
    for job, error in zip(lay_out(jobs, plan.launch.folder), errors, strict=True):
        if job.place.is_dir():  # an earlier sweep's result must not stand for this one
            record_failure(job, error)
    raise RecbenchError("\n".join(dict.fromkeys(map(str, errors))))


def _announce(jobs: Sequence[Job], tasks: Sequence[Task], where: str, messages: Messages) -> None:
    tuned: dict[str, dict[str, None]] = {}
    for job in (job for task in tasks for job in task.jobs):
        if job.model.untuned and not job.settle.added:
            protocol = in_words(job.labels)
            tuned.setdefault(protocol, {})[job.model.name] = None
    for label, models in tuned.items():
        messages.say(f"Settings tuned on {label} (tuned=false ignores them): {', '.join(models)}.")
    fits, searches = count_fits(tasks)
    work = [counted(fits, "fit")] if fits or not searches else []
    work += [counted(searches, "search", "searches")] if searches else []
    messages.say(f"{counted(len(jobs), 'job')} from {' and '.join(work)}{where}", "bold")


def _conclude(
    done: Sequence[Job],
    outcomes: dict[Path, Outcome],
    folder: Path,
    seconds: float,
    messages: Messages,
) -> int:
    from recbench.publishing import FOLDER, report_sweep  # slow to import

    failed = [job for job in done if outcomes[job.place].error]
    fitted = sum(outcome.fit.fits for outcome in outcomes.values())
    messages.say(
        f"{len(done) - len(failed):,} of {counted(len(done), 'job')} succeeded in "
        f"{timedelta(seconds=round(seconds))}, with {counted(fitted, 'new fit')}.",
        "bold",
    )
    for line in winning_settings(done, outcomes):
        messages.say(line)
    try:
        if recorded := [job.place for job in done if outcomes[job.place].recorded]:
            first = done[0]
            report_sweep(recorded, folder / FOLDER, first.logger, first.group, messages.console)
        with showing_steps(messages, "W&B"):
            messages.note(upload_runs({job.place: job.logger for job in done}))
    finally:
        _list_failures(failed, outcomes, messages)  # last, so that it is what the user sees
    return 1 if failed else 0


def _list_failures(
    failed: Sequence[Job], outcomes: dict[Path, Outcome], messages: Messages
) -> None:
    by_cause: dict[str | None, list[Job]] = {}
    for job in failed:
        by_cause.setdefault(outcomes[job.place].error, []).append(job)
    for cause, jobs in by_cause.items():
        messages.say(f"\n{counted(len(jobs), 'job')} failed: {cause}", "red")
        for job in jobs:
            recorded = outcomes[job.place].recorded
            log = attempt_folder(job.place) / LOG
            messages.say(f"  {job.title}: {log if recorded else 'no result written'}")
    if failed:
        messages.say("\nOnce that is mended, the same command fits only what is missing.")
