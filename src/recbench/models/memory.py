"""How much memory a device has, and how large a piece of work suits it."""

from pathlib import Path

import psutil
import torch

from recbench.errors import RecbenchError


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        reusable = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + reusable
    own = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(cap - own for cap in _cgroup_limits())])


def _cgroup_limits() -> list[int]:
    """The caps that a container or a Slurm job puts on this process."""
    membership = Path("/proc/self/cgroup")
    if not membership.exists():
        return []
    limits = []
    for line in membership.read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            inner = Path(group.lstrip("/"))
            for level in (inner, *inner.parents):
                file = Path("/sys/fs/cgroup", controllers, level, name)
                if file.exists() and (text := file.read_text().strip()).isdigit():
                    limits.append(int(text))
    return limits


def require_memory(needed: int, device: torch.device, what: str, fix: str) -> None:
    """Refuse before allocating, since the kernel's answer to too much is a silent kill."""
    if needed > 2**26 and needed > (free := free_bytes(device)):
        raise RecbenchError(
            f"Too little memory: {what} needs {needed / 2**30:,.1f} GiB, and "
            f"{free / 2**30:,.1f} GiB is free on the {device.type}. {fix}"
        )


def tile_rows(width: int, device: torch.device) -> int:
    """How many rows of `width` floats to work on at once: a CPU's cache, or enough for a GPU."""
    return max(1, (2**19 if device.type == "cpu" else 2**26) // max(1, width))
