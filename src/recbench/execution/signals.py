"""Signals that a sweep and its workers ignore. Windows has only some of them."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ignoring(*names: str) -> Iterator[None]:
    """Ignore those of the signals that this platform has. A process started here inherits that."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
