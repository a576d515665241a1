"""The Python API, for notebooks: run one experiment, load runs, compare them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from recbench.config.overrides import literal, typed_path
from recbench.config.plan import make_plan
from recbench.consistency import tables
from recbench.data.frames import prepare_frame
from recbench.errors import RecbenchError
from recbench.runs.folder import write_run
from recbench.runs.tracking import JobRun
from recbench.runs.uploads import upload_runs
from recbench.sweep.cell import write_config
from recbench.sweep.checks import check_models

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
    check_models(plan.jobs, plan.config_dirs)
    parts = prepare_frame(interactions, job.data, job.filter, job.split)

    from recbench.experiment import run_experiment  # imports torch

    folder = typed_path(out or ".")
    wandb_run = JobRun(folder, job.header(), job.logger, folder.resolve().name)
    try:
        record = run_experiment(job, parts, wandb_run)
        notes: list[str | None] = [*plan.notes, *parts.notes, *record.result["notes"]]
        if out is not None:
            write_config(folder, job)
            record = write_run(folder, record)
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
    listed = [sources] if isinstance(sources, str | Path | Run) else list(sources)
    runs = [source for source in listed if isinstance(source, Run)]
    if not runs:
        return tables.load_runs([str(source) for source in listed])
    if len(runs) < len(listed):
        raise RecbenchError("Give either Run objects or paths. To mix them, run with out=FOLDER.")
    return tables.results_frame([finished.result for finished in runs])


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
