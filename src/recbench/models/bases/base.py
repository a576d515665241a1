"""What every model is: a LightningModule that learns from train and scores the catalogue."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn

from recbench.errors import RecbenchError
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels import backend
from recbench.progress import tracked

T = TypeVar("T")


class Recommender(LightningModule, ABC):
    # What a run records as the loss. Set `own_loss` on a class whose objective is its own.
    own_loss: ClassVar[str | None] = None
    used_loss: str | None = None  # a base sets it when it computes the loss that `model.loss` names

    # Raise it in a built-in model whose results change, so that its earlier runs count apart.
    revision: ClassVar[int] = 1

    reads_order: ClassVar[bool] = False  # its histories are in time order, and have their repeats

    _defined_at = time.time()  # tells the fit cache whether recbench has been edited since

    def __init__(self, train: Interactions) -> None:
        super().__init__()
        self.interactions = train
        self._reused: dict[str, Any] | None = None

    def score(self, users: Tensor) -> Tensor:
        """Logits [users, items] over the whole catalogue. Higher is better."""
        return self.score_histories(self.interactions.histories(users))

    def score_histories(self, histories: Histories) -> Tensor:
        """Likewise, for histories that the model need not have been fitted on."""
        raise RecbenchError(f"{type(self).__name__} must define score or score_histories.")

    def train_histories(self, users: Tensor) -> Histories:
        """As `score_histories` takes them."""
        train = self.interactions
        return (train.sequences if self.reads_order else train).histories(users)

    @classmethod
    def reads_histories(cls) -> bool:
        """A subclass with a `score` of its own no longer scores as its base reads histories."""
        owners = (vars(one) for one in cls.__mro__ if one is not Recommender)
        scoring = (own for own in owners if own.keys() & {"score", "score_histories"})
        return "score_histories" in next(scoring, {})

    @contextmanager
    def scoring(self) -> Iterator[Callable[[Tensor], Tensor]]:
        """Yield `score`, with no dropout and no gradients, while the weights stand still."""
        was_training = self.training
        self.eval()
        self._reused = {}
        try:
            with torch.no_grad():
                yield self.score
        finally:
            self._reused = None
            self.train(was_training)

    def _once(self, compute: Callable[[], T]) -> T:
        """Call a method once per `scoring` block, however many blocks of users are scored."""
        if self._reused is None:
            return compute()
        if compute.__name__ not in self._reused:
            self._reused[compute.__name__] = compute()
        return self._reused[compute.__name__]


class ClosedFormModel(Recommender):
    """Learns in one call. A tensor assigned to an attribute is a weight, and is saved."""

    @abstractmethod
    def solve(self) -> None:
        """Learn from `self.interactions`, on `self.device`."""

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Tensor) and not isinstance(value, nn.Parameter):
            if hasattr(self, name):
                delattr(self, name)
            self.register_buffer(name, value)
        else:
            super().__setattr__(name, value)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = True
    ) -> Any:
        # Before `solve`, the buffers that would take the saved weights do not exist.
        weights = {name: value.to(self.device) for name, value in state_dict.items()}
        parameters = dict(self.named_parameters(recurse=False, remove_duplicate=False))
        for name, value in weights.items():
            if "." not in name and name not in parameters:
                setattr(self, name, value)
        return super().load_state_dict(weights, strict, assign)


class GradientModel(Recommender):
    """Learns by Adam, from batches that it cuts on its own device."""

    # True promises that a step is tensor operations alone, so that a GPU may replay it without
    # running its Python. A subclass may add Python to a step, so it does not inherit the promise.
    replayable: ClassVar[bool] = False
    log_calls = 0  # tells replay that a step logs
    fuses_adam = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.replayable = vars(cls).get("replayable", False)

    def __init__(self, train: Interactions, *, lr: float, batch_size: int) -> None:
        super().__init__(train)
        self.lr, self.batch_size = lr, batch_size

    @abstractmethod
    def batches(self) -> Iterator[Any]:
        """One shuffled epoch, of `n_batches()` batches."""

    @abstractmethod
    def n_batches(self) -> int: ...

    @property
    def pads_batches(self) -> bool:
        """Whether batches are to have few distinct shapes, as replaying them needs."""
        return self.replayable and backend.is_gpu(self.device)

    def train_dataloader(self) -> "_Batches":
        return _Batches(self)

    def validation_step(self, batch: Any, batch_idx: int) -> Tensor:
        """Log `trainer.monitor` as `valid`. The one batch is a function from `score` to it."""
        # In full precision, as the test is: half precision would tie many items.
        with self.scoring() as score, backend.full_precision(self.device):
            valid = torch.tensor(batch(score), dtype=torch.float64, device=self.device)
        self.log("valid", valid, batch_size=1)
        return valid

    def log(self, *args: Any, **kwargs: Any) -> None:
        self.log_calls += 1
        super().log(*args, **kwargs)

    def transfer_batch_to_device(self, batch: Any, *_: Any, **__: Any) -> Any:
        return batch

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=self.lr, fused=self.fuses_adam)


class _Batches:
    """Lightning reads a list as several loaders, and exhausts a generator after one epoch."""

    def __init__(self, model: GradientModel) -> None:
        self.model = model

    def __len__(self) -> int:
        return self.model.n_batches()

    def __iter__(self) -> Iterator[Any]:
        # Lazy on purpose: nothing is drawn until the epoch has been seeded.
        epoch = f"within epoch {self.model.current_epoch + 1}"
        yield from tracked(self.model.batches(), epoch, len(self))
