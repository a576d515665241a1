"""A lock that spares two processes the same work. No result may depend on it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock


@contextmanager
def locked(path: Path) -> Iterator[bool]:
    """Wait for the lock, and yield whether it is held.

    It cannot be had on a full or read-only disk, or on a file system without `flock`. The work
    then goes on without it, which is safe because writes are atomic. A marker file is no
    substitute: a node that died would leave it there for ever.
    """
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path, fallback_to_soft=False))
        except (OSError, NotImplementedError):
            held = False
        else:
            held = True
        yield held
