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
    seconds_left: float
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


class Pace:
    """Reports a step that began when this was made, and takes its pace to be even."""

    def __init__(self, text: str) -> None:
        self._text, self._started = text, time.monotonic()
        self._due = self._started + QUIET_SECONDS

    def reached(self, share: float) -> None:
        if (now := time.monotonic()) >= self._due and 0 < share < 1:
            self._due = now + _SECONDS_BETWEEN_REPORTS
            report(Step(self._text, share, (now - self._started) * (1 - share) / share))


def tracked(parts: Iterable[T], text: str, total: int) -> Iterator[T]:
    """The `total` parts of a step."""
    pace = Pace(text)
    for done, part in enumerate(parts, 1):
        yield part
        pace.reached(done / max(1, total))
