"""Find, on a CPU, the lines that would fail on a GPU because a tensor has stayed on the host."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakTensorKeyDictionary

from recbench.plugins.user_files import users_line
from recbench.training.recording import tensors_in

_MOVES = ("to", "cuda", "type_as")
_TAKE_EITHER = ("copy_", "_has_compatible_shallow_copy_type", "__set__")


@contextmanager
def host_faults() -> Iterator[list[str]]:
    """Afterwards, what it yields has a sentence for each."""
    tracker, from_numpy = _HostTensors(), torch.from_numpy

    def marking(array: Any) -> Tensor:
        return tracker.marked(from_numpy(array), users_line(directly=True))

    with mock.patch.object(torch, "from_numpy", marking), tracker:  # which a mode does not see
        yield tracker.faults


class _HostTensors(TorchFunctionMode):
    """Follows the tensors that the user's code has made with no device."""

    def __init__(self) -> None:
        super().__init__()
        self.faults: list[str] = []
        self._origins = WeakTensorKeyDictionary()

    def marked(self, result: Any, origin: str | None) -> Any:
        for tensor in tensors_in(result) if origin else ():
            self._origins[tensor] = origin
        return result

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        result, given = func(*args, **kwargs), list(tensors_in([args, list(kwargs.values())]))
        on_host = [tensor for tensor in given if tensor in self._origins]
        elsewhere = len(on_host) < len(given)
        places = [
            one for one in (*args[1:], *kwargs.values()) if isinstance(one, str | torch.device)
        ]
        if name == "cpu" or (
            name == "to" and any(isinstance(p, str) and p == "cpu" for p in places)
        ):
            line = users_line(directly=True)
            return self.marked(result.clone(), line) if line else result
        if kwargs.get("device") is not None or (name in _MOVES and (places or elsewhere)):
            return result.clone() if any(result is tensor for tensor in on_host) else result
        if not given:
            return self.marked(result, users_line(directly=True))
        if not elsewhere:
            return self.marked(result, self._origins[on_host[0]])
        if name in ("numpy", "__array__") and (line := users_line(directly=True)):
            self._report(f"A tensor becomes an array at {line}. Call .cpu() on it first.")
        is_indexed = name in ("__getitem__", "__setitem__") and args[0] not in self._origins
        mixed = [tensor for tensor in on_host if tensor.ndim]  # a single number may be anywhere
        if mixed and not is_indexed and name not in _TAKE_EITHER:
            self._report(
                f"The tensor from {self._origins[mixed[0]]} would stay on the CPU. Make it with "
                "device=self.device, or keep it by register_buffer."
            )
        return result

    def _report(self, fault: str) -> None:
        # A model is moved to its device only once it is built.
        is_building = any(frame.function == "__init__" for frame in inspect.stack(0))
        if fault not in self.faults and not is_building:
            self.faults.append(fault)
