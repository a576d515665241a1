"""What squeue says of the user's jobs: their states, and why they wait."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from recbench.execution.slurm_job import ask_slurm

# The reasons that no waiting ends. A limit per user or per group passes as other jobs end.
_FIXES = {
    r"PartitionTimeLimit|(QOS|Assoc)Max\w*(WallDuration|Minutes)PerJob(Limit)?": (
        "Lower hydra.launcher.timeout_min. A job that nears its limit is requeued, and goes on."
    ),
    r"PartitionConfig|MaxMemPerLimit|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+": (
        "Keep hydra.launcher.cpus_per_task, mem_gb and gpus_per_node within the cluster's limits."
    ),
    r"(Account|QOS)NotAllowed|Invalid(QOS|Account)": (
        "Check hydra.launcher.account, qos and partition."
    ),
    r"BadConstraints": "No node has what hydra.launcher asks for. Check its constraint and gres.",
    r"DependencyNeverSatisfied": "A job that it depends on has failed.",
}


class JobState(NamedTuple):
    name: str
    partitions: str = ""
    reason: str = "None"

    @property
    def refusal(self) -> str | None:
        """Why the job will never start. With several partitions, the reason speaks of only one."""
        if self.name == "PENDING" and "," not in self.partitions:
            for reasons, fix in _FIXES.items():
                if re.fullmatch(reasons, self.reason):
                    return f"Slurm would never start it ({self.reason}), so it was cancelled. {fix}"
        return None


GONE, SUBMITTED = JobState("GONE"), JobState("PENDING")


def job_states() -> dict[str, JobState] | None:
    """The user's recent jobs by their ids, or None if Slurm does not answer."""
    # Not sacct, which submitit asks: a cluster need not keep accounts. --all is for hidden
    # partitions.
    options = ("--me", "--all", "--noheader", "--array", "--states=all", "--format=%i|%T|%P|%r")
    if (listing := ask_slurm("squeue", *options)) is None:
        return None
    rows = (line.strip().split("|", 3) for line in listing.splitlines() if line.count("|") >= 3)
    return {job: JobState(*state) for job, *state in rows}


def summary(jobs: Sequence[JobState]) -> str:
    """
    >>> summary([JobState("RUNNING"), SUBMITTED, JobState("PENDING", "gpu", "Priority")])
    '1 running, 2 pending (Priority)'
    """
    counts = Counter(job.name for job in jobs)
    reasons = Counter(job.reason for job in jobs if job.name == "PENDING" and job.reason != "None")
    why = f" ({', '.join(reason for reason, _ in reasons.most_common(3))})" if reasons else ""
    return f"{counts['RUNNING']} running, {counts['PENDING']} pending{why}"
