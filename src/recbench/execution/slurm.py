"""Submit Hydra jobs to Slurm through submitit, in waves if need be, and follow them to the end."""

import itertools
import math
import os
import re
import shutil
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import submitit
from hydra.core.utils import JobReturn, env_override
from submitit.core.utils import FailedJobError

from recbench.config.launchers import SlurmSettings
from recbench.config.overrides import typed_path
from recbench.errors import RecbenchError
from recbench.execution.progress import current_monitor
from recbench.execution.returns import failed
from recbench.execution.slurm_job import SlurmJob, ask_slurm
from recbench.execution.slurm_states import GONE, SUBMITTED, JobState, job_states, summary
from recbench.execution.workers import HydraJob
from recbench.notes import Note

_DEFAULT_ARRAY_LIMIT = 1001
_LONGEST_PAUSE = 30  # seconds between looks at the queue
_GRACE = 60  # seconds that a shared file system may take to show a finished job's files
_QUEUE_IS_FULL = re.compile(r"Submit\w*Limit|MaxSubmit|temporarily unavailable")
_SUBMITITS_NAMES = {
    "name": "job_name",
    "timeout_min": "time",
    "tasks_per_node": "ntasks_per_node",
}
# Variables that a user sets on purpose, and an allocation does not.
_USERS_OWN = re.compile(
    r"SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT)|SBATCH_(?!.*BIND).*|SUBMITIT_PREEMPT.*"
)
# From Slurm 22.05 to 23.11, srun does not inherit the job's cores per task.
_PASS_CORES_ON = '[ -z "$SLURM_CPUS_PER_TASK" ] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK'
_NOT_ITS_FAULT = ("BOOT_FAIL", "NODE_FAIL", "PREEMPTED")
_ENDED: dict[str | None, str] = {
    **dict.fromkeys((*_NOT_ITS_FAULT, "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "GONE"), ""),
    "OUT_OF_MEMORY": " Raise hydra.launcher.mem_gb.",
    "TIMEOUT": " Raise hydra.launcher.timeout_min.",
}


class SlurmJobDied(RecbenchError):
    """A Slurm job left the queue before it finished its task."""


@dataclass(eq=False)
class _Entry:
    work: SlurmJob
    submissions: int = 0
    gone_since: float | None = None
    returns: list[JobReturn] | None = None


def require_slurm() -> None:
    if not all(map(shutil.which, ("sbatch", "srun", "squeue"))):
        raise RecbenchError(
            "hydra/launcher=slurm needs Slurm's sbatch, srun and squeue, which are not here. "
            "Run it on your cluster's login node, or use hydra/launcher=parallel."
        )


def run_on_slurm(
    jobs: Sequence[HydraJob], settings: SlurmSettings, sweep_dir: str
) -> list[JobReturn]:
    """If this is interrupted, it cancels the jobs that are not done."""
    each, cores = settings.workers_per_gpu, settings.cpus_per_task
    if cores and cores < each and not settings.cpus_per_gpu:
        current_monitor.get().note(
            Note.warning(
                "few_cores",
                f"each Slurm job has {each} workers and cpus_per_task={cores}, so they "
                f"will wait for each other. Add hydra.launcher.cpus_per_task={each}.",
            )
        )
    # Neighbours in a sweep's order take about equally long.
    entries = [_Entry(SlurmJob(list(jobs[i : i + each]))) for i in range(0, len(jobs), each)]
    queue = _Queue(entries, settings, log_folder(settings.submitit_folder, Path(sweep_dir)))
    try:
        queue.run()
    finally:
        queue.cancel()
    return [returned for entry in entries for returned in entry.returns or ()]


class _Queue:
    def __init__(self, entries: Sequence[_Entry], settings: SlurmSettings, folder: Path) -> None:
        self._settings, self._folder, self._monitor = settings, folder, current_monitor.get()
        self._waiting = deque(entries)
        self._open: dict[_Entry, submitit.Job[list[JobReturn]]] = {}
        self._largest_array = array_size(ask_slurm("scontrol", "show", "config") or "")
        self._at_once = len(entries)  # how many the queue is thought to take

    def run(self) -> None:
        started = time.monotonic()
        self._submit(self._largest_array)
        if self._open:
            self._monitor.note(
                Note("slurm_submitted", f"Submitted as Slurm job {', '.join(self._arrays())}.")
            )
        while self._open or self._waiting:
            time.sleep(min(_LONGEST_PAUSE, 1 + (time.monotonic() - started) / 20))
            if (states := job_states()) is None:
                self._monitor.note(
                    Note.warning(
                        "squeue_failed", "squeue failed. The jobs go on, and it is tried again."
                    )
                )
                continue
            before = len(self._open)
            for entry, job in list(self._open.items()):
                self._follow(entry, job, states.get(job.job_id, GONE).name)
            self._give_up(states)
            self._submit(before - len(self._open) if self._open else self._at_once)
            queued = [states.get(job.job_id, SUBMITTED) for job in self._open.values()]
            later = f", {len(self._waiting)} still to submit" if self._waiting else ""
            self._monitor.status(f"Slurm jobs: {summary(queued)}{later}")

    def cancel(self) -> None:
        if self._open:
            ask_slurm("scancel", *self._arrays())

    def _give_up(self, states: dict[str, JobState]) -> None:
        """Cancel the jobs that Slurm would never start. Those still to submit ask for the same."""
        refusals = {
            entry: refusal
            for entry, job in self._open.items()
            if (refusal := states.get(job.job_id, GONE).refusal)
        }
        if not refusals:
            return
        ask_slurm("scancel", *(self._open.pop(entry).job_id for entry in refusals))
        refusals |= dict.fromkeys(self._waiting, next(iter(refusals.values())))
        self._waiting.clear()
        for entry, refusal in refusals.items():
            entry.returns = [failed(SlurmJobDied(refusal))] * len(entry.work.jobs)

    def _submit(self, size: int) -> None:
        """Submit arrays of this size, and smaller ones once Slurm says that the queue is full."""
        while size := min(size, len(self._waiting), self._largest_array):
            entries = list(itertools.islice(self._waiting, size))
            if jobs := self._submit_array(entries):
                for entry, job in zip(entries, jobs, strict=True):
                    self._open[self._waiting.popleft()] = job
                    entry.submissions, entry.gone_since = entry.submissions + 1, None
            else:
                self._at_once = len(self._open) + size
                size //= 2
                self._monitor.note(
                    Note(
                        "slurm_waves",
                        "Slurm limits how many jobs you may have in its queue, so they are "
                        "submitted in waves. Keep this command running.",
                    )
                )

    def _submit_array(self, entries: Sequence[_Entry]) -> "list[submitit.Job[list[JobReturn]]]":
        """Empty if the queue is full."""
        executor = submitit.SlurmExecutor(self._folder, self._settings.max_num_timeout)
        share = min(1, len(entries) / self._at_once)
        executor.update_parameters(**sbatch_parameters(self._settings, share))
        staging = Path(*itertools.takewhile(lambda part: "%" not in part, self._folder.parts))
        before = set(staging.glob("*"))
        try:
            with _outside_any_allocation():
                return executor.submit_array([entry.work for entry in entries])
        except FailedJobError as error:
            for leftover in set(staging.glob("*")) - before:
                if leftover.suffix in (".pkl", ".sh"):
                    leftover.unlink()
            # Older versions name only the policy, which also covers limits of time and size.
            may_be_full = "job submit limit" in str(error) and (len(entries) > 1 or self._open)
            # A limit that refuses one job when the user has none would never let any in.
            is_zero = "MaxSubmit" in str(error) and len(entries) == 1 and job_states() == {}
            if (may_be_full or _QUEUE_IS_FULL.search(str(error))) and (self._open or not is_zero):
                return []
            raise RecbenchError(
                f"Slurm refused the jobs: {str(error).strip()}\n"
                "Check hydra.launcher.partition, hydra.launcher.account and the resources. "
                "Without GPUs, add hydra.launcher.gpus_per_node=0."
            ) from None

    def _follow(self, entry: _Entry, job: "submitit.Job[list[JobReturn]]", state: str) -> None:
        if state not in _ENDED:
            entry.gone_since = None
            return
        entry.gone_since = entry.gone_since or time.monotonic()
        if job.paths.result_pickle.exists():
            with suppress(FailedJobError):
                entry.returns = job.result()
        # After a clean exit its result may be on the way. After any other, a requeue may be.
        grace = _GRACE if state in ("COMPLETED", "GONE") else 3
        if not entry.returns and time.monotonic() - entry.gone_since < grace:
            return
        del self._open[entry]
        if entry.returns:
            for pickle in (job.paths.submitted_pickle, job.paths.result_pickle):
                pickle.unlink(missing_ok=True)
        elif state in _NOT_ITS_FAULT and entry.submissions <= self._settings.max_num_timeout:
            self._waiting.appendleft(entry)
        else:
            cause = SlurmJobDied(
                f"Slurm job {job.job_id} ended early ({state}).{_ENDED[state]} "
                f"Its output is in {job.paths.stdout.parent}."
            )
            entry.returns = [failed(cause)] * len(entry.work.jobs)

    def _arrays(self) -> list[str]:
        return list(dict.fromkeys(job.job_id.partition("_")[0] for job in self._open.values()))


@contextmanager
def _outside_any_allocation() -> Iterator[None]:
    """A job inherits the variables of an allocation that submits it, and they can stop its srun."""
    if "SLURM_JOB_ID" not in os.environ:
        yield
        return
    own = {name: value for name, value in os.environ.items() if _USERS_OWN.fullmatch(name)}
    with submitit.helpers.clean_env(["CUDA_VISIBLE_DEVICES"]), env_override(own):
        yield


def log_folder(submitit_folder: Path, sweep_dir: Path) -> Path:
    """Slurm and submitit take a % in this path for a pattern, so it leaves a sweep that has one.

    >>> log_folder(Path("/runs/top%j/a/.submitit/%j"), Path("/runs/top%j/a")).as_posix()
    '/runs/.submitit/%j'
    """
    folder, sweep_dir = typed_path(submitit_folder).absolute(), sweep_dir.absolute()
    if not folder.is_relative_to(sweep_dir):
        return folder
    plain = itertools.takewhile(lambda part: "%" not in part, sweep_dir.parts)
    return Path(*plain, folder.relative_to(sweep_dir))


def array_size(slurm_config: str) -> int:
    """The most jobs that one array may hold, from the output of `scontrol show config`."""
    limits = re.findall(r"(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)", slurm_config)
    return max(1, min(map(int, limits), default=_DEFAULT_ARRAY_LIMIT) - 1)


def sbatch_parameters(launcher: SlurmSettings, share: float = 1) -> dict[str, Any]:
    """The launcher's keys under submitit's names. A default gives way to a rival key.

    `share` is the array's part of the jobs that are in the queue at once.
    """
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
    values["setup"] = [_PASS_CORES_ON, *(launcher.setup or ())]
    values["array_parallelism"] = max(1, round(launcher.array_parallelism * share))
    if launcher.max_num_timeout and "no-requeue" not in extra:  # some clusters default to never
        values["additional_parameters"] = {"requeue": True, **launcher.additional_parameters}
    return {
        _SUBMITITS_NAMES.get(key, key): value for key, value in values.items() if value is not None
    }
