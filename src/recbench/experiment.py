"""One run, top to bottom: fit or search, evaluate, and record."""

import functools
import platform
from collections.abc import Callable
from importlib.metadata import version

import torch

from recbench.data.split import Split
from recbench.evaluation.evaluate import evaluate
from recbench.evaluation.external import evaluate_external
from recbench.job import Job
from recbench.models.settings import EXTERNAL
from recbench.runs.record import RunRecord
from recbench.training.cache import Fitter
from recbench.training.fitting import FitData
from recbench.training.learning import Learned, learn
from recbench.training.runtime import memory_faults_explained

_PACKAGES = ("recbench", "torch", "pytorch-lightning", "torch-geometric", "torchmetrics", "numpy")


def run_experiment(job: Job, split: Split, progress: Callable[[str, int, int], None]) -> RunRecord:
    with memory_faults_explained():
        if job.model.target == EXTERNAL:
            learned, device = Learned.elsewhere(job.model), torch.device("cpu")
            tested = evaluate_external(job.model.params, split, job.sampling, job.cutoffs)
        else:
            fitter = Fitter(FitData.of(split), job.trainer, job.seed, job.cache_dir)
            model, learned = learn(job.model, job.search, job.labels, fitter, progress)
            device = fitter.device
            with model.scoring() as score:
                tested = evaluate(score, split, job.sampling, job.cutoffs, device)
    result = {
        **job.header(),
        "status": "ok",
        "counts": {**split.counts, **tested.counts},
        "metrics": tested.metrics,
        "fit": learned.summary,
        "notes": [*split.notes, *learned.notes, *tested.notes],
        "provenance": {
            "versions": _versions(),
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
            "data_fingerprint": split.data_fingerprint,
            "split_fingerprint": split.fingerprint,
        },
    }
    return RunRecord(result, tested.users, learned.history, learned.trials)


@functools.cache
def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}}
