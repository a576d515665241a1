"""The Python API, for notebooks: run an experiment, compare runs, and use a saved model."""

import html
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from recbench.config.overrides import literal, typed_path
from recbench.config.plan import make_plan
from recbench.config.search_path import find_plug_ins
from recbench.consistency import tables
from recbench.consistency.from_runs import rows_from_runs
from recbench.consistency.rows import gather
from recbench.consistency.selection import select
from recbench.consistency.sources import read_sources
from recbench.data.frames import prepare_frame
from recbench.errors import RecbenchError
from recbench.runs.folder import write_run
from recbench.runs.record import LOG
from recbench.runs.rerun import attempt_folder, refuse_to_drop_model, replace_earlier_run
from recbench.runs.stored import StoredRun
from recbench.runs.tracking import JobRun
from recbench.runs.uploads import upload_notice, upload_runs
from recbench.sweep.cell import write_config
from recbench.sweep.checks import check_models

if TYPE_CHECKING:
    from recbench.notebook import ReportView
    from recbench.saving.load import SavedModel

Source = str | Path


@dataclass(frozen=True, eq=False)
class Run:
    """One finished experiment: the contents of a run folder, in memory."""

    result: dict[str, Any] = field(repr=False)  # result.json
    users: pd.DataFrame = field(repr=False)  # a row per evaluated user
    history: pd.DataFrame = field(repr=False)  # a row per epoch
    trials: pd.DataFrame = field(repr=False)  # a row per trial of a search

    @property
    def metrics(self) -> dict[str, float]:
        return dict(self.result["metrics"])

    def __repr__(self) -> str:
        protocol = self.result["protocol"]
        labels = [protocol[axis]["label"] for axis in ("data", "filter", "split", "sampling")]
        scores = [f"{k}={v:.4f}" for k, v in self.metrics.items() if k.startswith("ndcg@")]
        return f"Run({self.result['model']} on {', '.join(labels)}: {', '.join(scores)})"

    def _repr_html_(self) -> str:
        """For a notebook: the test metrics, of all users and of each group."""
        scores = pd.DataFrame({"all": self.metrics, **self.result.get("groups", {})})
        table = scores.to_html(float_format="{:.4f}".format, na_rep="")
        return f"<p><b>{html.escape(repr(self))}</b></p>{table}"


@dataclass(frozen=True)
class _InMemory(StoredRun):
    run: Run

    def users(self, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.Table.from_pandas(self.run.users.filter(columns or self.run.users.columns))

    def trials(self) -> pd.DataFrame | None:
        return None if self.run.trials.empty else self.run.trials


def run(
    interactions: pd.DataFrame,
    model: str = "lightgcn",
    *,
    filter: str | None = None,
    split: str | None = None,
    sampling: str | None = None,
    search: str | None = None,
    seed: int | None = None,
    cutoffs: Sequence[int] | None = None,
    name: str = "dataframe",
    settings: Mapping[str, Any] | None = None,
    config_dir: Source | None = None,
    out: Source | None = None,
) -> Run:
    """Fit and test one model on a table of users, items, and perhaps ratings and times.

    The choices and their defaults are the command line's. `settings` takes any of its other
    keys, as in {"model.lr": 0.01, "data.columns.user": "customer"}. `name` is what results call
    the data. With `out`, a run folder is written there. Bad input raises RecbenchError.
    """
    if not isinstance(interactions, pd.DataFrame):
        kind = type(interactions).__name__
        raise RecbenchError(f"recbench.run takes a pandas DataFrame, and was given a {kind}.")
    choices = {"model": model, "filter": filter, "split": split, "sampling": sampling}
    choices |= {"search": search, "data": "file", "data.name": name, "logger": "none"}
    values = {**choices, "seed": seed, "cutoffs": cutoffs}
    values = {key: value for key, value in values.items() if value is not None}
    arguments = [f"{key}={literal(value)}" for key, value in {**values, **(settings or {})}.items()]
    plan = make_plan(arguments, config_dirs=[config_dir] if config_dir else [])
    if plan.launch.is_sweep:
        raise RecbenchError("recbench.run runs one experiment. For sweeps, use the command line.")
    (job,) = plan.jobs
    if job.logger.name != "none" and out is None:
        raise RecbenchError("W&B keeps its files in the run folder. Add out=FOLDER.")
    if job.save != "none" and out is None:
        raise RecbenchError("A model is saved in the run folder. Add out=FOLDER.")
    folder = typed_path(out or ".")
    if out is not None:
        refuse_to_drop_model(folder, job.save)
    check_models(plan.jobs, plan.config_dirs)
    parts = prepare_frame(interactions, job.data, job.filter, job.split)

    job = job.on_data(parts.data_fingerprint, parts.can_validate)

    from recbench.experiment import run_experiment  # imports torch

    if notice := upload_notice(job.logger):
        print(notice, file=sys.stderr)
    wandb_run = JobRun(folder, job.header(), job.logger, folder.resolve().name)
    try:
        record = run_experiment(job, parts, wandb_run)
        notes: list[str | None] = [*plan.notes, *parts.notes, *record.result["notes"]]
        if out is not None:
            attempt = attempt_folder(folder)
            (attempt / LOG).unlink(missing_ok=True)  # of a command that failed here
            write_config(attempt, job)
            record = write_run(attempt, record)
            replace_earlier_run(folder, attempt)
            notes += [wandb_run.finish(record), upload_runs({folder: job.logger})]
    finally:
        wandb_run.abandon()
    for note in dict.fromkeys(notes):
        if note and note.startswith("Warning: "):
            warnings.warn(note.removeprefix("Warning: "), stacklevel=2)
    assert record.users is not None  # only a failed run has none, and that raises
    return Run(
        record.result,
        record.users.to_pandas(),
        pd.DataFrame(record.history),
        pd.DataFrame(record.trials),
    )


def load_runs(sources: Source | Run | Sequence[Source] | Sequence[Run]) -> pd.DataFrame:
    """A row per run, as in results.csv.

    The sources are run or sweep folders, CSV tables and wandb://entity/project addresses, or
    else what `run` returned.
    """
    runs, paths = _sorted_out(sources)
    return tables.results_frame([one.result for one in runs]) if runs else tables.load_runs(paths)


def _sorted_out(sources: Source | Run | Sequence[Source | Run]) -> tuple[list[Run], list[str]]:
    listed = [sources] if isinstance(sources, str | Path | Run) else list(sources)
    runs = [source for source in listed if isinstance(source, Run)]
    if 0 < len(runs) < len(listed):
        raise RecbenchError("Give either Run objects or paths. To mix them, run with out=FOLDER.")
    return runs, [] if runs else [str(source) for source in listed]


def compare(
    runs: pd.DataFrame | Source | Sequence[Source] | Sequence[Run],
    metrics: Sequence[str] | None = None,
) -> pd.DataFrame:
    """How far two conditions agree on the models' order, for each pair, as in pairs.csv.

    `runs` is a table such as `load_runs` returns, or anything that it takes.
    """
    if isinstance(runs, pd.DataFrame):
        return tables.compare(runs, metrics)
    listed = [runs] if isinstance(runs, str | Path | Run) else list(runs)
    if any(isinstance(source, Run) for source in listed):
        return tables.compare(load_runs(runs), metrics)
    return tables.compare([str(source) for source in listed], metrics)


def make_report(
    sources: Source | Run | Sequence[Source] | Sequence[Run],
    *,
    claims: str | Sequence[str] = (),
    focus: str | None = None,
    metrics: str | Sequence[str] = (),
    where: str | Sequence[str] = (),
    margin: float | None = None,
    published: Source | None = None,
    out: Source | None = None,
) -> "ReportView":
    """The report of `python -m recbench.consistency`, with the same options.

    It shows itself in a notebook, and has the CSV tables in `tables`. With `out`, it is written.
    """
    from recbench.analyse import BASELINES, Analysis, compose, published_rows, write_analysis
    from recbench.notebook import ReportView

    claims, metrics, where = ([v] if isinstance(v, str) else v for v in (claims, metrics, where))
    runs, paths = _sorted_out(sources)
    stored = [
        _InMemory(f"run {n}", one.result, lambda _: None, one) for n, one in enumerate(runs, 1)
    ]
    found = select(gather(rows_from_runs(stored)) if runs else read_sources(paths, metrics), where)
    beside = published_rows(published, metrics)
    analysis = Analysis(
        found, metrics, claims, focus, margin, baselines=BASELINES, published=beside
    )
    view = ReportView(analysis.tables(), compose(analysis))
    if out is not None:
        write_analysis(view.tables, view.report, typed_path(out))
    return view


def load_model(folder: Source, config_dir: Source | None = None) -> "SavedModel":
    """The model that a run kept under save=tested or save=all. Call its `recommend`.

    A plug-in's code runs only if `config_dir` names its folder. Without that, its stored lists
    serve any k up to 100.
    """
    from recbench.saving.load import SavedModel  # imports torch

    if config_dir is not None:
        find_plug_ins([typed_path(config_dir).absolute()])
    return SavedModel(typed_path(folder), with_code=config_dir is not None)
