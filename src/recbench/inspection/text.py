"""What `python -m recbench.inspect` prints. Each paragraph comes as soon as it is known."""

import shlex
import textwrap
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from recbench.config.plan import Plan
from recbench.config.tree import merge
from recbench.data.accounts import dropped_rows
from recbench.data.build import Loaded, Needs, build, load
from recbench.data.cleaning import k_core
from recbench.data.log import Log
from recbench.data.moments import first_times, time_range
from recbench.data.prepare import check, has_parts
from recbench.data.presplit import with_exported_ids
from recbench.data.settings import DataSettings, FilterSettings
from recbench.data.sources import source_files, source_log
from recbench.data.splitter import Splitter
from recbench.data.splitters import built_in_splits, built_in_splitter, usual_order
from recbench.errors import RecbenchError
from recbench.inspection import config_file
from recbench.inspection.advice import AT_RANDOM, BY_USER_TIME, Advice, advise
from recbench.inspection.figures import LogFigures, SplitFigures
from recbench.job import Job
from recbench.readers import formats
from recbench.readers.columns import first_rows, wanted_names
from recbench.readers.table import FileTable, aligned, cell_text
from recbench.readers.unused import ReturnsError

T = TypeVar("T")
_ROWS = 5
_NO_FILTER = FilterSettings(name="none", min_user=0, min_item=0)
_HEADER = ("split", "users tested", "cold items", "future in train")
_LEGEND = (
    "Cold items is the share of test rows whose item has no train row. Future in train is the "
    "share of train rows that are later than a test row, on average over the test rows. The "
    "advice below on repeats and equal times is not applied here."
)


def inspection(plan: Plan, out: Path | None) -> Iterator[str]:
    (job,) = plan.jobs
    data = job.data
    check(data, _NO_FILTER, job.split if job.split.is_given else _any_split(data))
    yield f"How {data.label} is read"
    if data.path and (start := _first_table(data, _start_of_file)):
        yield start
    returns = Advice()
    try:
        log = source_log(data)
    except ReturnsError as error:  # what follows then describes the data without them
        returns = Advice([error.reason], error.settings)
        columns = data.columns.model_copy(update=error.settings["columns"])
        data = data.model_copy(update=error.settings | {"columns": columns})
        job, log = job.but(data=data), source_log(data)
    loaded = cache(partial(load, log, with_exported_ids(data)))
    whole = loaded(Needs.of(job.split))
    yield _wrapped(*map(str, (*plan.notes, *whole.notes)), "The first rows, as they are taken:")
    yield _first_rows(log)

    figures = LogFigures.of(whole)
    yield "\nWhat it holds"
    yield _contents(whole, figures, job)
    filter, outcome = _filter_for(whole, job.filter)
    yield _wrapped(outcome)

    yield f"\nWhat each split makes of it, with filter={filter.name}"

    def measure(splitter: Splitter) -> SplitFigures:
        made = build(loaded(Needs.of(splitter)), data, filter, splitter)
        return SplitFigures.of(made, figures.has_clock)

    splits, faults = {}, []
    for splitter in _splitters(job, figures):
        try:
            splits[splitter.name] = measure(splitter)
        except RecbenchError as error:
            faults.append(str(error))
    if not splits:
        raise RecbenchError(faults[0])
    yield aligned([_HEADER, *(_row_of(name, own) for name, own in splits.items())])
    yield _wrapped(_LEGEND, *faults)

    advice = advise(figures, splits, data, measure)
    advice.splits = advice.splits or [next(iter(splits))]
    advice.reasons[:0] = returns.reasons
    advice.data = merge(returns.data, advice.data)
    yield "\nWhat suits this data"
    yield _wrapped(*advice.reasons, *_about_ratings(log, data), bullet="- ")
    yield from _first_study(plan, advice, filter, out)


def _any_split(data: DataSettings) -> Splitter:
    """One that the data's settings allow, whether or not it has times."""
    return built_in_splitter(BY_USER_TIME if data.repeats == "keep" else AT_RANDOM)


def _first_table(data: DataSettings, use: Callable[[FileTable], T]) -> T:
    return formats.read(source_files(data)[0], data, wanted_names(dict(data.columns)), use)


def _start_of_file(table: FileTable) -> str:
    has_columns = not (table.from_lists or any(n.code == "read_as_netflix" for n in table.notes))
    return textwrap.indent(first_rows(table).strip(), "  ") if table.sample and has_columns else ""


def _first_rows(log: Log) -> str:
    columns = {
        "user": log.users.distinct.take(log.users.codes[:_ROWS]).to_pylist(),
        "item": log.items.distinct.take(log.items.codes[:_ROWS]).to_pylist(),
    }
    if log.ratings is not None:
        columns["rating"] = [cell_text(rating) for rating in log.ratings[:_ROWS].tolist()]
    if log.times is not None:
        columns["time"] = first_times(log.times, _ROWS)
    return textwrap.indent(aligned([list(columns), *zip(*columns.values(), strict=True)]), "  ")


def _contents(loaded: Loaded, figures: LogFigures, job: Job) -> str:
    sentences = [
        f"It has {figures.users:,} users, {figures.items:,} items and {figures.pairs:,} pairs of "
        f"the two, which is a density of {100 * figures.density:.3g}%.",
        *map(str, dropped_rows(loaded.counts, job.data, job.filter, job.split)),
        f"Repeats: {figures.repeats:.1%} of the rows repeat a (user, item) pair.",
    ]
    if (times := loaded.interactions.times) is None:
        return _wrapped(*sentences, "It has no times.")
    return _wrapped(
        *sentences,
        f"Equal times: {figures.equal_times:.1%} of the interactions are at the time of another "
        "of the same user.",
        f"It runs {time_range(times)}.",
    )


def _filter_for(loaded: Loaded, filter: FilterSettings) -> tuple[FilterSettings, str]:
    """The chosen one, unless that leaves nothing, and what it does."""
    if max(filter.min_user, filter.min_item) <= 1:
        return filter, "No filter is set."
    try:
        core = k_core(loaded.interactions, filter)
    except RecbenchError:
        return _NO_FILTER, f"filter={filter.name} leaves nothing, so what follows has filter=none."
    return filter, (
        f"filter={filter.name} keeps the users with {filter.min_user} items and the items with "
        f"{filter.min_item} users or more: {len(core.user_index):,} users, "
        f"{len(core.item_index):,} items and {len(core):,} interactions."
    )


def _splitters(job: Job, figures: LogFigures) -> Iterator[Splitter]:
    """Every built-in one that the data allows, and the chosen one with its keys."""
    names = dict.fromkeys(("given", *usual_order(), *built_in_splits()))
    splitters = {name: built_in_splitter(name, job.split.seed) for name in names}
    for one in (splitters | {job.split.name: job.split}).values():
        if one.is_given and not has_parts(job.data):
            continue
        if job.data.repeats == "keep" and not (one.keeps_time or one.is_given):
            continue
        if figures.equal_times is not None or not one.needs_time:
            yield one


def _row_of(name: str, split: SplitFigures) -> tuple[str, ...]:
    future = "-" if split.future is None else f"{split.future:.1%}"
    return name, f"{split.tested:,}", f"{split.cold:.1%}", future


def _about_ratings(log: Log, data: DataSettings) -> Iterator[str]:
    if log.ratings is None or data.min_rating is not None or np.isnan(log.ratings).all():
        return
    lowest, highest = np.nanmin(log.ratings), np.nanmax(log.ratings)
    if lowest < highest <= 10:
        yield (
            f"Every row counts as a positive, with ratings from {lowest:g} to {highest:g}. If the "
            "low ones are dislikes, set data.min_rating to the lowest that is not."
        )


def _first_study(
    plan: Plan, advice: Advice, filter: FilterSettings, out: Path | None
) -> Iterator[str]:
    (job,), name = plan.jobs, config_file.config_name(plan)
    text = config_file.config_text(plan, advice.data, filter.name, advice.splits[0])
    path = (folder := out or Path("mine")) / "data" / f"{name}.yaml"
    yield "\nA first study"
    if out:
        config_file.save(text, path)
        yield _wrapped(f"These settings were saved as {path}:")
    else:
        yield _wrapped(f"Save these settings as {path}, or add out=mine to have that done:")
    yield f"\n# {path}\n{text}"
    folders = dict.fromkeys([*plan.config_dirs, folder.absolute()])
    words = [word for one in folders for word in ("--config-dir", _short(one))]
    words += ["-m", f"data={name}", f"split={','.join(advice.splits)}"]
    words += ["split.ties=together"] if advice.ties_together else []
    # The file cannot hold the keys of other groups, so those that still apply are typed again.
    groups = {"filter.": filter is job.filter, "split.": job.split.name in advice.splits}
    kept = tuple(group for group, applies in groups.items() if applies)
    words += [w for w in plan.arguments if w.lstrip("+").startswith(kept) and w not in words]
    yield _wrapped("This command then tunes and compares simple models, and writes a report:")
    yield f"\n{shlex.join(['recbench', *words, 'model=' + ','.join(advice.models), 'seed=0,1,2'])}"


def _short(folder: Path) -> str:
    return str(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)


def _wrapped(*paragraphs: str, bullet: str = "") -> str:
    first, later = "  " + bullet, "  " + " " * len(bullet)
    wrapper = textwrap.TextWrapper(
        100, first, later, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, paragraphs))
