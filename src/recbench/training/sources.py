"""A digest of the code that a fit depends on, so that an edited model is never served stale."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

_PACKAGE = Path(__file__).resolve().parents[1]


@functools.cache  # the code that runs is the code that was imported, whatever is edited since
def source_digest(cls: type) -> str:
    """Of the class's file, the local files that it imports, and training and evaluation."""
    files = {
        path for stage in ("training", "evaluation") for path in _PACKAGE.glob(f"{stage}/*.py")
    }
    home = sys.modules[cls.__module__]
    pending = [sys.modules[base.__module__] for base in cls.__mro__]
    while pending:
        module = pending.pop()
        if (file := _file(module)) and file not in files and _is_local(module, file, home):
            files.add(file)
            pending += _imports(module, file)
    digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _file(module: ModuleType) -> Path | None:
    name = getattr(module, "__file__", None)
    return Path(name).resolve() if name and name.endswith(".py") else None


def _is_local(module: ModuleType, file: Path, home: ModuleType) -> bool:
    """Ours, the model's own package, or anything else that is not an installed library."""
    package = module.__name__.partition(".")[0]
    if package == "recbench":
        return file.is_relative_to(_PACKAGE / "models")
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    library = installed or package in sys.stdlib_module_names
    return package == home.__name__.partition(".")[0] or not library


def _imports(module: ModuleType, file: Path) -> Iterator[ModuleType]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = "." * node.level + (node.module or "")
            base = importlib.util.resolve_name(base, module.__package__)
            names = [base, *(f"{base}.{alias.name}" for alias in node.names)]
        else:
            continue
        yield from (sys.modules[name] for name in names if name in sys.modules)
