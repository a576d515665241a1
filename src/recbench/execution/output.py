"""Where a job's prints go: into its log, and in a single run to the terminal too."""

import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    contextmanager,
    redirect_stderr,
    redirect_stdout,
    suppress,
)
from pathlib import Path
from typing import IO, Any, TextIO

from recbench.exit_status import unless_closed

Output = Callable[[Path, str], AbstractContextManager[object]]  # takes the log, and "w" or "a"


@contextmanager
def without_terminal(path: Path, mode: str) -> Iterator[None]:
    """For a job of a sweep. A debugger finds no input there, and so ends in place of waiting."""
    typed, sys.stdin = sys.stdin, io.StringIO()
    try:
        with into_log(path, mode):
            yield
    finally:
        sys.stdin = typed


@contextmanager
def also_on_terminal(make_room: Callable[[], None], path: Path, mode: str) -> Iterator[None]:
    """`make_room` is called before each print, to take the progress bar out of its way."""
    with ExitStack() as stack:
        log = stack.enter_context(path.open(mode, encoding="utf-8", errors="backslashreplace"))
        copies: dict[Any, Any] = {
            one: _Copying(one, log, make_room) for one in (sys.stdout, sys.stderr)
        }
        for handler in logging.getLogger().handlers:
            if isinstance(handler, logging.StreamHandler) and handler.stream in copies:
                stack.callback(handler.setStream, handler.setStream(copies[handler.stream]))
        stack.enter_context(redirect_stdout(copies[sys.stdout]))
        stack.enter_context(redirect_stderr(copies[sys.stderr]))
        yield


class _Copying:
    """A stream of the terminal that writes into a log too."""

    def __init__(self, stream: TextIO, log: IO[str], make_room: Callable[[], None]) -> None:
        self._stream, self._log, self._make_room = stream, log, make_room

    def write(self, text: str) -> int:
        # A log that cannot be written costs no result. A library may keep this stream after it.
        with suppress(OSError, ValueError):
            self._log.write(text)
            self._log.flush()
        self._make_room()
        with unless_closed(self._stream):
            self._stream.write(text)
            self._stream.flush()
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def into_log(path: Path, mode: str) -> Iterator[None]:
    """Send prints, warnings and logs to a file, also those of compiled libraries."""
    with path.open(mode) as log:
        _flush()
        saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
        try:
            for descriptor in saved:
                os.dup2(log.fileno(), descriptor)
            yield
        finally:
            _flush()
            for descriptor, copy in saved.items():
                os.dup2(copy, descriptor)
                os.close(copy)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # a log that cannot be written costs no result
            stream.flush()
