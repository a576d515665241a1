"""Digests of a model's code, so that an edited model is never taken for the one before."""

import ast
import functools
import hashlib
import importlib.util
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from recbench.models.base import Recommender

_PACKAGE = Path(__file__).resolve().parents[1]


@functools.cache  # the code that runs is the code that was imported, whatever is edited since
def source_digest(cls: type[Recommender]) -> str | None:
    """For the fit cache: the class's file, the local files it imports, training and evaluation.

    None where the files may not be what runs: a class typed into a notebook has none, and one
    that was edited after its import holds other code.
    """
    files = _model_files(cls, skipped=set())
    stages = {*_PACKAGE.glob("training/*.py"), *_PACKAGE.glob("evaluation/*.py")}
    return None if files is None else _digest(cls, files | stages)


@functools.cache
def own_source_digest(cls: type[Recommender]) -> str | None:
    """For telling variants apart: as `source_digest`, less the code that all models share."""
    exports = {_PACKAGE / "models/__init__.py"}  # it imports every base
    shared = _model_files(Recommender, skipped=exports) or set()
    files = _model_files(cls, skipped=shared | exports)
    return None if files is None else _digest(cls, files)


@functools.cache
def callback_digest(cls: type) -> str | None:
    """For the fit cache: a callback's file and the local files it imports, or None with no file."""
    libraries = ("builtins", "pytorch_lightning")
    bases = [base.__module__ for base in cls.__mro__]
    files = _source_files([name for name in bases if name.split(".")[0] not in libraries], set())
    return None if files is None else _hash(cls, files)


def _model_files(cls: type, skipped: set[Path]) -> set[Path] | None:
    bases = [base.__module__ for base in cls.__mro__ if issubclass(base, Recommender)]
    return _source_files(bases, skipped)


def _source_files(bases: list[str], skipped: set[Path]) -> set[Path] | None:
    pending = [(name, _module_file(name)) for name in bases]
    if any(file is None for _, file in pending):
        return None
    files = set(skipped)
    while pending:
        name, file = pending.pop()
        if file and file not in files and _is_local(name, file, bases):
            files.add(file)
            pending += [(imported, _module_file(imported)) for imported in _imports(name, file)]
    return files - skipped


def _digest(cls: type[Recommender], files: set[Path]) -> str | None:
    for file in files:
        loaded = (Recommender if file.is_relative_to(_PACKAGE) else cls)._defined_at
        if loaded < file.stat().st_mtime <= time.time():
            return None
    return _hash(cls, files)


def _hash(cls: type, files: set[Path]) -> str:
    texts = (file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    digests = sorted(hashlib.sha256(text).digest() for text in texts)
    return hashlib.sha256(cls.__qualname__.encode() + b"".join(digests)).hexdigest()


def _module_file(name: str) -> Path | None:
    """Where a module's source lies, whether or not it has been imported. It imports nothing."""
    top, *rest = name.split(".")
    if top in sys.modules:
        origin = getattr(sys.modules[top], "__file__", None)
        folders = getattr(sys.modules[top], "__path__", ())
    elif spec := importlib.util.find_spec(top):
        origin, folders = spec.origin, spec.submodule_search_locations or ()
    else:
        return None
    stems = [Path(folder, *rest) for folder in folders] if rest else []
    found = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    if origin and not rest:
        found = [Path(origin)]
    return next((file.resolve() for file in found if file.suffix == ".py" and file.is_file()), None)


def _is_local(name: str, file: Path, bases: list[str]) -> bool:
    """Our models, the model's own package, or anything else that is not an installed library."""
    package = name.partition(".")[0]
    if package == "recbench":
        return file.is_relative_to(_PACKAGE / "models")
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    library = installed or package in sys.stdlib_module_names
    return not library or any(package == base.partition(".")[0] for base in bases)


def _imports(name: str, file: Path) -> Iterator[str]:
    """Every name in the file that may be a module, inside functions too."""
    parents = name.split(".") if file.name == "__init__.py" else name.split(".")[:-1]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = parents[: len(parents) + 1 - node.level] if node.level else []
            if base := ".".join(start + ([node.module] if node.module else [])):
                yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
