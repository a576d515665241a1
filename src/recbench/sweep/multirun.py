"""A sweep from start to end: check, prepare, run, list the failures, analyse."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from hydra.plugins.launcher import Launcher
from omegaconf import DictConfig, OmegaConf

from recbench.config.launchers import ParallelSettings, SlurmSettings
from recbench.config.plan import Plan
from recbench.data.prepare import KeptRows
from recbench.errors import RecbenchError
from recbench.files import atomic
from recbench.job import Job
from recbench.phrases import counted
from recbench.runs.rerun import attempt_folder, refuse_to_drop_model
from recbench.runs.uploads import upload_notice, upload_runs
from recbench.sweep.cell import LOG, Cell, Outcome, fail_cell
from recbench.sweep.checks import check_models, check_protocols, skip_impossible
from recbench.sweep.hardware import local_places
from recbench.sweep.launching import launch_tasks
from recbench.sweep.progress import Messages, Monitor, open_messages, showing_steps
from recbench.sweep.signals import ignoring
from recbench.sweep.splits import SavedSplit, prepare_splits
from recbench.sweep.tasks import Task, count_fits, group_by_fit, lay_out, slowest_first
from recbench.sweep.winners import winning_settings


def run_sweep(plan: Plan, launcher: Launcher, config: DictConfig) -> int:
    """Run the plan's jobs and their analysis. The status is 0 only if all of them succeeded."""
    started, folder = time.monotonic(), plan.launch.folder
    may_skip = plan.is_study or len({job.data.label for job in plan.jobs}) > 1
    jobs, skipped = skip_impossible(plan.jobs) if may_skip else (plan.jobs, [])
    check_protocols(jobs)
    if any(job.settle.claim for job in jobs):
        from recbench.sweep.settle import with_looks  # slow to import

        jobs = with_looks(jobs)
    with (
        ignoring("SIGHUP"),  # a closed terminal must not stop the sweep, nor its workers
        open_messages() as messages,
        TemporaryDirectory(prefix=".work-", dir=folder, ignore_cleanup_errors=True) as name,
    ):
        for note in (*plan.notes, *skipped):
            messages.note(note)
        for cell in lay_out(jobs, folder):
            refuse_to_drop_model(cell.folder, cell.job.save)
        check_models(jobs, plan.config_dirs)
        messages.note(upload_notice(jobs[0].logger))
        kept = KeptRows() if jobs[0].settle.claim else None
        cells: list[Cell] = []
        outcomes: dict[Path, Outcome] = {}
        while jobs:
            work = Path(name, str(len(cells))).absolute()
            splits = prepare_splits(jobs, work, messages, not cells, kept)
            new, found = _run_round(plan, jobs, splits, cells, launcher, config, work, messages)
            cells, outcomes = cells + new, outcomes | found
            plan, jobs = _more_seeds(plan, cells)
        return _conclude(cells, outcomes, folder, time.monotonic() - started, messages)


def _run_round(
    plan: Plan,
    jobs: Sequence[Job],
    splits: Sequence[SavedSplit | Exception],
    earlier: Sequence[Cell],
    launcher: Launcher,
    config: DictConfig,
    work: Path,
    messages: Messages,
) -> tuple[list[Cell], dict[Path, Outcome]]:
    folder = plan.launch.folder
    if not earlier:
        _refuse_if_no_data(plan, jobs, splits)
        # As Hydra's own sweeper does. On a full disk, the jobs say so.
        with suppress(OSError), atomic(folder / "multirun.yaml") as scratch:
            OmegaConf.save(config, scratch)
    cells = lay_out([*(cell.job for cell in earlier), *jobs], folder)[len(earlier) :]
    pairs = list(zip(cells, splits, strict=True))
    tasks = group_by_fit(
        [
            (replace(cell, split_file=split.file), split.fingerprint)
            for cell, split in pairs
            if isinstance(split, SavedSplit)
        ]
    )
    where = _where(plan, len(tasks), config)
    where += f", to settle {jobs[0].settle.claim}" if earlier else f", into {folder}"
    saved = {cell.folder: split for cell, split in pairs if isinstance(split, SavedSplit)}
    as_run = [[_on_its_data(cell, saved[cell.folder]) for cell in task] for task in tasks]
    _announce(jobs, as_run, where, messages)
    with Monitor(messages, len(cells)) as monitor:
        for cell, split in pairs:
            if isinstance(split, Exception):
                monitor.finish(cell, fail_cell(cell, split))
        in_order = slowest_first(tasks) if plan.launch.launcher else tasks
        launch_tasks(in_order, plan, launcher, config, work, monitor)
    return cells, monitor.outcomes


def _on_its_data(cell: Cell, split: SavedSplit) -> Cell:
    return replace(cell, job=cell.job.on_data(split.data_fingerprint, split.has_validation))


def _more_seeds(plan: Plan, cells: Sequence[Cell]) -> tuple[Plan, list[Job]]:
    if cells[0].job.settle.claim is None:
        return plan, []
    from recbench.sweep.settle import next_round  # slow to import

    return next_round(plan, cells)


def _where(plan: Plan, tasks: int, config: DictConfig) -> str:
    match plan.launch.launcher:
        case SlurmSettings():
            return " on Slurm"
        case ParallelSettings(n_jobs=n_jobs, workers_per_gpu=each):
            count = local_places(n_jobs, each, tasks, config.trainer.accelerator).count
            return f" on {count} workers" if count > 1 else ""
    return ""


def _refuse_if_no_data(
    plan: Plan, jobs: Sequence[Job], splits: Sequence[SavedSplit | Exception]
) -> None:
    errors = [split for split in splits if isinstance(split, RecbenchError)]
    if len(errors) < len(jobs):
        return
    for cell, error in zip(lay_out(jobs, plan.launch.folder), errors, strict=True):
        if cell.folder.is_dir():  # an earlier sweep's result must not stand for this one
            fail_cell(cell, error)
    raise RecbenchError("\n".join(dict.fromkeys(map(str, errors))))


def _announce(jobs: Sequence[Job], tasks: Sequence[Task], where: str, messages: Messages) -> None:
    tuned: dict[str, dict[str, None]] = {}
    for job in (cell.job for task in tasks for cell in task):
        if job.model.untuned and not job.settle.added:
            protocol = ", ".join(job.labels[axis] for axis in ("data", "filter", "split"))
            tuned.setdefault(protocol, {})[job.model.name] = None
    for label, models in tuned.items():
        messages.say(f"Settings tuned on {label} (tuned=false ignores them): {', '.join(models)}.")
    fits, searches = count_fits(tasks)
    work = [counted(fits, "fit")] if fits or not searches else []
    work += [counted(searches, "search", "searches")] if searches else []
    messages.say(f"{counted(len(jobs), 'job')} from {' and '.join(work)}{where}", "bold")


def _conclude(
    cells: Sequence[Cell],
    outcomes: dict[Path, Outcome],
    folder: Path,
    seconds: float,
    messages: Messages,
) -> int:
    from recbench.analyse import report_sweep  # slow to import

    failed = [cell for cell in cells if outcomes[cell.folder].error]
    fitted = sum(outcome.fit.get("fits", 0) for outcome in outcomes.values())
    messages.say(
        f"{len(cells) - len(failed):,} of {counted(len(cells), 'job')} succeeded in "
        f"{timedelta(seconds=round(seconds))}, with {counted(fitted, 'new fit')}.",
        "bold",
    )
    for line in winning_settings(cells, outcomes):
        messages.say(line)
    try:
        if recorded := [cell.folder for cell in cells if outcomes[cell.folder].recorded]:
            first = cells[0]
            report_sweep(
                recorded, folder / "consistency", first.job.logger, first.group, messages.console
            )
        with showing_steps(messages, "W&B"):
            messages.note(upload_runs({cell.folder: cell.job.logger for cell in cells}))
    finally:
        _list_failures(failed, outcomes, messages)  # last, so that it is what the user sees
    return 1 if failed else 0


def _list_failures(
    failed: Sequence[Cell], outcomes: dict[Path, Outcome], messages: Messages
) -> None:
    by_cause: dict[str | None, list[Cell]] = {}
    for cell in failed:
        by_cause.setdefault(outcomes[cell.folder].error, []).append(cell)
    for cause, cells in by_cause.items():
        messages.say(f"\n{counted(len(cells), 'job')} failed: {cause}", "red")
        for cell in cells:
            recorded = outcomes[cell.folder].recorded
            log = attempt_folder(cell.folder) / LOG
            messages.say(f"  {cell.title}: {log if recorded else 'no result written'}")
    if failed:
        messages.say("\nOnce that is mended, the same command fits only what is missing.")
