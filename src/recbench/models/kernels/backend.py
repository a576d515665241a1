"""The choice between a CPU's and a GPU's way of computing the same thing.

Callers write `backend.is_gpu(...)`, so that tests can run a GPU's branches on a CPU.
"""

import torch


def is_gpu(device: torch.device) -> bool:
    return device.type == "cuda"


def full_precision(device: torch.device) -> torch.autocast:
    """Suspend `trainer.precision`'s mixed types, for code that needs its tensors in one type."""
    return torch.autocast(device.type, enabled=False)


def padded_size(size: int) -> int:
    """The next power of two. Padding to it gives many batches one shape, and so one CUDA graph.

    >>> [padded_size(size) for size in (0, 1, 5, 8)]
    [1, 1, 8, 8]
    """
    return 1 << max(0, size - 1).bit_length()


def snug_size(size: int) -> int:
    """Likewise, with a step between two powers, for work that fills a GPU by itself.

    >>> [snug_size(size) for size in (1, 3, 5, 7, 13)]
    [1, 3, 6, 8, 16]
    """
    power = padded_size(size)
    return power * 3 // 4 if 0 < size <= power * 3 // 4 else power
