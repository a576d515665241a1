"""Run one experiment, or a sweep of them, in this process."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd
from tqdm import tqdm

from recbench.api.objects import Configs, object_configs
from recbench.config.overrides import literal, typed_path
from recbench.config.plan import Plan, make_plan
from recbench.data.frames import FrameRows
from recbench.data.prepare import prepare
from recbench.data.settings import FRAME
from recbench.data.with_features import with_features
from recbench.errors import RecbenchError
from recbench.execution.checks import check_models, check_protocols, skip_impossible
from recbench.execution.execute import execute
from recbench.execution.tasks import lay_out
from recbench.job import Job
from recbench.notes import Note
from recbench.progress import QUIET_SECONDS, Step, listening
from recbench.runs.rerun import refuse_to_drop_model
from recbench.runs.run import Run
from recbench.runs.uploads import upload_notice, upload_runs

if TYPE_CHECKING:
    from recbench.api.view import ReportView

Data: TypeAlias = pd.DataFrame | str


def run(
    interactions: Data,
    model: Any = "lightgcn",
    *,
    filter: str | None = None,
    split: Any = None,
    sampling: str | None = None,
    search: str | None = None,
    seed: int | None = None,
    cutoffs: Sequence[int] | None = None,
    metrics: Any = None,
    features: pd.DataFrame | None = None,
    name: str = "dataframe",
    settings: Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
    out: str | Path | None = None,
) -> Run:
    """Fit and test one model, on a named data set or a table of users, items, ratings and times.

    The choices and their defaults are the command line's. A model, a split or a metric may be an
    object too. `settings` takes any other key, as in {"model.lr": 0.01}. `name` is what results
    call a table, and `features` is a table of items. With `out`, a run folder is written there.
    Bad input raises RecbenchError.
    """
    choices = {"model": model, "filter": filter, "split": split, "sampling": sampling}
    choices |= {"search": search, "seed": seed, "cutoffs": cutoffs, "metrics": metrics}
    features, settings = _with_features(features, settings)
    with object_configs() as configs:
        plan = _plan(interactions, name, choices, settings, configs, config_dir)
        if len(plan.jobs) > 1 or plan.is_study:
            raise RecbenchError("recbench.run runs one experiment. For more, use recbench.sweep.")
        jobs = [job if out is None else job.into(typed_path(out)) for job in plan.jobs]
        (finished,), notes = _run_all(jobs, interactions, features, plan.notes)
    _warn(notes)
    return finished


def sweep(
    interactions: Data | Sequence[str],
    models: Any,
    *,
    filter: str | Sequence[str] | None = None,
    split: Any = None,
    sampling: str | Sequence[str] | None = None,
    search: str | Sequence[str] | None = None,
    seed: int | Iterable[int] | None = None,
    cutoffs: Sequence[int] | None = None,
    metrics: Any = None,
    features: pd.DataFrame | None = None,
    name: str = "dataframe",
    settings: Mapping[str, Any] | None = None,
    config_dir: str | Path | None = None,
    out: str | Path | None = None,
) -> "ReportView":
    """Run every combination, as `python -m recbench -m` does, and give the report.

    The data and each choice may be a list. `models` may also be a dict by name, of names, classes,
    estimators, functions of the seed, and dicts with the keys of a model's file. So may `split`
    and `metrics`. With `out`, the run folders and the report are written there.
    """
    from recbench.api import view  # slow to import

    choices = {"model": models, "filter": filter, "split": split, "sampling": sampling}
    choices |= {"search": search, "seed": seed, "cutoffs": cutoffs, "metrics": metrics}
    features, settings = _with_features(features, settings)
    with object_configs() as configs:
        plan = _plan(interactions, name, choices, settings, configs, config_dir)
        by_data = plan.may_skip and not isinstance(interactions, pd.DataFrame)
        jobs, skipped = skip_impossible(plan.jobs, by_data)
        jobs = lay_out(jobs, typed_path(out or "."))
        jobs = [job.but(folder=None) for job in jobs] if out is None else jobs
        for note in (*plan.notes, *skipped):
            if not note.is_warning:
                print(note, file=sys.stderr)
        with _progress_bar(len(jobs)) as show:
            runs, notes = _run_all(jobs, interactions, features, plan.notes, show)
    _warn(notes)
    return view.ReportView.of_runs(runs, None if out is None else typed_path(out))


def _plan(
    data: Data | Sequence[str],
    name: str,
    choices: Mapping[str, Any],
    settings: Mapping[str, Any] | None,
    configs: Configs,
    config_dir: str | Path | None,
) -> Plan:
    given = {key: value for key, value in choices.items() if value is not None}
    for key, group in (("model", "model"), ("split", "split"), ("metrics", "metric")):
        if key in given:
            given[key] = configs.choices(group, given[key])
    values = _data_keys(data, name) | {"logger": "none"} | given
    lines = {key: _swept(key, value) for key, value in values.items()}
    lines |= {key: literal(value) for key, value in (settings or {}).items()}
    folders = [*configs.folders, *([config_dir] if config_dir else [])]
    plan = make_plan([f"{key}={text}" for key, text in lines.items()], True, folders)
    if plan.launch.launcher or any(job.settle.claim for job in plan.jobs):
        raise RecbenchError(
            "From Python, jobs run one after another in this process. For a launcher or for "
            "settle.claim, use the command line."
        )
    return plan


def _with_features(
    frame: pd.DataFrame | None, settings: Mapping[str, Any] | None
) -> tuple[pd.DataFrame | None, Mapping[str, Any] | None]:
    """A DataFrame may also stand in `settings`, where a file's path would."""
    key, settings = "data.features.path", dict(settings or {})
    if isinstance(settings.get(key), pd.DataFrame):
        frame = settings[key]
    elif frame is not None and not isinstance(frame, pd.DataFrame):
        raise RecbenchError(
            f"features takes a DataFrame. For a file, give settings={{{key!r}: FILE}}."
        )
    return frame, settings if frame is None else settings | {key: FRAME}


def _data_keys(data: Any, name: str) -> dict[str, Any]:
    if isinstance(data, pd.DataFrame):
        return {"data": "file", "data.name": name}
    names = list(data) if isinstance(data, list | tuple) else [data]
    if all(isinstance(one, str) and not Path(one).suffix for one in names):
        return {"data": names}
    raise RecbenchError(
        "recbench takes a pandas DataFrame or the name of a data set, such as 'ml100k', and was "
        f"given a {type(data).__name__}. For a file, give 'file' and "
        f"settings={{'data.path': FILE}}."
    )


def _swept(key: str, value: Any) -> str:
    """Several values are a sweep, except under the keys that take a list."""
    if key in ("cutoffs", "metrics") or isinstance(value, str) or not isinstance(value, Iterable):
        return literal(value)
    if not (values := list(value)):
        raise RecbenchError(f"{key} has no values. Give at least one.")
    return ",".join(map(literal, values))


def _run_all(
    jobs: Sequence[Job],
    data: Data | Sequence[str],
    features: pd.DataFrame | None,
    notes: Sequence[Note],
    show: Callable[[Job, int, str], None] = lambda *_: None,
) -> tuple[list[Run], list[Note | None]]:
    """The first failure is raised. The fits before it are in the cache."""
    for job in jobs:
        if job.folder is not None:
            refuse_to_drop_model(job.folder, job.save)
        elif job.logger.name != "none":
            raise RecbenchError("W&B keeps its files in the run folder. Add out=FOLDER.")
        elif job.save != "none":
            raise RecbenchError("A model is saved in the run folder. Add out=FOLDER.")
    rows = FrameRows(data) if isinstance(data, pd.DataFrame) else None
    if rows is None:
        check_protocols(jobs)
    check_models(jobs)
    if notice := upload_notice(jobs[0].logger):
        print(notice, file=sys.stderr)

    runs: list[Run] = []
    said: list[Note | None] = [*notes]
    for (source, filter, splitter), own in _by_split(jobs).items():
        cache_dir = own[0].cache_dir
        if rows:
            split = with_features(rows.prepare(source, filter, splitter), source, cache_dir)
        else:
            split = prepare(source, filter, splitter, cache_dir)
        if features is not None:
            split = with_features(split, source, cache_dir, features)
        for job in own:
            show(job, len(runs), "")
            with listening(partial(_show_step, show, job, len(runs))):
                outcome = execute(job, split)
            if outcome.run is None:
                raise outcome.cause or RecbenchError(outcome.error)
            runs.append(outcome.run)
            said += [*outcome.notes, outcome.of_wandb]
    return runs, [*said, upload_runs({job.place: job.logger for job in jobs if job.folder})]


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[Job, int, str], None]]:
    """Yields a function of the running job, how many are done, and the job's own step."""
    with tqdm(total=total, unit="job", leave=False, delay=QUIET_SECONDS, miniters=0) as bar:

        def show(job: Job, done: int, step: str) -> None:
            bar.set_postfix_str(f"{job.title} {step}".strip(), refresh=False)
            bar.update(done - bar.n)

        yield show


def _show_step(show: Callable[[Job, int, str], None], job: Job, done: int, step: Step) -> None:
    show(job, done, step.text)


def _by_split(jobs: Sequence[Job]) -> dict[tuple[Any, Any, Any], list[Job]]:
    grouped: dict[tuple[Any, Any, Any], list[Job]] = {}
    for job in jobs:
        grouped.setdefault((job.data, job.filter, job.split), []).append(job)
    return grouped


def _warn(notes: Iterable[Note | None]) -> None:
    for note in dict.fromkeys(notes):
        if note and note.is_warning:
            warnings.warn(note.text, stacklevel=3)
