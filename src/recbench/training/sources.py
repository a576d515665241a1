"""Digests of the code that is known before a fit: recbench's own, and the files of a class."""

import ast
import functools
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from recbench.models.bases.base import Recommender
from recbench.plugins.targets import code_digest, combined
from recbench.plugins.user_files import PACKAGE, digest_of


@functools.cache  # the code that runs is the code that was imported, whatever is edited since
def recbench_digest(cls: type[Recommender]) -> str | None:
    """Training, evaluation, and the files of models/ that the class may use.

    None if one of them was edited after this process had loaded it.
    """
    files = {*PACKAGE.glob("training/*.py"), *PACKAGE.glob("evaluation/*.py")}
    files.add(PACKAGE / "seeding.py")
    if _is_ours(cls):
        files |= _with_imports(base.__module__ for base in cls.__mro__)
    else:
        files |= set(PACKAGE.glob("models/**/*.py"))
    if any(Recommender._defined_at < file.stat().st_mtime <= time.time() for file in files):
        return None
    return combined(cls, map(digest_of, files))


@functools.cache  # each job builds its callbacks anew
def callback_digest(cls: type) -> str | None:
    return code_digest(cls)


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("recbench.models.")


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
