"""Digests of what no file holds: a notebook's function, and the values that a module has now."""

import hashlib
import inspect
from collections.abc import Iterator, Mapping
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

_PLAIN = (str, bytes, int, float, complex, type(None), np.generic)


def digest_in_memory(value: Any, module: str) -> str:
    """Of plain values, and of the code of `module` with the values that it names.

    Any other object counts by its type alone.

    >>> one, other = lambda x: x + 1, lambda x: x + 2
    >>> [digest_in_memory(f, __name__) == digest_in_memory(one, __name__) for f in (one, other)]
    [True, False]
    """
    digest = hashlib.sha256()
    for text in _texts(value, module, {}):
        digest.update(ascii(text).encode())
    return digest.hexdigest()


def _texts(value: Any, module: str, seen: dict[int, Any]) -> Iterator[object]:
    if isinstance(value, _PLAIN):
        yield value
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield hashlib.sha256(value.tobytes()).hexdigest()
    elif id(value) not in seen:
        seen[id(value)] = value  # which also keeps its id from being used again
        yield type(value).__name__
        for part in _parts(value, module):
            yield from _texts(part, module, seen)


def _parts(value: Any, module: str) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) in (set, frozenset):
        return sorted(ascii(one) for one in value if isinstance(one, _PLAIN))
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, FunctionType) and value.__module__ == module:
        named = {name: value.__globals__.get(name) for name in _names(value.__code__)}
        enclosed = inspect.getclosurevars(value).nonlocals
        return [value.__code__, value.__defaults__, value.__kwdefaults__, named, dict(enclosed)]
    if inspect.isclass(value):
        return [value.__bases__, public(vars(value))] if value.__module__ == module else []
    if type(value).__module__ == module:
        return [type(value), public(getattr(value, "__dict__", {}))]
    return []


def public(names: Mapping[str, Any]) -> dict[str, Any]:
    """Without what Python itself keeps there."""
    return {k: v for k, v in names.items() if k[:2] != "__" or isinstance(v, FunctionType)}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
