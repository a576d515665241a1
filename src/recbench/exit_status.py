"""How a command ends: one message for a fault, and never status 0 after a signal."""

import errno
import io
import os
import signal
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import IO

from recbench.errors import RecbenchError
from recbench.phrases import printable

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Lightning would swallow a KeyboardInterrupt."""


def exit_status(command: Callable[[], int]) -> int:
    received: list[int] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise Interrupted

    previous = {
        number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)
    }
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII locale cannot show every id or name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = command()
    except Interrupted:
        status = 1
    except SystemExit as stop:  # how Hydra and a sweep give their status
        status = stop.code if isinstance(stop.code, int) else 1
    except (RecbenchError, OSError, MemoryError) as error:
        with unless_closed(sys.stderr):
            lines = describe(error).split("\n")
            print("Error:", "\n".join(map(printable, lines)), file=sys.stderr)
        status = 1
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    with unless_closed(sys.stdout):
        sys.stdout.flush()
    if received:
        with unless_closed(sys.stderr):
            print("Interrupted. Run the same command again to go on from here.", file=sys.stderr)
        return 128 + received[0]
    return status


@contextmanager
def unless_closed(stream: IO[str]) -> Iterator[None]:
    """For writes to the terminal. Once it or its pipe is gone, the output is thrown away."""
    try:
        yield
    except OSError:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, stream.fileno())
        os.close(nowhere)


def describe(error: BaseException) -> str:
    """Say what went wrong, in a sentence."""
    if isinstance(error, RecbenchError):
        return str(error)
    if isinstance(error, BdbQuit):
        return (
            f"The debugger has ended the run{_in_own_code(error)}. A sweep has no terminal for a "
            "breakpoint, so debug in a single run."
        )
    if isinstance(error, MemoryError):
        return "Out of memory. Try a stricter filter, a smaller model or fewer workers."
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        where = f" at {error.filename}" if error.filename else ""
        return (
            f"The disk is full{where} ({errno.errorcode[error.errno]}). "
            "Free some space, and run the same command again."
        )
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."
    return f"{type(error).__name__}: {error}{_in_own_code(error)}"


def _in_own_code(error: BaseException) -> str:
    """The last line of the user's own code that led to it, such as one of a plug-in."""
    libraries = (Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1])
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not any(map(path.is_relative_to, libraries)):
            return f" (at {path.name}, line {frame.lineno})"
    return ""
