"""A Lightning strategy that replays training steps as CUDA graphs.

A step is about a hundred small kernels, which a GPU runs faster than Python can launch them. So
when a shape of batch comes up for the second time, its whole step is recorded: the loss, the
gradients and the optimizer's update. Lightning still runs the loop, one batch at a time.

A recording is compared with a plain step before its first use, and again as the fit goes on.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from pytorch_lightning.strategies import SingleDeviceStrategy
from torch import Tensor
from torch.optim import Optimizer

from recbench.training.recording import RecordedStep, ReplayError, check_again, record_and_check
from recbench.training.replay_rules import obstacle
from recbench.training.runtime import has_whole_gpu

MOST_GRAPHS = 64


class StartOverError(Exception):
    """A fit that has replayed steps is void, and must run again without replay."""


class ReplayStrategy(SingleDeviceStrategy):
    """Steps that have no recording are Lightning's own. So are all steps after a failure."""

    def __init__(self, device: torch.device) -> None:
        super().__init__(device)
        self.failure: str | None = None
        self.replayed_this_epoch = 0
        self.has_recorded = False
        self._epoch = 0  # of this process, from 1
        self._options: Hashable = None
        self._seen: set[Hashable] = set()
        self._recorded: dict[Hashable, RecordedStep] = {}
        self._trusted: set[Hashable] = set()  # the recordings whose check is not due
        self._current: RecordedStep | None = None

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        if batch_idx == 0:
            self._start_epoch()
        self._current = None
        try:
            if not self.failure:
                self._current = self._recording_for(batch, batch_idx)
        except ReplayError as error:
            self.failure = str(error)
            self._recorded.clear()

    def _start_epoch(self) -> None:
        """A check costs several plain steps, so a built-in model has one in epochs 2, 4, 8, ...

        A plug-in has one in each, since its step may read a number that changes with the epoch.
        """
        model: Any = self.lightning_module
        self._epoch, self.replayed_this_epoch = self._epoch + 1, 0
        self.failure = self.failure or obstacle(model.trainer)
        if self._epoch.bit_count() == 1 or not type(model).__module__.startswith("recbench."):
            self._trusted.clear()

    def _recording_for(self, batch: Any, batch_idx: int) -> RecordedStep | None:
        model, (optimizer,), key = self.lightning_module, self.optimizers, _shapes(batch)
        assert model is not None
        if self._options != (options := _options(optimizer)):  # as a scheduler changes them
            self._options = options
            self._seen.clear()
            self._recorded.clear()
        if key not in self._recorded:
            if key not in self._seen or len(self._recorded) == MOST_GRAPHS:
                self._seen.add(key)
                return None
            beside = next(iter(self._recorded.values()), None)
            self._recorded[key] = record_and_check(model, optimizer, batch, batch_idx, beside)
            self.has_recorded = True
            self._trusted.discard(key)  # its next use shows whether it suits another batch
        elif key not in self._trusted:
            try:
                check_again(self._recorded[key], model, optimizer, batch, batch_idx)
            except ReplayError as error:
                raise StartOverError(str(error)) from None
            self._trusted.add(key)
        return self._recorded[key]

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


@contextmanager
def blaming_recordings(strategy: ReplayStrategy | None) -> Iterator[None]:
    """Recordings hold memory of their own, so a fit that fills a card may still run plainly."""
    try:
        yield
    except torch.OutOfMemoryError:
        if strategy is None or not strategy.has_recorded or not has_whole_gpu():
            raise
        raise StartOverError("the card has too little memory for its recordings") from None


def _options(optimizer: Optimizer) -> Hashable:
    """A graph holds the learning rate, and every other option, that it was recorded with."""
    groups = optimizer.param_groups
    return tuple(repr(value) for group in groups for key, value in group.items() if key != "params")


def _shapes(batch: Any) -> Hashable:
    """All that a recording takes as fixed: the tensors' shapes, and every other value."""
    if isinstance(batch, Tensor):
        return batch.shape, batch.dtype
    if isinstance(batch, tuple | list):
        return tuple(map(_shapes, batch))
    if batch is None or isinstance(batch, int | float | str):
        return batch
    raise ReplayError(f"its batch holds a {type(batch).__name__}, and not only tensors and tuples")
