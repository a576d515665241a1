"""Record one training step as a CUDA graph, and check the recording against a plain step."""

import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import torch
from lightning_utilities.core.apply_func import apply_to_collection
from pytorch_lightning import LightningModule
from torch import Tensor
from torch.optim import Optimizer

from recbench.training.runtime import outgrew_its_share

# Atomic adds round differently on every run, and Adam magnifies that where a gradient is near 0.
_TOLERANCES = {"loss": 1e-4, "gradients": 1e-3, "optimizer state": 1e-2, "weights": 2e-2}
# A later replay leaves no gradients behind, but the optimizer's moments have taken them in.
_LATER_TOLERANCES = {"loss": 1e-4, "moments": 1e-2}
_EXPECTED_WARNINGS = "This instance was constructed with capturable|Synchronization debug mode"

_Changes = dict[str, list[Tensor]]


class ReplayError(Exception):
    """A step cannot be replayed. The model and its optimizer are as they were before the try."""


class RecordedStep:
    """Call it with a batch of the recorded shapes. The next replay overwrites the loss it gives."""

    def __init__(
        self, step: Callable[[Any], Tensor], batch: Any, beside: "RecordedStep | None"
    ) -> None:
        inputs = apply_to_collection(batch, Tensor, Tensor.clone)
        self._inputs = list(tensors_in(inputs))
        self._graph = torch.cuda.CUDAGraph()
        # Steps never overlap and leave nothing behind, so all can work in the same memory.
        with _capturing(self._graph, beside._graph.pool() if beside else None):
            self._loss = step(inputs)

    def __call__(self, batch: Any) -> Tensor:
        for kept, given in zip(self._inputs, tensors_in(batch), strict=True):
            kept.copy_(given)
        self._graph.replay()
        return self._loss


def record_and_check(
    model: LightningModule,
    optimizer: Optimizer,
    batch: Any,
    index: int,
    beside: RecordedStep | None,
) -> RecordedStep:
    """Take a plain step and a replayed one from the same state, compare them, and undo both."""
    step = functools.partial(_step, model, optimizer, index)
    with _trying(model, optimizer) as start:
        plain = _plain_changes(step, batch, start)
        recorded = RecordedStep(step, batch, beside)
        _compare(plain, start.changes(recorded(batch)), _TOLERANCES)
    return recorded


def check_again(
    recorded: RecordedStep, model: LightningModule, optimizer: Optimizer, batch: Any, index: int
) -> None:
    """The same comparison, for a recording that is in use."""
    with _trying(model, optimizer) as start:
        plain = _plain_changes(functools.partial(_step, model, optimizer, index), batch, start)
        _compare(plain, start.changes(recorded(batch)), _LATER_TOLERANCES)


def _step(model: LightningModule, optimizer: Optimizer, index: int, batch: Any) -> Tensor:
    optimizer.zero_grad()
    loss = cast(Tensor, model.training_step(batch, index))
    loss.backward()
    optimizer.step()
    return loss.detach()


def _plain_changes(step: Callable[[Any], Tensor], batch: Any, start: "_Snapshot") -> _Changes:
    with _refusing_waits():
        changes = start.changes(step(batch))
    if name := start.changed_attribute():
        raise ReplayError(f"its training step sets self.{name}, which a replayed step would not")
    start.restore()
    return changes


@contextmanager
def _trying(model: LightningModule, optimizer: Optimizer) -> Iterator["_Snapshot"]:
    """Whatever the block does to the model and its optimizer is undone."""
    try:
        with _own_stream(model.device), _capturable(optimizer):
            start = _Snapshot(model, optimizer)
            try:
                yield start
            finally:
                start.restore()
                optimizer.zero_grad()
    except ReplayError:
        raise
    except Exception as error:  # a fault of the model's own comes up again in the plain step
        if outgrew_its_share(error):
            raise
        first_line = str(error).strip().partition("\n")[0].rstrip(".")
        raise ReplayError(f"recording a step failed ({first_line})") from None


@contextmanager
def _capturable(optimizer: Optimizer) -> Iterator[None]:
    """Only for the block, since an optimizer that is not fused cannot take plain steps so."""
    before = [dict(group) for group in optimizer.param_groups]
    for group in optimizer.param_groups:
        group["capturable"] = True
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", _EXPECTED_WARNINGS)
            yield
    finally:
        for group, options in zip(optimizer.param_groups, before, strict=True):
            group.clear()
            group.update(options)


class _Snapshot:
    """The weights, the optimizer's state and the device's random state before a step."""

    def __init__(self, model: LightningModule, optimizer: Optimizer) -> None:
        self._model = model
        moments = [list(state.values()) for state in optimizer.state.values()]
        self._live = {
            "weights": list(model.state_dict().values()),
            "optimizer state": list(tensors_in(moments)),
        }
        self._saved = apply_to_collection(self._live, Tensor, Tensor.clone)
        self._random = torch.cuda.get_rng_state(model.device)
        own = (one for one in model.modules() if not type(one).__module__.startswith("torch"))
        self._attributes = [(module, _attributes(module)) for module in own]

    def changed_attribute(self) -> str | None:
        """The name of one that has been set since. A replay runs no Python, so it sets none."""
        for module, before in self._attributes:
            for name, now in _attributes(module).items():
                is_plain = isinstance(now, int | float | str) and name in before
                if now != before[name] if is_plain else now is not before.get(name):
                    return name
        return None

    def changes(self, loss: Tensor) -> _Changes:
        """What a step has done since."""
        gradients = [weight.grad for weight in self._model.parameters()]
        found = {"loss": [loss.clone()], "gradients": [g.clone() for g in tensors_in(gradients)]}
        for name, live in self._live.items():
            pairs = zip(live, self._saved[name], strict=True)
            found[name] = [now.float() - before.float() for now, before in pairs]
        found["moments"] = [change for change in found["optimizer state"] if change.ndim]
        return found

    def restore(self) -> None:
        for module, attributes in self._attributes:
            for name, before in attributes.items():
                if getattr(module, name, None) is not before:
                    setattr(module, name, before)
        for name, live in self._live.items():
            for now, before in zip(live, self._saved[name], strict=True):
                now.copy_(before)
        torch.cuda.set_rng_state(self._random, self._model.device)


def _attributes(module: torch.nn.Module) -> dict[str, Any]:
    return vars(module) | dict(module.named_buffers(recurse=False))


def _compare(plain: _Changes, replayed: _Changes, tolerances: dict[str, float]) -> None:
    for name, tolerance in tolerances.items():
        errors = [a - b for a, b in zip(plain[name], replayed[name], strict=True)]
        error, size = _norm(errors), _norm(plain[name])
        if not error <= tolerance * size:  # true for a NaN too
            raise ReplayError(f"a replayed step and a plain one differed in their {name}")


def _norm(tensors: Sequence[Tensor]) -> float:
    return float(torch.nn.utils.get_total_norm(tensors))


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, tuple | list):
        for part in value:
            yield from tensors_in(part)


@functools.cache  # cuBLAS keeps a workspace for every stream that it has seen
def _stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


@contextmanager
def _own_stream(device: torch.device) -> Iterator[None]:
    """The default stream cannot be recorded."""
    torch.cuda.synchronize(device)
    try:
        with torch.cuda.stream(_stream(device)):
            yield
    finally:
        torch.cuda.synchronize(device)


@contextmanager
def _refusing_waits() -> Iterator[None]:
    """Make a wait on the host an error, which is easier to recover from here than in a capture."""
    before = torch.cuda.get_sync_debug_mode()
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode(before)


@contextmanager
def _capturing(graph: torch.cuda.CUDAGraph, pool: Any) -> Iterator[None]:
    torch.cuda.empty_cache()  # a capture cannot take over what the allocator holds in reserve
    # The caller's other threads may go on using CUDA meanwhile.
    graph.capture_begin(pool, capture_error_mode="thread_local")
    try:
        yield
    finally:
        try:
            graph.capture_end()
        except RuntimeError:
            # The random generator refuses to draw until some capture has ended well.
            empty = torch.cuda.CUDAGraph()
            empty.capture_begin(capture_error_mode="thread_local")
            empty.capture_end()
            raise
