"""One run, in this process, ending with a table of its results."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from omegaconf import DictConfig
from rich import box
from rich.table import Table

from recbench.axes import in_words
from recbench.config.composer import Composer
from recbench.config.hydra_main import claimed_folder, hydra_node, run_hydra, settled
from recbench.config.jobs import with_job_values
from recbench.config.plan import Plan
from recbench.data.prepare import prepare
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.execution.checks import check_models, check_protocols
from recbench.execution.execute import execute, record_failure, sparing_earlier_run
from recbench.execution.outcome import Outcome
from recbench.execution.output import also_on_terminal
from recbench.execution.progress import Messages, Monitor, open_messages, showing_steps
from recbench.execution.splits import describe_split
from recbench.job import Job
from recbench.phrases import counted
from recbench.progress import listening
from recbench.runs.layout import LOG
from recbench.runs.rerun import refuse_to_drop_model
from recbench.runs.result import FitRecord
from recbench.runs.run import Run
from recbench.runs.uploads import upload_notice, upload_runs


def run_single(plan: Plan, composer: Composer, overrides: Sequence[str]) -> int:
    """Whatever can be refused is refused first, before Hydra makes a folder."""
    (job,) = plan.jobs
    with open_messages() as messages:
        for note in plan.notes:
            messages.note(note)
        if not plan.launch.folder_is_default:
            refuse_to_drop_model(plan.launch.folder, job.save)
        check_protocols(plan.jobs)
        check_models(plan.jobs)
        try:
            with showing_steps(messages, job.data.label):
                split = prepare(job.data, job.filter, job.split, job.cache_dir)
        except RecbenchError as error:
            if plan.launch.folder_is_default:
                raise
            failure = record_failure(job.into(plan.launch.folder.absolute()), error)
            raise RecbenchError(failure.error) from error
        for note in (*split.notes, describe_split(job, split)):
            messages.note(note)
        messages.note(upload_notice(job.logger))

        with claimed_folder(plan.launch) as folder:
            job = job.into(folder.absolute())

            def task(config: DictConfig) -> dict[str, float | None]:
                outcome = _run(with_job_values(job, hydra_node()), split, messages)
                if outcome.run is None:
                    where = f"\nLog: {folder / LOG}" if outcome.recorded else ""
                    raise RecbenchError(f"{outcome.error}{where}")
                _show(job, outcome.run, folder, messages)
                return outcome.run.metrics

            arguments = settled(sparing_earlier_run(overrides, folder), plan.launch, folder)
            run_hydra(composer, task, arguments)
    return 0


def _run(job: Job, split: Split, messages: Messages) -> Outcome:
    with Monitor(messages, jobs=None) as monitor, listening(partial(monitor.step, job)):
        monitor.start(job)
        try:
            outcome = execute(job, split, partial(also_on_terminal, monitor.make_room))
        except SystemExit as error:  # from a plug-in. Its status may well be 0
            outcome = record_failure(job, error)
        monitor.finish(job, outcome)
    messages.note(upload_runs({job.place: job.logger}))
    return outcome


def _show(job: Job, run: Run, folder: Path, messages: Messages) -> None:
    for note in run.notes:
        messages.note(note)
    protocol = in_words(job.labels, "sampling")
    messages.say(f"\n{job.model.name} on {protocol}, seed {job.seed}", "bold")
    if fit := _describe_fit(run.record.fit, job.trainer.monitor):
        messages.say(fit)
    messages.console.print(_table(run.record.plain()["metrics"]))
    messages.say(f"Results: {folder}")


def _describe_fit(fit: FitRecord, monitor: str) -> str:
    parts = []
    if fit.cached:
        parts.append("fit taken from the cache")
    elif fit.seconds:
        parts.append(f"fitted in {fit.seconds:.1f} s")
    if fit.epochs and fit.valid is None:
        parts.append(f"{counted(fit.epochs, 'epoch')} with no validation")
    elif fit.epochs:
        parts.append(f"best epoch {fit.best_epoch} of {fit.epochs}")
    if fit.valid is not None:
        parts.append(f"validation {monitor} {fit.valid:.4f}")
    if fit.refit:
        parts.append("then fitted again on train and validation")
    return ", ".join(parts)


def _table(metrics: dict[str, float | None]) -> Table:
    """A row per metric, and a column per cutoff."""
    rows: dict[str, dict[str, str]] = {}
    for key, value in metrics.items():
        name, _, cutoff = key.partition("@")
        rows.setdefault(name, {})[cutoff] = "undefined" if value is None else f"{value:.4f}"
    cutoffs = sorted({cutoff for row in rows.values() for cutoff in row if cutoff}, key=int)
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("test metric")
    for cutoff in cutoffs:
        table.add_column(f"@{cutoff}", justify="right")
    for name, row in rows.items():
        if "" not in row:
            table.add_row(name, *(row.get(cutoff, "") for cutoff in cutoffs))
    for name, row in rows.items():
        if "" in row:
            table.add_row(f"{name} (no cutoff)", row[""])
    return table
