"""From a `_target_` to its class or function, and to a digest of its code."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from recbench.errors import RecbenchError
from recbench.plugins.inputs import digest_as_run, file_of, watching
from recbench.plugins.user_files import adopt

_IN_MEMORY = "<python>."
_objects: dict[str, Any] = {}


def is_built_in(target: str) -> bool:
    return target.startswith("recbench.")


@contextmanager
def as_target(given: Any, name: str) -> Iterator[str]:
    """A `_target_` for an object, which is its import path where it has one.

    A lambda, an instance or a script's own function may depend on values that no file holds. So
    its target works only in this block, and its code counts as unknown.
    """
    module, own_name = (getattr(given, key, "") for key in ("__module__", "__qualname__"))
    if module != "__main__" and getattr(sys.modules.get(module), own_name, None) is given:
        yield f"{module}.{own_name}"
        return
    _objects[target := _IN_MEMORY + name] = given
    try:
        yield target
    finally:
        del _objects[target]


def importing(target: str) -> AbstractContextManager[object]:
    """Watch the import of a `_target_` that is the user's, even if its package is installed."""
    package = target.partition(".")[0]
    if package in ("recbench", "pytorch_lightning"):
        return nullcontext()
    if package and package not in sys.modules and (spec := importlib.util.find_spec(package)):
        for place in spec.submodule_search_locations or filter(None, [spec.origin]):
            adopt(Path(place))
    return watching()


def locate(target: str, owner: str) -> Any:
    """`owner` is what names it, such as "model mine"."""
    if target in _objects:
        return _objects[target]
    module, _, name = target.rpartition(".")
    where = f"_target_: {target} of {owner}"
    if target.startswith(_IN_MEMORY):
        raise RecbenchError(f"{owner} was an object in Python, so its code cannot be found again.")
    if not module or module.startswith("."):
        raise RecbenchError(f"{where} must read module.name.")
    try:
        with importing(target):
            found = getattr(importlib.import_module(module), name, None)
    except (ImportError, SyntaxError) as error:
        raise RecbenchError(
            f"{where} cannot be imported: {error}. "
            "Put its file in the --config-dir folder, and install what it imports."
        ) from error
    if found is None:
        raise RecbenchError(f"{where} is not there: {module} defines no {name}.")
    return found


def target_digest(target: str, owner: str) -> str | None:
    return None if target.startswith(_IN_MEMORY) else code_digest(locate(target, owner))


def code_digest(code: Any) -> str | None:
    """Of the user's files that define a function, or a class and its bases.

    None where what runs is unknown: a class typed into a notebook has no file, and one that was
    imported unwatched may have been edited since.
    """
    if not (inspect.isclass(code) or inspect.isroutine(code)):
        code = type(code)
    names = {one.__module__ for one in getattr(code, "__mro__", [code])} - {"builtins"}
    modules = [sys.modules.get(name) for name in names]
    if not all(getattr(module, "__file__", None) for module in modules):
        return None
    digests = {digest_as_run(file) for file in map(file_of, modules) if file}
    return combined(code, digests) if all(digests) else None


def combined(code: Any, digests: Iterable[str]) -> str:
    return hashlib.sha256("".join([code.__qualname__, *sorted(digests)]).encode()).hexdigest()
