"""Share a machine's cores and GPUs among its workers, without importing torch."""

import os
import subprocess
from collections.abc import Sequence

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
GPU_WORKERS = "RECBENCH_WORKERS_ON_GPU"  # tells a worker how many share its card


def visible_gpus() -> list[str]:
    """The NVIDIA devices that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is not None:
        return [name.strip() for name in listed.split(",") if name.strip() not in ("", "-1")]
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        reply = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return []
    return reply.stdout.split()


def count_workers(n_jobs: int, tasks: int, cores: int, gpu_places: int) -> int:
    """As in joblib, -1 takes everything and -2 leaves one free."""
    wanted = n_jobs if n_jobs > 0 else (gpu_places or cores) + 1 + n_jobs
    return max(1, min(wanted, tasks))


def environments(workers: int, cores: int, gpus: Sequence[str]) -> list[dict[str, str]]:
    """The variables that give each worker its share. A thread limit set by the user stands."""
    shares = []
    for worker in range(workers):
        threads = max(1, cores // workers + (worker < cores % workers))
        limit = os.environ.get("OMP_NUM_THREADS", str(threads))
        share = {name: os.environ.get(name, limit) for name in _THREAD_LIMITS}
        if gpus:
            share["CUDA_VISIBLE_DEVICES"] = gpus[worker % len(gpus)]
            share[GPU_WORKERS] = str(len(range(worker % len(gpus), workers, len(gpus))))
        shares.append(share)
    return shares
