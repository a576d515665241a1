"""Digests of the code that is known before a fit: recbench's own, and the files of a class."""

import ast
import functools
import hashlib
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from recbench.models.base import Recommender
from recbench.training.inputs import digest_as_run, file_of
from recbench.training.user_files import PACKAGE, digest_of


@functools.cache  # the code that runs is the code that was imported, whatever is edited since
def recbench_digest(cls: type[Recommender]) -> str | None:
    """Training, evaluation, and the files of models/ that the class may use.

    None if one of them was edited after this process had loaded it.
    """
    files = {*PACKAGE.glob("training/*.py"), *PACKAGE.glob("evaluation/*.py")}
    if _is_ours(cls):
        files |= _with_imports(base.__module__ for base in cls.__mro__)
    else:
        files |= set(PACKAGE.glob("models/**/*.py"))
    if any(Recommender._defined_at < file.stat().st_mtime <= time.time() for file in files):
        return None
    return _hash(cls, map(digest_of, files))


def class_digest(cls: type) -> str | None:
    """The user's files that define the class and its bases.

    None where what runs is unknown: a class typed into a notebook has no file, and one that was
    imported unwatched may have been edited since.
    """
    modules = [sys.modules.get(name) for name in {b.__module__ for b in cls.__mro__} - {"builtins"}]
    if not all(getattr(module, "__file__", None) for module in modules):
        return None
    digests = {digest_as_run(file) for file in map(file_of, modules) if file}
    return _hash(cls, digests) if all(digests) else None


@functools.cache  # each job builds its callbacks anew
def callback_digest(cls: type) -> str | None:
    return class_digest(cls)


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("recbench.models.")


def _hash(cls: type, digests: Iterable[str]) -> str:
    return hashlib.sha256("".join([cls.__qualname__, *sorted(digests)]).encode()).hexdigest()


def _with_imports(modules: Iterable[str]) -> set[Path]:
    """The files of models/ among these and their imports, which are all plain statements."""
    files, pending = set(), list(modules)
    while pending:
        parts = pending.pop().split(".")
        if parts[:2] == ["recbench", "models"]:
            stem = PACKAGE.joinpath(*parts[1:])
            for file in (stem.with_suffix(".py"), stem / "__init__.py"):
                if file not in files and file.is_file():
                    files.add(file)
                    pending += _imports(file)
    return files


def _imports(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
