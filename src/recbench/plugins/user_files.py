"""Which files are the user's, and names for them that hold when a project is moved or copied."""

import functools
import hashlib
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from types import FrameType

from recbench.digests import files_digest
from recbench.errors import RecbenchError

ABSENT = "absent"
PACKAGE = Path(__file__).resolve().parents[1]
_NOT_THE_USERS = (PACKAGE, Path(sysconfig.get_path("stdlib")).resolve(), "/proc", "/sys", "/dev")
_ON_PATH = "<sys.path>/"  # starts a name that is looked up as a module's file is
_installed_plug_ins: set[Path] = set()
_generated: set[Path] = set()


def adopt(package: Path) -> None:
    """Count an installed package as the user's, since a `_target_` names it."""
    if not is_users(package.resolve()):
        _installed_plug_ins.add(package.resolve())
        users_code.cache_clear()


def disown(file: Path) -> None:
    """Leave out a module that was written while a model ran, as torch-geometric writes some."""
    _generated.add(file.resolve())
    users_code.cache_clear()


def is_users(path: Path) -> bool:
    if "__pycache__" in path.parts or path in _generated:
        return False
    if any(map(path.is_relative_to, _installed_plug_ins)):
        return True
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not installed and not any(path.is_relative_to(place) for place in _NOT_THE_USERS)


@functools.cache
def users_code(filename: str) -> Path | None:
    """The path of a module's file, unless it is a library's or there is no such file."""
    if "site-packages" in filename and not any(p.name in filename for p in _installed_plug_ins):
        return None  # spares thousands of modules a visit to the disk
    with suppress(OSError, ValueError):
        if (path := Path(filename).absolute()).is_file() and is_users(path.resolve()):
            return path
    return None


def name_of(path: Path) -> str:
    """A relative path stays one, and a file in a folder of modules is named from that folder."""
    if path.is_absolute():
        for folder in sorted(_search_path(), key=lambda folder: -len(folder.parts)):
            if path.is_relative_to(folder) and path != folder:
                name = _ON_PATH + path.relative_to(folder).as_posix()
                if path_of(name) == path:
                    return name
    return path.as_posix()


def path_of(name: str) -> Path:
    """The file that a name stands for in this process."""
    if name.startswith(_ON_PATH):
        for folder in _search_path():
            with suppress(OSError):
                if (path := folder / shown(name)).exists():
                    return path
    return Path(name).absolute()


def shown(name: str) -> str:
    return name.removeprefix(_ON_PATH)


def digest_of(path: Path) -> str:
    """Of a file's content, or of the names in a folder."""
    with suppress(OSError, RecbenchError):
        if path.is_dir():
            names = sorted({entry.name for entry in path.iterdir()} - {"__pycache__"})
            return hashlib.sha256(ascii(names).encode()).hexdigest()
        if path.suffix == ".py":  # a checkout on Windows has other line ends
            return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        if path.is_file():  # reading a pipe would use it up
            return files_digest([path])
    return ABSENT


def _search_path() -> list[Path]:
    return [Path(folder).absolute() for folder in sys.path]


def users_line(directly: bool = False) -> str | None:
    """The user's line that is running. With `directly`, only if it has made the call itself."""
    frame: FrameType | None = sys._getframe(1)
    asking = frame.f_code.co_filename if frame else ""
    while frame:
        if file := users_code(frame.f_code.co_filename):
            return f"{file.name}, line {frame.f_lineno}"
        if directly and frame.f_code.co_filename != asking:
            break
        frame = frame.f_back
    return None
