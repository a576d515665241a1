"""A Lightning strategy that replays training steps as CUDA graphs.

A step is about a hundred small kernels, which a GPU runs faster than Python can launch them. So
when a shape of batch comes up for the second time, its whole step is recorded: the loss, the
gradients and the optimizer's update. Lightning still runs the loop, one batch at a time.
"""

from collections.abc import Callable, Hashable
from typing import Any

import torch
from pytorch_lightning.strategies import SingleDeviceStrategy
from torch import Tensor
from torch.optim import Optimizer

from recbench.training.recording import RecordedStep, ReplayError, record_and_check

MOST_GRAPHS = 64


class ReplayStrategy(SingleDeviceStrategy):
    """Steps that have no recording are Lightning's own. So are all steps after a failure."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.failure: str | None = None
        self.replayed_this_epoch = 0
        self._seen: set[Hashable] = set()
        self._recorded: dict[Hashable, RecordedStep] = {}
        self._current: RecordedStep | None = None

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        if batch_idx == 0:
            self.replayed_this_epoch = 0
        try:
            self._current = None if self.failure else self._recording_for(batch, batch_idx)
        except ReplayError as error:
            self.failure, self._current = str(error), None
            self._recorded.clear()

    def _recording_for(self, batch: Any, batch_idx: int) -> RecordedStep | None:
        (optimizer,) = self.optimizers
        # A graph holds the learning rate that it was recorded with.
        key = (_shapes(batch), *(group["lr"] for group in optimizer.param_groups))
        if key in self._recorded or len(self._recorded) == MOST_GRAPHS:
            return self._recorded.get(key)
        if key not in self._seen:
            self._seen.add(key)
            return None
        assert self.lightning_module is not None
        beside = next(iter(self._recorded.values()), None)
        step = record_and_check(self.lightning_module, optimizer, batch, batch_idx, beside)
        self._recorded[key] = step
        return step

    def training_step(self, *args: Any, **kwargs: Any) -> Any:
        if self._current is None:
            model: Any = self.lightning_module
            calls = model.log_calls
            output = super().training_step(*args, **kwargs)
            if model.log_calls > calls:  # a replayed step would log nothing
                self.failure = "its training step calls self.log"
            return output
        self.replayed_this_epoch += 1
        return self._current(args[0])

    def backward(self, closure_loss: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if self._current is None:
            return super().backward(closure_loss, *args, **kwargs)
        return closure_loss

    def optimizer_step(
        self, optimizer: Optimizer, closure: Callable[[], Any], *args: Any, **kwargs: Any
    ) -> Any:
        if self._current is None:
            return super().optimizer_step(optimizer, closure, *args, **kwargs)
        return closure()

    def teardown(self) -> None:
        # Left to the garbage collector, a graph could be freed while another is being recorded.
        self._current = None
        self._recorded.clear()
        super().teardown()


def _shapes(batch: Any) -> Hashable:
    """All that a recording takes as fixed: the tensors' shapes, and every other value."""
    if isinstance(batch, Tensor):
        return batch.shape
    if isinstance(batch, tuple | list):
        return tuple(map(_shapes, batch))
    if batch is None or isinstance(batch, int | float | str):
        return batch
    raise ReplayError(f"its batch holds a {type(batch).__name__}, and not only tensors and tuples")
