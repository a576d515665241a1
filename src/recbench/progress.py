"""How far a long step has come. The step reports here, and whoever runs the job listens."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")

QUIET_SECONDS = 2.0  # a step that ends sooner is never reported
_SECONDS_BETWEEN_REPORTS = 0.5


class Step(NamedTuple):
    text: str
    share: float  # done, from 0 to 1
    seconds_left: float | None
    may_end_early: bool = False


_listener: ContextVar[Callable[[Step], None] | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Callable[[Step], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(step: Step) -> None:
    if listener := _listener.get():
        listener(step)


def tracked(parts: Iterable[T], text: str, total: int) -> Iterator[T]:
    """The `total` parts of a step, which are taken to be about equally long."""
    started = time.monotonic()
    due = started + QUIET_SECONDS
    for done, part in enumerate(parts, 1):
        yield part
        if (now := time.monotonic()) >= due and done < total:
            due = now + _SECONDS_BETWEEN_REPORTS
            report(Step(text, done / total, (now - started) * (total - done) / done))
