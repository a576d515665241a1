"""Stop glibc from handing each step's tensors back to the kernel, only to fault them in again."""

import ctypes
import functools
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from pytorch_lightning import LightningModule

from recbench.models.kernels.memory import LARGE_BYTES

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # the options of mallopt
_KEPT_BYTES, _USUAL_MAPS, _NEVER = 2**28, 65536, -1


@functools.cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """For the rest of the process, and for blocks that are not large."""
    if libc := _glibc():
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        libc.mallopt(_MMAP_THRESHOLD, LARGE_BYTES)


@contextmanager
def reusing_large_blocks(model: LightningModule) -> Iterator[None]:
    """Each step makes each table's gradient anew, and faulting in a large one is slow."""
    libc, sizes = _glibc(), [one.nbytes for one in model.parameters() if one.is_cpu]
    if libc is None or max(sizes, default=0) <= LARGE_BYTES:
        yield
        return
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, _NEVER)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_MAX, _USUAL_MAPS)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        libc.malloc_trim(0)
