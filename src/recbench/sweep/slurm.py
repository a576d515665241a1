"""Run each task, or a few that share a GPU, as a Slurm job, through submitit."""

import math
import re
import shutil
import subprocess
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import submitit
from submitit.core.utils import FailedJobError

from recbench.errors import RecbenchError
from recbench.sweep.cell import Cell, fail_cell
from recbench.sweep.progress import Monitor
from recbench.sweep.settings import SlurmLauncher
from recbench.sweep.slurm_task import SlurmTask
from recbench.sweep.tasks import Task, slowest_first

_DEFAULT_ARRAY_LIMIT = 1001
_LONGEST_PAUSE = 30  # seconds between looks at the queue
_GRACE = 60  # seconds that a shared file system may take to show a finished job's files
_SUBMITITS_NAMES = {
    "name": "job_name",
    "timeout_min": "time",
    "tasks_per_node": "ntasks_per_node",
}


class SlurmJobDied(RecbenchError):
    """A Slurm job left the queue before it finished its task."""


@dataclass
class _Submitted:
    task: SlurmTask
    job: "submitit.Job[None]"
    open_cells: list[Cell]  # those with no outcome yet
    gone_since: float | None = None


class SlurmQueue:
    """On leaving, for whatever reason, cancels the jobs that are not done."""

    where = " on Slurm"

    def __init__(self, launcher: SlurmLauncher, config_dirs: Sequence[Path]) -> None:
        if not all(map(shutil.which, ("sbatch", "srun", "squeue"))):
            raise RecbenchError(
                "hydra/launcher=slurm needs Slurm's sbatch, srun and squeue, which are not here. "
                "Run it on your cluster's login node, or use hydra/launcher=parallel."
            )
        self._launcher = launcher
        self._config_dirs = tuple(config_dirs)
        self._open: list[_Submitted] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._open:
            _ask("scancel", *self._arrays())

    def run(self, tasks: Sequence[Task], folder: Path, monitor: Monitor) -> None:
        self._submit(slowest_first(tasks), folder.absolute())
        monitor.messages.say(f"Submitted as Slurm job {', '.join(self._arrays())}.")
        cores, workers = self._launcher.cpus_per_task, self._launcher.workers_per_gpu
        if cores and cores < workers and not self._launcher.cpus_per_gpu:
            monitor.note(
                f"Warning: each Slurm job has {workers} workers and cpus_per_task={cores}, so they "
                f"will wait for each other. Add hydra.launcher.cpus_per_task={workers}."
            )
        started = time.monotonic()
        while self._open:
            time.sleep(min(_LONGEST_PAUSE, 1 + (time.monotonic() - started) / 20))
            states = self._states()  # before the journals: a job may finish in between
            for submitted in self._open:
                self._follow(submitted, states, monitor)
            self._open = [s for s in self._open if s.open_cells]
            if states is not None:
                queued = [states.get(submitted.job.job_id) for submitted in self._open]
                running, pending = queued.count("RUNNING"), queued.count("PENDING")
                monitor.status(f"Slurm jobs: {running} running, {pending} pending")

    def _submit(self, tasks: Sequence[Task], folder: Path) -> None:
        journals = folder / ".submitit" / f"journal-{uuid.uuid4().hex[:8]}"
        each = self._launcher.workers_per_gpu  # neighbours in this order take about equally long
        work = [
            SlurmTask(
                list(tasks[first : first + each]), journals / f"{first}.json", self._config_dirs
            )
            for first in range(0, len(tasks), each)
        ]
        executor = submitit.SlurmExecutor(
            folder / self._launcher.submitit_folder, self._launcher.max_num_timeout
        )
        size = array_size(_ask("scontrol", "show", "config") or "")
        arrays = math.ceil(len(work) / size)
        executor.update_parameters(**sbatch_parameters(self._launcher, arrays))
        for start in range(0, len(work), size):
            chunk = work[start : start + size]
            try:
                jobs = executor.submit_array(chunk)
            except FailedJobError as error:
                raise RecbenchError(
                    f"Slurm refused the jobs: {str(error).strip()}\n"
                    "Check hydra.launcher.partition, hydra.launcher.account and the resources. "
                    "Without GPUs, add hydra.launcher.gpus_per_node=0."
                ) from None
            self._open += [
                _Submitted(task, job, task.cells) for task, job in zip(chunk, jobs, strict=True)
            ]

    def _states(self) -> dict[str, str] | None:
        """The state of each of the user's recent jobs, or None if Slurm does not answer."""
        # Not sacct, which submitit asks: a cluster need not keep accounts.
        listing = _ask("squeue", "--me", "--noheader", "--array", "--states=all", "--format=%i %T")
        if listing is None:
            return None
        return dict(re.findall(r"^\s*(\S+) (\S+)\s*$", listing, re.MULTILINE))

    def _follow(
        self, submitted: _Submitted, states: dict[str, str] | None, monitor: Monitor
    ) -> None:
        state = None if states is None else states.get(submitted.job.job_id, "GONE")
        if state == "PENDING" and len(submitted.open_cells) == len(submitted.task.cells):
            return
        outcomes = submitted.task.outcomes()
        for cell in [cell for cell in submitted.open_cells if cell.folder.name in outcomes]:
            monitor.finish(cell, outcomes[cell.folder.name])
            submitted.open_cells.remove(cell)
        if state not in _ENDED:
            submitted.gone_since = None
            return
        submitted.gone_since = submitted.gone_since or time.monotonic()
        # After a clean exit the journal may be on its way. After any other, a requeue may be.
        grace = _GRACE if state in ("COMPLETED", "GONE") else 3
        if time.monotonic() - submitted.gone_since >= grace:
            cause = SlurmJobDied(
                f"Slurm job {submitted.job.job_id} ended early ({state}).{_ENDED[state]} "
                f"Its output is in {submitted.job.paths.stdout.parent}."
            )
            for cell in submitted.open_cells:
                monitor.finish(cell, fail_cell(cell, cause))
            submitted.open_cells.clear()

    def _arrays(self) -> list[str]:
        return list(dict.fromkeys(s.job.job_id.partition("_")[0] for s in self._open))


_ENDED: dict[str | None, str] = {
    **dict.fromkeys(("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "GONE"), ""),
    **dict.fromkeys(("NODE_FAIL", "PREEMPTED"), ""),
    "OUT_OF_MEMORY": " Raise hydra.launcher.mem_gb.",
    "TIMEOUT": " Raise hydra.launcher.timeout_min.",
}


def array_size(slurm_config: str) -> int:
    """The most jobs that one array may hold, from the output of `scontrol show config`."""
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", slurm_config)
    return max(1, min(map(int, limits), default=_DEFAULT_ARRAY_LIMIT) - 1)


def sbatch_parameters(launcher: SlurmLauncher, arrays: int) -> dict[str, Any]:
    """The launcher's keys under submitit's names. A default gives way to a rival key."""
    values = launcher.model_dump(exclude={"submitit_folder", "max_num_timeout", "workers_per_gpu"})
    extra = {key.replace("_", "-") for key in launcher.additional_parameters}
    asks_for_gpus = "gpu" in (launcher.gres or "") or extra & {"gpus", "gres"}
    if not launcher.gpus_per_node or launcher.gpus_per_task or asks_for_gpus:
        values["gpus_per_node"] = None
    if launcher.cpus_per_gpu:
        values["cpus_per_task"] = None
    memory = values.pop("mem_gb")
    if memory and not (launcher.mem_per_cpu or launcher.mem_per_gpu):
        values["mem"] = f"{math.ceil(memory * 1024)}M"
    values["array_parallelism"] = max(1, launcher.array_parallelism // arrays)
    if launcher.max_num_timeout and "no-requeue" not in extra:  # some clusters default to never
        values["additional_parameters"] = {"requeue": True, **launcher.additional_parameters}
    return {
        _SUBMITITS_NAMES.get(key, key): value for key, value in values.items() if value is not None
    }


def _ask(*command: str) -> str | None:
    try:
        reply = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return reply.stdout
