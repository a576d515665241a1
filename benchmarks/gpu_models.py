"""One model's times and peak memory, through the fit and the test that a job runs."""

import functools
import gc
import resource
import time
from typing import NamedTuple

import numpy as np
import torch

from recbench.config.plan import make_plan
from recbench.data.prepare import prepare
from recbench.data.split import Split
from recbench.evaluation.evaluate import evaluate
from recbench.job import Job
from recbench.training.epochs import FitLog
from recbench.training.fit_data import FitData
from recbench.training.fitting import fit

WARM_UP = 4  # epochs, in which steps are recorded and their recordings are checked

_prepare = functools.cache(prepare)


class Timing(NamedTuple):
    whole: float  # seconds from one epoch's end to the next, so Lightning's share counts
    train: float
    valid: float
    test: float
    peak: int  # bytes that torch held on the GPU, or without one the peak of this process
    remark: str


def load(keys: list[str]) -> tuple[Job, Split]:
    (job,) = make_plan([*keys, "tuned=false"]).jobs
    return job, _prepare(job.data, job.filter, job.split, None)


def time_model(keys: list[str], epochs: int) -> Timing:
    """Medians of `epochs`. Validation ranks every user."""
    rule = {"max_epochs": WARM_UP + epochs, "patience": 99, "valid_every": 1, "valid_users": "null"}
    job, split = load([*keys, *(f"trainer.{key}={value}" for key, value in rule.items())])
    gc.collect()
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    ends = []

    def watch(record: FitLog) -> None:  # validation has just waited for the GPU
        ends.append([time.perf_counter(), record.train_seconds, record.valid_seconds])

    given = job.model, FitData.of(split), job.trainer, job.seed
    found = fit(*given, watch)
    if ends:
        seconds = np.median(np.diff(ends, axis=0)[WARM_UP - 1 :], axis=0).tolist()
    else:  # a closed form, whose first fit was its warm-up
        del found
        found = fit(*given)
        seconds = [found.record.seconds, found.record.train_seconds, found.record.valid_seconds]
    device, started = found.model.device, time.perf_counter()
    with found.model.scoring() as score:
        evaluate(score, split, job.sampling, job.cutoffs, device)
    test = time.perf_counter() - started
    if device.type == "cuda":
        peak = torch.cuda.max_memory_allocated()
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    failure = found.record.replay_failure
    return Timing(*seconds, test, peak, f" (not replayed: {failure})" if failure else "")
