"""On PYTHONPATH, this makes every process treat recbench's code as Windows would.

Libraries keep their Unix calls, since they choose them by `sys.platform`. The lists follow the
notes on availability in Python's manual.
"""

import builtins
import errno
import io
import os
import re
import signal
import sys
import types
from contextlib import suppress
from pathlib import Path

GO_BETWEENS = {*sys.stdlib_module_names, __name__}
MODULES = r"fcntl|grp|pwd|posix|pty|resource|syslog|termios|tty"
NAMES = {
    signal: r"SIG(?!ABRT|FPE|ILL|INT|SEGV|TERM|_DFL|_IGN).*|strsignal|alarm|pause|pthread_.*"
    r"|[gs]etitimer|sig(wait|timedwait|pending|interrupt).*",
    os: r"fork.*|register_at_fork|killpg|[gs]ete?[ug]id|[gs]et(pgid|pgrp|sid)|sched_.*|uname|nice"
    r"|sysconf|getloadavg|f?statvfs|[fl]?chown|fchmod|mkfifo|lockf|p(read|write)v?|wait[34]?"
    r"|fdatasync|symlink|O_(NOFOLLOW|NONBLOCK|DIRECTORY|CLOEXEC|SYNC)",
}


def module_of(frame):
    return (frame and frame.f_globals.get("__name__")) or ""


def is_ours(frame):
    return module_of(frame).startswith(("recbench", "hydra_plugins.recbench"))


def asked_by_us():
    """Whether our code made the call in hand, itself or through the standard library."""
    frame = sys._getframe(1).f_back
    while module_of(frame).partition(".")[0] in GO_BETWEENS:
        frame = frame.f_back
    return is_ours(frame)


class Lacking(types.ModuleType):
    def __getattribute__(self, name):
        if is_ours(sys._getframe().f_back) and re.fullmatch(NAMES[self], name):
            raise AttributeError(f"Windows has no {name}")
        return super().__getattribute__(name)


def import_(name, globals=None, locals=None, fromlist=(), level=0, real=builtins.__import__):
    if is_ours(sys._getframe().f_back):
        lacking = NAMES.get(sys.modules.get(name), "")
        if re.fullmatch(MODULES, name) or any(re.fullmatch(lacking, n) for n in fromlist or ()):
            raise ImportError(f"Windows has no {name} {fromlist}")
    return real(name, globals, locals, fromlist, level)


def open_(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, *rest, **more):
    """Text is in a code page by default, and its lines end in CR LF."""
    if "b" not in mode and asked_by_us():
        encoding = "cp1252" if encoding in (None, "locale") else encoding
        newline = "\r\n" if newline is None and "r" not in mode else newline
    return real_open(file, mode, buffering, encoding, errors, newline, *rest, **more)


def open_files():
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            yield descriptor.readlink()


def audit(event, arguments):
    """An open file cannot be moved, replaced or removed, nor can a folder that holds one."""
    count = {"os.rename": 2, "os.remove": 1, "shutil.rmtree": 1, "os.mkdir": 1, "open": 1}
    if event not in count or not asked_by_us():
        return
    for path in arguments[: count[event]]:
        if isinstance(path, int):
            continue
        path = Path(os.fsdecode(path)).absolute()
        if event not in ("os.mkdir", "open") and any(f.is_relative_to(path) for f in open_files()):
            raise PermissionError(errno.EACCES, "It is being used by a process", str(path))
        if re.search(r'[<>:"|?*]', path.name):
            raise OSError(errno.EINVAL, "Invalid argument", str(path))


for module in NAMES:
    module.__class__ = Lacking
real_open = io.open
builtins.__import__, builtins.open, io.open = import_, open_, open_
sys.addaudithook(audit)
