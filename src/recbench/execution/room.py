"""What a sweep's fits need of this machine: which cannot fit, and how many can share a GPU."""

from collections.abc import Sequence

from joblib import cpu_count

from recbench.devices import nvidia_smi, visible_cards
from recbench.execution import hardware
from recbench.execution.splits import SavedSplit
from recbench.job import Job
from recbench.memory import free_host_bytes, host_bytes
from recbench.models.footprint import ROW_BYTES, footprint, refusal
from recbench.models.formulas import Sizes
from recbench.models.settings import ModelSettings

MOST_WORKERS = 8
BUSY_ROWS = 8_000_000  # the steps of fits with so many rows in all leave a card no idle time
CARD_BYTES = 2**31  # of a worker beside its fit: CUDA's context, and blocks of scores
HOST_BYTES = 2**31  # of a worker beside its data: torch and CUDA's libraries
HEADROOM = 3  # checking a recorded step takes copies of the weights and the moments
UNKNOWN_BYTES = 4096  # for each user and item, of a model whose file has no formula


def split_or_refusal(job: Job, split: SavedSplit | Exception) -> SavedSplit | Exception:
    """For a job on this machine. A fit checks again as it starts, against what is free then."""
    if isinstance(split, Exception) or (job.trainer.accelerator != "cpu" and visible_cards()):
        return split
    smallest = _at_an_end(job, split.sizes, 0)
    return refusal(smallest, split.sizes, host_bytes(), "is all that this machine has") or split


def workers_per_gpu(fits: Sequence[tuple[Job, Sizes]], gpus: int) -> int:
    """As many as the largest fit, the card, the cores and the host's memory allow.

    A guess that is too high costs only time, since a fit that runs out of memory runs again alone.
    """
    if not fits or "Exclusive" in nvidia_smi("--query-gpu=compute_mode", "--format=csv,noheader"):
        return 1
    rows = max(sizes.rows for _, sizes in fits)
    largest = max(
        footprint(_at_an_end(job, sizes, -1), sizes)
        or UNKNOWN_BYTES * (sizes.users + sizes.items) + ROW_BYTES * sizes.rows
        for job, sizes in fits
    )
    limits = (
        BUSY_ROWS // max(1, rows),
        hardware.free_gpu_bytes() // (CARD_BYTES + HEADROOM * largest),
        cpu_count() // gpus,
        free_host_bytes() // (gpus * (HOST_BYTES + largest + 4 * ROW_BYTES * rows)),
    )
    return max(1, min(MOST_WORKERS, *limits))


def _at_an_end(job: Job, sizes: Sizes, end: int) -> ModelSettings:
    """The model at the least or the greatest of the sizes that a search lists."""
    model = job.model.with_numbers(sizes) if job.searches and job.model.traits.memory else None
    if model is None:
        return job.model
    spaces = {k: v for k, v in model.open_space.items() if all(type(one) is int for one in v)}
    return model.at({key: sorted(values)[end] for key, values in spaces.items()})
