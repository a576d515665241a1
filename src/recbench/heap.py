"""When glibc hands freed memory back to the kernel.

By itself it does so after each step, only to fault the next step's tensors in again.
"""

import ctypes
import functools
import platform
from collections.abc import Iterator
from contextlib import contextmanager

LARGE_BYTES = 2**25  # a larger tensor fits no CPU's cache, and glibc maps it afresh every time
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


def release_freed_memory() -> None:
    """Including the holes between blocks that are in use, which glibc would keep for ever."""
    if libc := _glibc():
        libc.malloc_trim(0)


@contextmanager
def reusing_large_blocks(largest_weights: int) -> Iterator[None]:
    """Each step makes each table's gradient anew, and faulting in a large one is slow."""
    if (libc := _glibc()) is None or largest_weights <= LARGE_BYTES:
        yield
        return
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, _NEVER)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_MAX, _USUAL_MAPS)
        libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        release_freed_memory()
