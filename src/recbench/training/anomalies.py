"""`trainer.detect_anomaly`: name the operation that made a NaN or an infinity, and its line."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from recbench.errors import DivergedError
from recbench.plugins.user_files import users_code, users_line

HINT = "If your own code makes the NaN, trainer.detect_anomaly=true names the operation."
_MOST = 3


@contextmanager
def anomalies_explained() -> Iterator[None]:
    """Lightning's own check covers gradients alone, and knows nothing of whose code is whose."""
    watch, shown = _FirstFaults(), warnings.showwarning

    def keep_origin(message: Warning | str, *rest: Any, **more: Any) -> None:
        if found := re.match(r"Error detected in (\w+)", str(message)):
            frames = re.findall(r'File "(.*)", line (\d+)', str(message))
            own = [f"{Path(file).name}, line {line}" for file, line in frames if users_code(file)]
            watch.faults.setdefault(f"{found[1]} gave a NaN gradient", own[-1] if own else None)
        shown(message, *rest, **more)

    try:
        with warnings.catch_warnings(), watch:
            warnings.filterwarnings("always", "Error detected in")
            warnings.showwarning = keep_origin
            yield
    except (DivergedError, RuntimeError) as error:
        if not watch.faults or not (isinstance(error, DivergedError) or "nan values" in str(error)):
            raise
        # An infinity may be on purpose, as in a mask, so the first few are all named.
        places = [f"{what} at {at}" if at else what for what, at in watch.faults.items()]
        raise DivergedError(f"The model diverged: {'; then '.join(places[:_MOST])}.") from error


class _FirstFaults(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.faults: dict[str, str | None] = {}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "an operation")
        given = _worst([args, list((kwargs or {}).values())])  # first, since it may work in place
        result = func(*args, **(kwargs or {}))
        if "empty" not in name and name != "__get__" and (made := _worst(result)) > given:
            what = f"{name.strip('_')} gave {'a NaN' if made == 2 else 'an infinity'}"
            self.faults.setdefault(what, users_line())
        return result


def _worst(value: Any) -> int:
    """2 for a NaN, 1 for an infinity, and else 0."""
    if isinstance(value, list | tuple):
        return max(map(_worst, value), default=0)
    if isinstance(value, float):
        return 2 if math.isnan(value) else int(math.isinf(value))
    if not (isinstance(value, Tensor) and value.is_floating_point()):
        return 0
    if value.layout != torch.strided or value.isfinite().all():
        return 0
    return 2 if value.isnan().any() else 1
