"""Files of tensors and plain values that are either whole or treated as absent."""

import zipfile
from pathlib import Path
from typing import Any

import torch

from recbench.files import atomic
from recbench.models.kernels.memory import free_bytes


def save(state: dict[str, Any], path: Path) -> str | None:
    """Write atomically. Returns the reason if the disk refuses, since a cache is optional."""
    if _largest_on_gpu(state) > free_bytes(torch.device("cpu")) / 2:
        return "too little memory to copy it from the GPU"
    try:
        with atomic(path) as scratch, scratch.open("wb") as file:
            torch.save(state, file)
    except (OSError, RuntimeError) as error:  # torch wraps a failed write
        return str(error.__context__ or error)
    return None


def _largest_on_gpu(state: Any) -> int:
    if isinstance(state, dict | list):
        parts = state.values() if isinstance(state, dict) else state
        return max(map(_largest_on_gpu, parts), default=0)
    return state.nbytes if isinstance(state, torch.Tensor) and state.is_cuda else 0


def load(path: Path) -> dict[str, Any] | None:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is not None:  # torch writes checksums, but does not read them
                return None
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception:  # damage can surface as nearly any exception; all mean "fit again"
        return None
