"""The base of models that read a user's items in time order, and predict the next one."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models import backend
from recbench.models.base import GradientModel
from recbench.models.interactions import Interactions, Sequences
from recbench.models.losses import NEGATIVES, bce, catalogue_cross_entropy, sampled_softmax
from recbench.models.memory import step_floats
from recbench.models.negatives import NegativeSampler
from recbench.models.sparse import starts_of
from recbench.models.tables import ItemTable, take

_LOSSES = ("ce", "bce", "softmax")


class SequenceBatch(NamedTuple):
    inputs: list[Tensor]  # blocks [users, length] of similar lengths, padded at the end
    positions: Tensor  # [N] the real ones, in the flattened blocks
    users: Tensor  # [N]
    targets: Tensor  # [N] the next item at each


class SequenceModel(GradientModel):
    """Write `encode`. It learns from every position of a user's newest `max_length` items.

    score = the last position's output . q_i. `batch_size` counts users.
    """

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        max_length: int,
        loss: str = "ce",
        negatives: int | None = None,
        **training: Any,
    ) -> None:
        super().__init__(train, **training)
        if loss not in _LOSSES:
            raise RecbenchError(f"model.loss={loss} is not a loss. Use ce, bce or softmax.")
        self.max_length, self.loss, self.negatives = max_length, loss, negatives or NEGATIVES
        self.q = ItemTable(train, dim, std=0.02)
        self.sampler = NegativeSampler(train) if loss == "bce" else None
        self._handed: Sequences | None = None

    @abstractmethod
    def encode(self, items: Tensor) -> Tensor:
        """Outputs [B, L, dim] for items [B, L], oldest first.

        An output may depend only on the items up to its own. Shorter rows are padded at the end,
        so padding needs no mask.
        """

    @contextmanager
    def reading(self, histories: Sequences) -> Iterator[None]:
        """Score from these histories. Otherwise the model scores from its train rows."""
        self._handed = histories
        try:
            yield
        finally:
            self._handed = None

    def score(self, users: Tensor) -> Tensor:
        histories = self._handed or self.interactions.sequences
        lengths = histories.starts.diff()[users].clamp(max=self.max_length)
        outputs = self.q.weight.new_zeros(len(users), self.q.weight.shape[1])
        order = lengths.argsort(stable=True)
        order = order[lengths[order] > 0]  # an empty history scores zero
        # A block's activations are some eight times its outputs.
        most = max(1, step_floats(users.device) // (8 * self.max_length * outputs.shape[1]))
        for block, width in self._blocks(order, lengths[order].tolist()):
            for rows in block.split(most):
                encoded = self.encode(histories.newest(users[rows], lengths[rows], width))
                last = torch.arange(len(rows), device=rows.device), lengths[rows] - 1
                outputs[rows] = encoded[last]
        return outputs @ self.q.weight.T

    def training_step(self, batch: SequenceBatch, _: int) -> Tensor:
        self.used_loss = self.loss
        outputs = torch.cat([self.encode(block).flatten(0, 1) for block in batch.inputs])
        outputs = take(outputs, batch.positions)
        if self.sampler is not None:
            items = torch.stack([batch.targets, self.sampler.draw_for(batch.users)])
            return bce((self.q(items) * outputs).sum(-1))
        if self.loss == "softmax":
            return sampled_softmax(outputs, self.q.weight, batch.targets, self.negatives)
        return catalogue_cross_entropy(outputs, self.q.weight, batch.targets)

    def n_batches(self) -> int:
        return math.ceil(len(self._learners()) / self.batch_size)

    def batches(self) -> Iterator[SequenceBatch]:
        users = self._learners()
        users = users[torch.randperm(len(users), device=users.device)]
        lengths = (self.interactions.user_counts[users] - 1).clamp(max=self.max_length)
        numbers = torch.arange(len(users), device=users.device) // self.batch_size
        order = (numbers * (self.max_length + 1) + lengths).argsort(stable=True)
        users, lengths = users[order], lengths[order]  # the short ones first, within each batch
        sizes = lengths.tolist()  # the epoch's one wait on the host
        for start in range(0, len(users), self.batch_size):
            rows = slice(start, start + self.batch_size)
            yield self._batch(users[rows], lengths[rows], sizes[rows])

    def _learners(self) -> Tensor:
        users = (self.interactions.user_counts > 1).nonzero().flatten()
        if not len(users):
            raise RecbenchError(
                "A sequential model learns from pairs of items in a row, and no user has two "
                "training interactions. Use data with longer histories, or another model."
            )
        return users

    def _batch(self, users: Tensor, lengths: Tensor, sizes: list[int]) -> SequenceBatch:
        histories, rows = self.interactions.sequences, torch.arange(len(users), device=users.device)
        blocks = [
            histories.newest(users[block], lengths[block] + 1, width + 1)
            for block, width in self._blocks(rows, sizes)
        ]
        widths = torch.cat([block.new_full((len(block),), block.shape[1] - 1) for block in blocks])
        owners = torch.repeat_interleave(lengths, output_size=sum(sizes))
        shift = starts_of(widths)[:-1] - starts_of(lengths)[:-1]
        positions = torch.arange(len(owners), device=users.device) + shift[owners]
        targets = torch.cat([block[:, 1:].flatten() for block in blocks])[positions]
        inputs = [block[:, :-1] for block in blocks]
        return SequenceBatch(inputs, positions, users[owners], targets)

    def _blocks(self, rows: Tensor, sizes: list[int]) -> list[tuple[Tensor, int]]:
        """Cut rows of rising `sizes` into blocks, each with its width. A CPU pays for padding."""
        on_gpu = backend.is_gpu(rows.device)
        kinds = groupby(sizes, lambda size: on_gpu or backend.padded_size(max(8, size)))
        groups = [list(group) for _, group in kinds]
        blocks = rows.split([len(group) for group in groups]) if groups else []
        return [(block, group[-1]) for block, group in zip(blocks, groups, strict=True)]
