"""What runs on a compute node: a Hydra job, or several that share the node's GPU."""

import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from types import FrameType

from hydra.core.utils import JobReturn
from joblib import cpu_count
from submitit import JobEnvironment
from submitit.helpers import DelayedSubmission

from recbench.execution.hardware import Places, usable_gpus
from recbench.execution.workers import HydraJob, run_in_workers


@dataclass(frozen=True)
class SlurmJob:
    jobs: list[HydraJob]

    def __call__(self) -> list[JobReturn]:
        signal.signal(signal.SIGTERM, _requeue_unless_cancelled)
        cores = int(os.environ.get("SLURM_CPUS_PER_TASK") or cpu_count())
        if len(self.jobs) > 1:
            return run_in_workers(self.jobs, Places(len(self.jobs), cores, usable_gpus()))
        os.environ.setdefault("OMP_NUM_THREADS", str(cores))  # or torch may take the whole node's
        return [self.jobs[0]()]

    def checkpoint(self) -> DelayedSubmission:
        """What submitit requeues. The task's journal and the fit cache resume it."""
        return DelayedSubmission(self)


def _requeue_unless_cancelled(number: int, frame: FrameType | None) -> None:
    """Slurm sends SIGTERM to end a job, and also as notice of a preemption, while it still runs.

    submitit would ignore both, and so hold the node until Slurm kills the job.
    """
    state = ask_slurm("squeue", "--noheader", "--format=%T", f"--jobs={JobEnvironment().job_id}")
    if state == "RUNNING\n":
        signal.raise_signal(signal.Signals[f"SIG{JobEnvironment.USR_SIG}"])  # submitit requeues
    sys.exit(128 + number)


def ask_slurm(*command: str) -> str | None:
    """The command's output, or None if it fails. The user's own filters would hide our jobs."""
    filters = ("SQUEUE_", "SCANCEL_")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(filters)}
    try:
        reply = subprocess.run(
            command, capture_output=True, check=True, timeout=60, env=environment
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return reply.stdout.decode(errors="replace")
