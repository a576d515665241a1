"""`settle.claim`: which jobs the next round of a sweep adds."""

from collections.abc import Sequence
from itertools import count, islice

from recbench.axes import split_label
from recbench.config.plan import Plan
from recbench.consistency.analysis import Analysis
from recbench.consistency.load.from_runs import rows_from_runs
from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import gather
from recbench.consistency.stats.claims import parse_claims
from recbench.consistency.stats.settling import Settling
from recbench.errors import RecbenchError
from recbench.job import Job
from recbench.runs.folder import read_runs


def with_looks(jobs: Sequence[Job]) -> list[Job]:
    """Check the claim, and record in each job at how many seeds it will be judged."""
    if len({job.settle for job in jobs}) > 1:
        raise RecbenchError("A sweep settles one claim. Give each settle key one value.")
    if (settle := jobs[0].settle).claim is None:
        return list(jobs)
    names = list(dict.fromkeys(job.model.name for job in jobs))
    variants = [side.strip() for side in settle.claim.replace("<", ">").split(">") if "[" in side]
    aliases = {str(job.model.config): job.model.name for job in jobs}
    typed = [(base, rest) for base, _, rest in (variant.partition("[") for variant in variants)]
    named = [(base if base in names else aliases.get(base), rest) for base, rest in typed]
    parse_claims([settle.claim], None, names + [f"{n}[{rest}" for n, rest in named if n], aliases)
    seeds = len({job.seed for job in jobs})
    looks = Settling.planned(settle.claim, settle.margin, seeds, settle.max_seeds).looks
    return [_with(job, looks=looks) for job in jobs]


def next_round(plan: Plan, done: Sequence[Job]) -> tuple[Plan, list[Job]]:
    """More seeds for the claim's two models, wherever they may still decide it."""
    job_of = {str(job.folder): job for job in done}
    runs = read_runs([job.place for job in done if job.place.exists()])
    analysis = Analysis(gather(rows_from_runs(runs))) if runs else None
    if analysis is None or not analysis.lead:
        return plan, []
    for row in analysis.grid.rows:
        _refuse_if_edited(row, job_of[row.source])
    grid = analysis.grid
    (claim,) = parse_claims([str(done[0].settle.claim)], None, grid.models, grid.aliases)
    outcome = analysis.settled[claim]
    looks = done[0].settle.looks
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
    edits = {"source", "lists", *row.record.provenance.files}
    for name, label in ((job.model.name, row.model), (job.split.name, row.labels["split"])):
        if split_label(label)[1].keys() & edits:
            raise RecbenchError(
                f"The code or a file of {name} was edited while the claim was being settled, so "
                "its seeds are of two versions. Run the same command again."
            )


def _with(job: Job, **changes: object) -> Job:
    return job.but(settle=job.settle.model_copy(update=changes))


def _without_seeds(job: Job) -> str:
    model = job.model
    typed = {key: model.references.get(key, model.params[key]) for key in model.explicit}
    return repr([job.labels, job.split.fold, job.cutoffs, model.name, typed, bool(model.tuned)])
