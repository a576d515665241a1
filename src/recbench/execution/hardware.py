"""Share a machine's cores and GPUs among its workers, without importing torch into this process."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cache

from joblib import cpu_count

from recbench.devices import output_of

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
WORKERS = "RECBENCH_WORKERS"  # tells a worker how many share the machine
GPU_WORKERS = "RECBENCH_WORKERS_ON_GPU"  # and how many share its card


@dataclass(frozen=True)
class Places:
    """How many workers to start, and what they share."""

    count: int
    cores: int
    gpus: tuple[str, ...] = ()

    def environments(self) -> list[dict[str, str]]:
        """The variables that give each worker its share. A thread limit set by the user stands."""
        if self.count == 1:  # like a single run
            return [{}]
        shares = []
        for worker in range(self.count):
            threads = max(1, self.cores // self.count + (worker < self.cores % self.count))
            limit = os.environ.get("OMP_NUM_THREADS", str(threads))
            share = {name: os.environ.get(name, limit) for name in _THREAD_LIMITS}
            share[WORKERS] = str(self.count)
            if cards := len(self.gpus):
                share["CUDA_VISIBLE_DEVICES"] = self.gpus[worker % cards]
                share[GPU_WORKERS] = str(len(range(worker % cards, self.count, cards)))
            shares.append(share)
        return shares


def local_places(n_jobs: int, workers_per_gpu: int, tasks: int, accelerator: str) -> Places:
    cores = cpu_count()
    gpus = usable_gpus() if n_jobs != 1 and tasks > 1 and accelerator != "cpu" else ()
    return Places(count_workers(n_jobs, tasks, cores, len(gpus) * workers_per_gpu), cores, gpus)


def count_workers(n_jobs: int, tasks: int, cores: int, gpu_places: int) -> int:
    """As in joblib, -1 takes everything and -2 leaves one free."""
    wanted = n_jobs if n_jobs > 0 else (gpu_places or cores) + 1 + n_jobs
    return max(1, min(wanted, tasks))


def usable_gpus() -> tuple[str, ...]:
    """The cards and MIG slices that torch can use, as CUDA_VISIBLE_DEVICES names them."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None:
        # Not torch's own count: a process sees only one MIG slice, however many there are.
        names = _devices(output_of("nvidia-smi", "--list-gpus"))
    else:
        names = [name.strip() for name in listed.split(",") if name.strip() not in ("", "-1")]
    return tuple(names) if names and torch_has_cuda() else ()


@cache
def torch_has_cuda() -> bool:
    question = "from recbench.training.gpu_faults import has_usable_gpu; print(has_usable_gpu())"
    return output_of(sys.executable, "-P", "-c", question).rstrip().endswith("True")


def free_gpu_bytes() -> int:
    """On the fullest of the cards, or on one MIG slice. 0 if torch does not say."""
    question = (
        "from torch import cuda; "
        "print(min(cuda.mem_get_info(card)[0] for card in range(cuda.device_count())))"
    )
    answer = output_of(sys.executable, "-P", "-c", question).split()
    return int(answer[-1]) if answer and answer[-1].isdigit() else 0


def _devices(listing: str) -> list[str]:
    """A card that is cut into slices counts as those."""
    cards = re.split(r"^(?=GPU )", listing, flags=re.MULTILINE)
    found = [re.findall(r"\(UUID: ([^)]+)\)", card) for card in cards]
    return [name for names in found for name in names[1:] or names]
