"""Record what a user's code imports and opens, since a fit depends on it.

A module runs once in a process, and may keep what it has read. So each import and each read is
noted for the module that made it, and a fit depends on all that its modules have used so far.
"""

import builtins
import functools
import hashlib
import importlib
import importlib.util
import os
import sys
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

import psutil

from recbench.plugins import user_files
from recbench.plugins.in_memory import digest_in_memory, public
from recbench.plugins.user_files import ABSENT, digest_of, name_of, path_of, users_code

# What these open is no input: bytecode, a library's own settings, the lines of a traceback.
_MACHINERY = ("importlib._bootstrap", "_frozen_importlib", "importlib.metadata", "linecache")
# Frames beyond these are not the plug-in's.
_CALLERS = ("recbench.training.", "recbench.experiment", "recbench.plugins.")
_POOLS = ("concurrent.futures.thread", "multiprocessing.pool")
_READS = ("open", "os.listdir", "os.scandir", "sqlite3.connect")
_EVENTS = frozenset([*_READS, "exec", "os.mkdir", "os.rename"])
_DOUBT = "+"  # in a digest, what follows it is known to this process alone


@dataclass
class _Module:
    digest: str  # of its file when it ran, or empty if that is unknown
    watched: bool  # if not, what it imported and read while it ran is unknown
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    imports: set[Path] = field(default_factory=set)
    read: dict[str, str] = field(default_factory=dict)  # a digest for each file's name
    read_on_import: set[str] = field(default_factory=set)
    named: set[str] = field(default_factory=set)  # read by a fit whose parameters named them


@dataclass
class Watch:
    """What one fit has used."""

    named: Collection[Path] = ()  # the files that its parameters name
    imports: set[Path] = field(default_factory=set)
    read: dict[str, str] = field(default_factory=dict)
    written: set[Path] = field(default_factory=set)

    def inputs(self) -> dict[str, str]:
        """A digest for each module and each file, as it was when it was used."""
        found, loaded = {}, _loaded()
        for file, module in self._modules().items():
            for name, digest in module.read.items():
                path = path_of(name).resolve()
                if (name not in module.named or path in self.named) and not self.made(path):
                    found[name] = digest
            found[name_of(file)] = _state(file, loaded) if file in loaded else module.digest
        return self.read | found

    def changed(self) -> list[str]:
        """The files that are no longer as this fit first read them."""
        now = digests_now(self.read)
        return [name for name, digest in self.read.items() if now[name] != digest]

    def made(self, path: Path) -> bool:
        return not self.written.isdisjoint([path, *path.parents])

    def _modules(self) -> dict[Path, _Module]:
        found, pending = {}, list(self.imports)
        while pending:
            if (file := pending.pop()) not in found:
                found[file] = _module(file)
                pending += found[file].imports
        return found


_modules: dict[Path, _Module] = {}
_watches: list[Watch] = []


@contextmanager
def watching(named: Collection[Path] = ()) -> Iterator[Watch]:
    """Record the block. Native code and other processes open their files unseen."""
    _add_hook()
    # No audit event tells of the import of a loaded module, or of a look for a file.
    wrappers: list[tuple[Any, str, Callable[..., Any]]] = [
        (builtins, "__import__", _noting_statements),
        (importlib, "import_module", _noting_calls),
        *((os.path, name, _noting_misses) for name in ("exists", "isfile", "isdir")),
        *((Path, name, _noting_misses) for name in ("exists", "is_file", "is_dir")),
    ]
    with ExitStack() as stack:
        for owner, name, wrap in wrappers if not _watches else ():
            stack.callback(setattr, owner, name, original := getattr(owner, name))
            setattr(owner, name, wrap(original))
        _watches.append(watch := Watch(named))
        stack.callback(_watches.pop)
        yield watch


def inputs_so_far() -> dict[str, str]:
    """Those of the fit that is running, for its checkpoint."""
    return _watches[0].inputs() | _watches[0].read if _watches else {}


def digests_now(names: Collection[str]) -> dict[str, str]:
    """What a fit would find under these names, if it began now."""
    loaded = _loaded() if names else set()
    paths = {name: path_of(name) for name in names}
    return {name: _state(p, loaded) if p in loaded else digest_of(p) for name, p in paths.items()}


def digest_as_run(file: Path) -> str:
    """Of a module's file when it was imported, or empty if that is unknown."""
    return _module(file).digest


def without_doubt(digest: str) -> str:
    """The part of an input's digest that means the same to another process."""
    return digest.partition(_DOUBT)[0]


def _state(file: Path, loaded: set[Path]) -> str:
    """A loaded module's digest. Where the files may not be what runs, no other process gets it."""
    module = _module(file)
    then = [module.digest, *(module.read[name] for name in sorted(module.read_on_import))]
    now = [digest_of(file), *(digest_of(path_of(name)) for name in sorted(module.read_on_import))]
    if module.watched and then == now:
        return module.digest
    if not module.watched:  # it may have imported any of these
        unseen = [other for other in sorted(loaded) if not _module(other).watched]
        now += [_module(other).token + digest_of(other) for other in unseen]
        now += _values_of(file)  # whoever imported it may also have changed it
    return (
        module.digest + _DOUBT + hashlib.sha256("".join([module.token, *now]).encode()).hexdigest()
    )


def _values_of(file: Path) -> list[str]:
    modules = [(name, one) for name, one in list(sys.modules.items()) if file_of(one) == file]
    return [digest_in_memory(public(vars(one)), name) for name, one in modules]


def _module(file: Path) -> _Module:
    if file not in _modules:
        digest = digest_of(file)
        settled = digest != ABSENT and file.stat().st_mtime < psutil.Process().create_time()
        _modules[file] = _Module(digest if settled else "", watched=False)
    return _modules[file]


def _loaded() -> set[Path]:
    return _files_of(tuple(sys.modules))


@functools.lru_cache(maxsize=1)  # there are thousands, and each fit asks several times
def _files_of(names: tuple[str, ...]) -> set[Path]:
    return {file for name in names if (file := file_of(sys.modules.get(name)))}


def file_of(module: object) -> Path | None:
    """A module's file, if it is the user's."""
    if not issubclass(type(module), ModuleType):
        return None
    # Plain attribute access would make a lazy module load.
    file = object.__getattribute__(module, "__dict__").get("__file__")
    return users_code(file) if isinstance(file, str) else None


def _noting_statements(original: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
    def __import__(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        module = original(name, globals, locals, fromlist, level)
        full = getattr(module, "__name__", name) if level else name
        _note_imports([full, *(f"{full}.{part}" for part in fromlist or ())])
        return module

    return __import__


def _noting_calls(original: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
    def import_module(name: str, package: str | None = None) -> ModuleType:
        module = original(name, package)
        _note_imports([importlib.util.resolve_name(name, package)])
        return module

    return import_module


def _noting_misses(original: Callable[..., bool]) -> Callable[..., bool]:
    def look(path: Any, **options: Any) -> bool:
        found, caller = original(path, **options), sys._getframe(1).f_code.co_filename
        if found or caller == user_files.__file__ or not isinstance(path, str | os.PathLike):
            return found
        if users_code(caller) and not os.path.lexists(path):
            _on_event("os.listdir", (path,))
        return found

    return look


def _note_imports(names: list[str]) -> None:
    for name in names:
        while name:  # a package runs before its modules
            if file := file_of(sys.modules.get(name)):
                _note_import(file)
            name = name.rpartition(".")[0]


def _note_import(file: Path) -> None:
    if importer := _caller(through_machinery=True)[0]:
        _module(importer).imports.add(file)
    for watch in _watches:
        watch.imports.add(file)


def _caller(through_machinery: bool = False) -> tuple[Path | None, bool]:
    """The user's module that is at work, and whether it is being imported."""
    found = None
    frame: FrameType | None = sys._getframe()
    while frame:
        name = str(frame.f_globals.get("__name__"))
        if name == user_files.__name__:  # a digest opens its file, perhaps through a user's wrapper
            return None, False
        if file := users_code(frame.f_code.co_filename):
            if frame.f_code.co_name == "<module>":
                return found or file, True
            found = found or file
        if name in _POOLS and not found:  # a library's function, which the user's code has mapped
            return min(_watches[0].imports, default=None) if _watches else None, False
        ours = name.startswith(_CALLERS) and name != __name__
        if ours or (name in _MACHINERY and not (found or through_machinery)):
            break
        frame = frame.f_back
    return found, False


@functools.cache
def _add_hook() -> None:
    sys.addaudithook(_on_event)  # for good, so it waits until a user's code is run


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS:
        return
    if event == "exec":
        code = arguments[0]
        if getattr(code, "co_name", "") == "<module>" and (file := users_code(code.co_filename)):
            _on_load(file)
    elif _watches:
        given = arguments[1] if event == "os.rename" else arguments[0]
        if isinstance(given, str | bytes | os.PathLike | None):  # and not a file descriptor
            with suppress(OSError, RuntimeError, ValueError):  # the call itself will report it
                _on_path(event, Path(os.fsdecode(given or ".")), arguments)


def _on_load(file: Path) -> None:
    _files_of.cache_clear()
    if any(watch.made(file.resolve()) for watch in _watches):
        user_files.disown(file)
        return
    _modules[file] = _Module(digest_of(file), watched=bool(_watches))
    if _watches:
        _note_import(file)


def _on_path(event: str, path: Path, arguments: tuple[Any, ...]) -> None:
    if not user_files.is_users(path.resolve()) or (event in ("open", "os.mkdir") and path.is_dir()):
        return
    flags = arguments[2] if event == "open" else 0
    if event in _READS and not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        _on_read(path)
    else:
        _on_write(path, keeps_content=bool(flags & os.O_APPEND) and path.exists())


def _on_read(path: Path) -> None:
    reader, importing = _caller()
    if reader is None or any(watch.made(path.resolve()) for watch in _watches):
        return
    name, module = name_of(path), _module(reader)
    module.read[name] = digest = digest_of(path)
    module.named.discard(name)
    if importing:
        module.read_on_import.add(name)
    elif any(path.resolve() in watch.named for watch in _watches):
        module.named.add(name)
    for watch in _watches:
        watch.imports.add(reader)
        watch.read.setdefault(name, digest)


def _on_write(path: Path, keeps_content: bool) -> None:
    name = name_of(path)
    for watch in _watches:
        if not keeps_content:
            watch.written.add(path.resolve())
        if watch.read.get(name) == ABSENT:  # it had looked for a file of its own making
            del watch.read[name]
            for module in _modules.values():
                module.read.pop(name, None)
                module.read_on_import.discard(name)
