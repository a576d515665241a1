"""What NVIDIA's driver says of this machine, and how a fit tells the terminal its device."""

import os
import re
import subprocess
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from recbench.notes import Note

_listener: ContextVar[Callable[[Note], None] | None] = ContextVar("device listener", default=None)


@contextmanager
def told_of_devices(listener: Callable[[Note], None]) -> Iterator[None]:
    """The listener gets each line of `announce` once."""
    token = _listener.set(cache(listener))
    try:
        yield
    finally:
        _listener.reset(token)


def announce(name: str, unused_card: str | None = None) -> None:
    """Name a fit's device. `unused_card` says why it is not the machine's GPU."""
    if listener := _listener.get():
        listener(Note("device", f"Device: {name}."))
        if unused_card:
            listener(Note.warning("unused_gpu", f"the GPU is not used. {unused_card}"))
    elif unused_card:
        warnings.warn(f"The GPU is not used. {unused_card}", stacklevel=2)


def tell(note: Note) -> None:
    """Say, as a fit starts, how it uses its device."""
    if listener := _listener.get():
        listener(note)
    else:
        warnings.warn(note.text, stacklevel=2)


def visible_cards() -> str | None:
    """The cards that this process was given, in words, whether torch can use them or not."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):  # the last is Slurm's
        return None
    listing = nvidia_smi("--query-gpu=name,driver_version", "--format=csv,noheader")
    cards = dict.fromkeys(re.findall(r"^(.+), (\d[\d.]*)\s*$", listing, re.MULTILINE))
    if named := " or ".join(f"{name} (driver {driver})" for name, driver in cards):
        return named
    return "GPU of this Slurm job" if slurm_holds_gpu() else None


def slurm_holds_gpu() -> bool:
    return any(os.environ.get(name) for name in ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS"))


@cache
def nvidia_smi(*options: str) -> str:
    return output_of("nvidia-smi", *options)


def output_of(*command: str) -> str:
    """Empty if the program cannot be run."""
    try:
        reply = subprocess.run(command, capture_output=True, timeout=600)
    except (OSError, subprocess.SubprocessError):
        return ""
    return reply.stdout.decode(errors="replace")
