"""Lets the trials of a search share a costly step that their settings do not change."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import torch

from recbench.models.kernels.memory import free_bytes

T = TypeVar("T")

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


@contextmanager
def sharing() -> Iterator[dict[Hashable, Any]]:
    """Every fit in this block must have the same train part. Yields what they have kept."""
    token = _kept.set(kept := dict[Hashable, Any]())
    try:
        yield kept
    finally:
        _kept.reset(token)


def can_share(name: Hashable, size: int, device: torch.device) -> bool:
    """Whether a search is on, and has kept this or can spare `size` bytes for it."""
    kept = _kept.get()
    return kept is not None and (name in kept or size <= free_bytes(device) / 8)


def shared(name: Hashable, compute: Callable[[], T]) -> T:
    """The result of `compute`, which the caller must not change."""
    if (kept := _kept.get()) is None:
        return compute()
    if name not in kept:
        kept[name] = compute()
    return kept[name]
