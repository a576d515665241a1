"""How much memory a device has, and how large a piece of work suits it."""

import torch

from recbench.errors import OutOfMemoryError
from recbench.memory import free_host_bytes

WORTH_A_CHECK = 2**26  # bytes


def free_bytes(device: torch.device) -> int:
    """What this process may still take. On a GPU, that is within its share of the card."""
    if device.type == "cuda":
        unclaimed, total = torch.cuda.mem_get_info(device)
        share = int(total * torch.cuda.get_per_process_memory_fraction(device.index))
        within_reach = min(share, unclaimed + torch.cuda.memory_reserved(device))
        return max(0, within_reach - torch.cuda.memory_allocated(device))
    return free_host_bytes()


def require_memory(needed: int, device: torch.device, what: str, fix: str) -> None:
    """Refuse before allocating, since the kernel's answer to too much is a silent kill."""
    if needed > WORTH_A_CHECK and needed > (free := free_bytes(device)):
        raise OutOfMemoryError(
            f"Too little memory: {what} needs {needed / 2**30:,.1f} GiB, and "
            f"{free / 2**30:,.1f} GiB is free on the {device.type}. {fix}"
        )


def step_floats(device: torch.device) -> int:
    """How many floats a training step may keep for its gradient."""
    return min(2**30, free_bytes(device) // 16) if device.type == "cuda" else 2**27


def tile_rows(width: int, device: torch.device) -> int:
    """How many rows of `width` floats to work on at once: a CPU's cache, or enough for a GPU."""
    return max(1, (2**19 if device.type == "cpu" else 2**26) // max(1, width))
