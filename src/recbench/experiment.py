"""One run, top to bottom: fit or search, evaluate, and record."""

import copy
import functools
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch

from recbench.data.split import Split
from recbench.errors import OutOfMemoryError
from recbench.evaluation.blocks import Scorer
from recbench.evaluation.evaluate import evaluate
from recbench.evaluation.external import evaluate_external
from recbench.job import Job
from recbench.models.base import ClosedFormModel, Recommender
from recbench.models.sequence import SequenceModel
from recbench.models.settings import EXTERNAL
from recbench.runs.record import RunRecord
from recbench.runs.tracking import JobRun
from recbench.saving.save import ModelToSave
from recbench.training.cache import Fitter
from recbench.training.fitting import FitData, scoring_after
from recbench.training.loading import model_class
from recbench.training.named_files import contents_digest, named_files
from recbench.training.provenance import model_provenance
from recbench.training.runtime import has_whole_gpu, memory_faults_explained
from recbench.training.selection import FitSummary, fit_again, fit_or_search
from recbench.training.trainer import Outputs

_PACKAGES = ("recbench", "torch", "pytorch-lightning", "torch-geometric", "torchmetrics", "numpy")
_RANDOM_SPLIT = (
    "Warning: {} predicts the next item, but split={} holds out items from anywhere in a history. "
    "Use a temporal split, such as split=to_ls."
)
_ON_HOST = "Warning: the GPU has too little memory for {}, so it was solved on the CPU."

# The jobs that share a fit differ only in how they judge its scores. Scoring can be most of their
# cost, so the scores live as long as the model does.
_KEPT_SCORES = 2**25  # 128 MiB, which holds ML-1M
_kept: WeakKeyDictionary[object, dict[tuple[int, ...], torch.Tensor]] = WeakKeyDictionary()


def run_experiment(job: Job, split: Split, wandb_run: JobRun | None = None) -> RunRecord:
    """With a `wandb_run`, a fit logs into it as it trains, and callbacks write into its folder."""
    job = job.on_data(split.data_fingerprint, split.can_validate)
    try:
        return _run(job, split, wandb_run)
    except OutOfMemoryError:
        if not _can_move_to_host(job):
            raise
    on_host = job.trainer.model_copy(update={"accelerator": "cpu"})
    record = _run(job.model_copy(update={"trainer": on_host}), split, wandb_run)
    record.result["notes"].append(_ON_HOST.format(job.model.name))
    return record


def _can_move_to_host(job: Job) -> bool:
    """A closed form is one computation, for which a CPU will do. Training there could take days."""
    if job.model.target == EXTERNAL or job.trainer.accelerator != "auto":
        return False
    return has_whole_gpu() and issubclass(model_class(job.model), ClosedFormModel)


def _run(job: Job, split: Split, wandb_run: JobRun | None) -> RunRecord:
    code: dict[str, Any] = {}
    to_save = None
    with memory_faults_explained():
        if job.model.target == EXTERNAL:
            summary, device = FitSummary.elsewhere(job.model), torch.device("cpu")
            code = {"lists": contents_digest(Path(str(job.model.params["path"])).expanduser())}
            tested = evaluate_external(job.model.params, split, job.sampling, job.cutoffs)
        else:
            section = "trials/" if job.searches else ""
            outputs = Outputs(wandb_run.folder, wandb_run.live, section) if wandb_run else None
            data = FitData.of(split, job.split.validates, job.split.seed)
            fitter = Fitter(data, job.trainer, job.seed, job.cache_dir, outputs)
            before = named_files(job.model, [job.model.params, job.model.space])
            search = job.search if job.searches else None
            model, summary = fit_or_search(
                job.model, search, fitter, split.data_fingerprint, job.refit
            )
            device = fitter.device
            if isinstance(model, SequenceModel):
                summary.fit["sequential"] = True
                if job.split.name in ("ro_rs", "ro_ls", "kfold"):
                    summary.notes.append(_RANDOM_SPLIT.format(job.model.name, job.split.name))
            chosen = job.model.model_copy(update={"params": summary.fit["params"]})
            with fitter.recording(chosen), scoring_after(model, data) as score:
                if split.n_users * split.n_items <= _KEPT_SCORES:
                    score = _remembering(score, _kept.setdefault(model, {}))
                tested = evaluate(score, split, job.sampling, job.cutoffs, device)
            code = model_provenance(job.model, chosen.params, before, fitter.inputs)
            if job.save != "none":
                to_save = _model_to_save(job, split, model, summary, fitter)
    result = {
        **job.header(),
        "status": "ok",
        "counts": {**split.counts, **tested.counts},
        "metrics": tested.metrics,
        "groups": tested.groups,
        "fit": summary.fit,
        "notes": [*split.notes, *summary.notes, *tested.notes],
        "provenance": {
            "versions": _versions(),
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
            "data_fingerprint": split.data_fingerprint,
            "split_fingerprint": split.fingerprint,
            **code,
        },
    }
    return RunRecord(result, tested.users, summary.history, summary.trials, to_save)


def _model_to_save(
    job: Job, split: Split, tested: Recommender, summary: FitSummary, fitter: Fitter
) -> ModelToSave:
    everything = fitter.data.pooled(split.test)
    model, data = tested, fitter.data.pooled() if "refit" in summary.fit else fitter.data
    if job.save == "all":
        model, data = fit_again(job.model, summary.fit, fitter, everything).model, everything
    settings = job.model.model_copy(update={"params": summary.fit["params"]})
    return ModelToSave(model, settings, data, everything.train, job.seed, job.save)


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
