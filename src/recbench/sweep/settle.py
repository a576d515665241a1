"""`settle.claim`: which jobs the next round of a sweep adds."""

from collections.abc import Sequence
from itertools import count, islice

from recbench.analyse import BASELINES
from recbench.config.plan import Plan
from recbench.consistency.analysis import Analysis
from recbench.consistency.claims import parse_claims
from recbench.consistency.from_runs import rows_from_runs
from recbench.consistency.names import split_label
from recbench.consistency.row import Row
from recbench.consistency.rows import gather
from recbench.consistency.settling import Settling
from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.runs.folder import read_runs
from recbench.sweep.cell import Cell


def with_looks(jobs: Sequence[Job]) -> list[Job]:
    """Check the claim, and record in each job at how many seeds it will be judged."""
    if len({job.settle for job in jobs}) > 1:
        raise RecbenchError("A sweep settles one claim. Give each settle key one value.")
    if (settle := jobs[0].settle).claim is None:
        return list(jobs)
    names = list(dict.fromkeys(job.model.name for job in jobs))
    variants = [side.strip() for side in settle.claim.replace("<", ">").split(">") if "[" in side]
    parse_claims([settle.claim], None, names + [v for v in variants if v.split("[")[0] in names])
    seeds = len({job.seed for job in jobs})
    looks = Settling.planned(settle.claim, settle.margin, seeds, settle.max_seeds).looks
    return [_with(job, looks=looks) for job in jobs]


def next_round(plan: Plan, cells: Sequence[Cell]) -> tuple[Plan, list[Job]]:
    """More seeds for the claim's two models, wherever they may still decide it."""
    job_of = {str(cell.folder): cell.job for cell in cells}
    runs = read_runs([cell.folder for cell in cells if cell.folder.exists()])
    analysis = Analysis(gather(rows_from_runs(runs)), baselines=BASELINES) if runs else None
    if analysis is None or not analysis.lead:
        return plan, []
    for row in analysis.grid.rows:
        _refuse_if_edited(row, job_of[row.source])
    (claim,) = parse_claims([str(cells[0].job.settle.claim)], None, analysis.grid.models)
    outcome = analysis.settled[claim]
    grid, looks = analysis.grid, cells[0].job.settle.looks
    pair = [grid.models.index(name) for name in (outcome.model, outcome.rival)]
    wanted: dict[str, tuple[int, ...]] = {}
    for condition in outcome.conditions[outcome.open | (outcome.seeds < looks[0])]:
        rows = [
            grid.rows[at] for at in grid.row_at[grid.protocol_of(condition), pair].flat if at >= 0
        ]
        if not all(row.ok for row in rows):
            continue  # more seeds would hide the failure, and not mend it
        jobs = [job_of[row.source] for row in rows]
        seeds = {job.seed for job in jobs}
        missing = next((look for look in looks if look > len(seeds)), len(seeds)) - len(seeds)
        unused = (seed for seed in count(min(seeds)) if seed not in seeds)
        wanted |= dict.fromkeys(map(_without_seeds, jobs), tuple(islice(unused, missing)))
    if not (new_seeds := {seed for listed in wanted.values() for seed in listed}):
        return plan, []
    plan = plan.with_seeds(sorted(new_seeds))
    jobs = [job for job in plan.jobs if job.seed in wanted.get(_without_seeds(job), ())]
    return plan, [_with(job, looks=looks, added=True) for job in jobs]


def _refuse_if_edited(row: Row, job: Job) -> None:
    """The sweep has its own copy of the data and the configs, but not of a plug-in's files."""
    if split_label(row.model)[1].keys() & {
        "source",
        "lists",
        *(row.recorded("provenance", "files") or ()),
    }:
        raise RecbenchError(
            f"The code or a file of {job.model.name} was edited while the claim was being settled, "
            "so its seeds are of two models. Run the same command again."
        )


def _with(job: Job, **changes: object) -> Job:
    return job.model_copy(update={"settle": job.settle.model_copy(update=changes)})


def _without_seeds(job: Job) -> str:
    model = job.model
    typed = {key: model.references.get(key, model.params[key]) for key in model.explicit}
    return repr([job.labels, job.split.fold, job.cutoffs, model.name, typed, bool(model.tuned)])
