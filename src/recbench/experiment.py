"""One run, top to bottom: fit or search, evaluate, and record."""

import copy
import functools
import platform
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch

from recbench.data.split import Split
from recbench.errors import OutOfMemoryError
from recbench.evaluation.blocks import Scorer
from recbench.evaluation.evaluate import ranked
from recbench.evaluation.external import ranked_outside
from recbench.evaluation.results import Tested, measure
from recbench.job import Job
from recbench.models.bases.base import ClosedFormModel, Recommender
from recbench.models.settings import EXTERNAL
from recbench.notes import Note
from recbench.runs.result import FitRecord, Provenance
from recbench.runs.run import Run
from recbench.runs.tracking import WandbRun
from recbench.saving.save import ModelToSave
from recbench.training.cache import Fitter
from recbench.training.fit_data import FitData
from recbench.training.loading import model_class
from recbench.training.named_files import contents_digest, named_files
from recbench.training.provenance import model_provenance
from recbench.training.runtime import has_whole_gpu, memory_faults_explained
from recbench.training.scoring import scoring_after
from recbench.training.selection import FitSummary, fit_again, fit_or_search
from recbench.training.trainer import Outputs

_PACKAGES = ("recbench", "torch", "pytorch-lightning", "torch-geometric", "torchmetrics", "numpy")

# The jobs that share a fit differ only in how they judge its scores. Scoring can be most of their
# cost, so the scores live as long as the model does.
_KEPT_SCORES = 2**25  # 128 MiB, which holds ML-1M
_kept: WeakKeyDictionary[object, dict[tuple[int, ...], torch.Tensor]] = WeakKeyDictionary()


class _Ranked(NamedTuple):
    summary: FitSummary
    tested: Tested
    provenance: Provenance
    to_save: ModelToSave | None = None


def run_experiment(job: Job, split: Split, wandb_run: WandbRun | None = None) -> Run:
    """With a `wandb_run`, a fit logs into it as it trains, and callbacks write into its folder."""
    try:
        with memory_faults_explained():
            return _measured(job, split, _fit_and_rank(job, split, wandb_run))
    except OutOfMemoryError:
        if not _can_move_to_host(job):
            raise
    with memory_faults_explained():
        return _measured(job, split, _on_host(job, split, wandb_run))


def _can_move_to_host(job: Job) -> bool:
    """A closed form is one computation, for which a CPU will do. Training there could take days."""
    if job.model.target == EXTERNAL or job.trainer.accelerator != "auto":
        return False
    return has_whole_gpu() and issubclass(model_class(job.model), ClosedFormModel)


def _on_host(job: Job, split: Split, wandb_run: WandbRun | None) -> _Ranked:
    trainer = job.trainer.model_copy(update={"accelerator": "cpu"})
    found = _fit_and_rank(job.but(trainer=trainer), split, wandb_run)
    text = f"the GPU has too little memory for {job.model.name}, so it was solved on the CPU."
    found.summary.notes.append(Note.warning("solved_on_host", text))
    return found


def _fit_and_rank(job: Job, split: Split, wandb_run: WandbRun | None) -> _Ranked:
    depth = max(job.cutoffs)
    if job.model.target == EXTERNAL:
        lists = contents_digest(Path(str(job.model.params["path"])).expanduser())
        tested = ranked_outside(job.model.params, split, job.sampling, depth)
        summary = FitSummary.elsewhere(job.model)
        return _Ranked(
            summary if split.rule.target == "all" else _as_learned(job, summary),
            tested,
            Provenance(device="cpu", lists=lists),
        )

    cases, reads_histories = split.test_cases, model_class(job.model).reads_histories()
    if not reads_histories and (cases.has_new_users or split.valid.is_history is not None):
        raise job.new_users_refused()
    section = "trials/" if job.searches else ""
    outputs = Outputs(wandb_run.folder, wandb_run.live, section) if wandb_run else None
    data = FitData.of(split, job.split.validates)
    fitter = Fitter(data, job.trainer, job.seed, job.cache_dir, outputs)
    before = named_files(job.model, [job.model.params, job.model.space])
    search = job.search if job.searches else None
    model, summary = fit_or_search(job.model, search, fitter, split.data_fingerprint, job.refit)
    if cases.handed and not reads_histories:
        summary = _as_learned(job, summary)
    fit, device = summary.fit, fitter.device
    if model.reads_order:
        fit = fit.but(sequential=True)
        summary.notes.extend(_out_of_order(job, split))
    chosen = job.model.at(fit.params)
    with fitter.recording(chosen), scoring_after(model, data, cases) as score:
        if not cases.handed and split.n_users * split.n_items <= _KEPT_SCORES:
            score = _remembering(score, _kept.setdefault(model, {}))
        tested = ranked(score, split, job.sampling, depth, device)
    provenance = model_provenance(job.model, chosen.params, before, fitter.inputs).but(
        device=torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    )
    if job.model.may_read_features and split.features:
        provenance = provenance.but(files=provenance.files | split.features_record(job.data.label))
        fit = fit.but(features=split.features.origin)
    to_save = None
    if job.save != "none":
        to_save, fit = _model_to_save(job, split, model, fit, fitter)
    return _Ranked(replace(summary, fit=fit), tested, provenance, to_save)


def _as_learned(job: Job, summary: FitSummary) -> FitSummary:
    text = f"{job.model.name} cannot read a history, so it scores each user as it learned them."
    notes = [*summary.notes, Note.warning("as_learned", text)]
    return replace(summary, fit=summary.fit.but(as_learned=True), notes=notes)


def _measured(job: Job, split: Split, found: _Ranked) -> Run:
    summary, evaluation = found.summary, measure(found.tested, job.cutoffs, job.metrics)
    notes = [*split.notes, *summary.notes, *evaluation.notes]
    blank = job.blank_result()
    provenance = found.provenance.but(
        versions=_versions(),
        data_fingerprint=split.data_fingerprint,
        split_fingerprint=split.fingerprint,
    )
    record = blank.but(
        protocol=blank.protocol.but(split=blank.protocol.split.but(description=split.description)),
        status="ok",
        counts={**split.counts, **evaluation.counts},
        metrics=evaluation.metrics,
        metric_traits=evaluation.traits,
        groups=evaluation.groups,
        fit=summary.fit,
        notes=list(map(str, notes)),
        note_codes=[note.code for note in notes],
        provenance=provenance.but(split_code=split.code) if split.code else provenance,
    )
    return Run(record, evaluation.users, summary.history, summary.trials, notes, found.to_save)


def _model_to_save(
    job: Job, split: Split, model: Recommender, fit: FitRecord, fitter: Fitter
) -> tuple[ModelToSave, FitRecord]:
    everything = fitter.data.pooled(split.test)
    data = fitter.data.pooled() if fit.refit else fitter.data
    if job.save == "all":
        again, fit = fit_again(job.model, fit, fitter, everything)
        model, data = again.model, everything
    settings = job.model.at(fit.params)
    origin = job.seed, job.save, split.distinct_user_ids(), job.data
    return ModelToSave(model, settings, data, everything.train, *origin), fit


def _remembering(score: Scorer, kept: dict[tuple[int, ...], torch.Tensor]) -> Scorer:
    def remembered(users: torch.Tensor) -> torch.Tensor:
        block = tuple(users.tolist())
        if block not in kept:
            kept[block] = copy.deepcopy(score(users))  # a model may reuse its buffer
        return kept[block]

    return remembered


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}


def _out_of_order(job: Job, split: Split) -> list[Note]:
    if not split.users_out_of_order().any():
        return []
    text = (
        f"{job.model.name} predicts the next item, but split={job.split.name} holds out items "
        "from the middle of a history. Use a temporal split, such as split=to_ls."
    )
    return [Note.warning("sequence_out_of_order", text)]
