"""A sweep from start to end: check, prepare, run, list the failures, analyse."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from recbench.config.plan import Plan
from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.phrases import counted
from recbench.sweep.cell import LOG, Cell, Outcome, fail_cell
from recbench.sweep.checks import check_models, check_protocols, skip_temporal
from recbench.sweep.local import LocalWorkers
from recbench.sweep.progress import Messages, Monitor, open_messages
from recbench.sweep.settings import SlurmLauncher
from recbench.sweep.slurm import SlurmQueue
from recbench.sweep.splits import SavedSplit, prepare_splits
from recbench.sweep.tasks import Task, claim_folder, count_fits, group_by_fit, lay_out


def run_sweep(plan: Plan) -> int:
    """Run the plan's jobs and their analysis. The status is 0 only if all of them succeeded."""
    started = time.monotonic()
    jobs, skipped = skip_temporal(plan.jobs) if plan.is_study else (plan.jobs, [])
    check_protocols(jobs)
    with open_messages() as messages, ExitStack() as cleanup, _launcher(plan, jobs) as launcher:
        for note in (*plan.notes, *skipped):
            messages.note(note)
        check_models(jobs, plan.config_dirs)

        @cache
        def copies() -> Path:
            parent = claim_folder(plan.launch)
            made = TemporaryDirectory(prefix=".splits-", dir=parent, ignore_cleanup_errors=True)
            return parent / Path(cleanup.enter_context(made)).name

        splits = prepare_splits(jobs, lambda: copies().absolute(), messages)
        _refuse_if_no_data(plan, jobs, splits)

        folder = copies().parent
        cells = lay_out(jobs, folder)
        pairs = list(zip(cells, splits, strict=True))
        tasks = group_by_fit(
            [
                (replace(cell, split_file=split.file), split.fingerprint)
                for cell, split in pairs
                if isinstance(split, SavedSplit)
            ]
        )
        _announce(jobs, tasks, f"{launcher.where}, into {folder}", messages)
        with Monitor(messages, len(cells)) as monitor:
            for cell, split in pairs:
                if isinstance(split, Exception):
                    monitor.finish(cell, fail_cell(cell, split))
            if tasks:
                launcher.run(tasks, folder, monitor)
        return _conclude(cells, monitor.outcomes, folder, time.monotonic() - started, messages)


def _launcher(plan: Plan, jobs: Sequence[Job]) -> LocalWorkers | SlurmQueue:
    settings = plan.launch.launcher
    if isinstance(settings, SlurmLauncher):
        return SlurmQueue(settings, plan.config_dirs)
    # The splits are not made yet, so their settings stand in for their fingerprints.
    splits = [repr((job.data, job.filter, job.split)) for job in jobs]
    guess = list(zip(lay_out(jobs, Path()), splits, strict=True))
    return LocalWorkers(settings, jobs, len(group_by_fit(guess)), plan.config_dirs)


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
    for job in jobs:
        if job.model.tuned:
            tuned.setdefault(job.data.label, {})[job.model.name] = None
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
    from recbench.consistency.command import report_sweep  # slow to import

    failed = [cell for cell in cells if outcomes[cell.folder].error]
    fitted = sum(outcome.fit.get("fits", 0) for outcome in outcomes.values())
    messages.say(
        f"{len(cells) - len(failed):,} of {counted(len(cells), 'job')} succeeded in "
        f"{timedelta(seconds=round(seconds))}, with {counted(fitted, 'new fit')}.",
        "bold",
    )
    try:
        if recorded := [cell.folder for cell in cells if outcomes[cell.folder].recorded]:
            first = cells[0]
            report_sweep(
                recorded, folder / "consistency", first.job.logger, first.group, messages.console
            )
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
            messages.say(
                f"  {cell.title}: {cell.folder / LOG if recorded else 'no result written'}"
            )
    if failed:
        messages.say("\nOnce that is mended, the same command fits only what is missing.")
