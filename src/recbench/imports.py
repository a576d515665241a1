"""Import torch and Lightning in less time. Every worker of a sweep starts with that."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_torch() -> Iterator[None]:
    """Keep the garbage collector from walking, again and again, objects that never die."""
    if "pytorch_lightning" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        # Frozen objects outlive the interpreter, and Triton's bindings would list them as leaks.
        atexit.register(gc.unfreeze)
        gc.enable()
