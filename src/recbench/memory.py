"""How much of the host's memory this process may still take."""

import os
from pathlib import Path

import psutil


def free_host_bytes() -> int:
    own = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(cap - own for cap in _cgroup_limits())])


def host_bytes() -> int:
    """The most that it could ever have."""
    return min([psutil.virtual_memory().total, *_cgroup_limits()])


def _cgroup_limits() -> list[int]:
    """The caps that a container or a Slurm job puts on this process."""
    membership = Path("/proc/self/cgroup")
    if not membership.exists():
        return []
    limits = []
    for line in os.fsdecode(membership.read_bytes()).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            inner = Path(group.lstrip("/"))
            for level in (inner, *inner.parents):
                file = Path("/sys/fs/cgroup", controllers, level, name)
                if file.exists() and (text := file.read_bytes().strip()).isdigit():
                    limits.append(int(text))
    return limits
