"""What the bases of sequential networks share: users in blocks of similar lengths."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.base import GradientModel
from recbench.models.bases.in_order import ReadsOrder
from recbench.models.interactions import Interactions
from recbench.models.kernels import backend
from recbench.models.kernels.memory import step_floats
from recbench.models.kernels.sparse import starts_of


class Padded(NamedTuple):
    """A batch in one of a few shapes, so that a GPU can replay its step."""

    batch: Any
    shares: Tensor  # [N] of the loss, 0 for the padding


def padded(batch: Any, *fields: str) -> Padded:
    """These `fields` of the batch have an entry for each target. The padding's are zeros."""
    real = len(batch.targets)
    sides = 0, backend.snug_size(real) - real
    shares = F.pad(torch.full((real,), 1 / real, device=batch.targets.device), sides)
    longer = {name: F.pad(getattr(batch, name), sides) for name in fields}
    return Padded(batch._replace(**longer), shares)


class BatchesSequences(ReadsOrder, GradientModel):
    """`batch_size` counts users."""

    def __init__(self, train: Interactions, *, max_length: int, **training: Any) -> None:
        super().__init__(train, **training)
        self.max_length = max_length

    @property
    def pads_batches(self) -> bool:
        """Only the bases' own steps know to leave the padding out of the loss."""
        return super().pads_batches and self.training_step.__module__.startswith(__package__)

    def n_batches(self) -> int:
        return math.ceil(len(self._learners()) / self.batch_size)

    def _learners(self) -> Tensor:
        users = (self.interactions.sequences.starts.diff() > 1).nonzero().flatten()
        if not len(users):
            raise RecbenchError(
                "A sequential model learns from pairs of items in a row, and no user has two "
                "training interactions. Use data with longer histories, or another model."
            )
        return users

    def _epoch(self, spared: int) -> tuple[Tensor, Tensor]:
        """Shuffled users, and how many items each gives, less `spared`. Short ones lead a batch."""
        users = self._learners()
        users = users[torch.randperm(len(users), device=users.device)]
        lengths = self.interactions.sequences.starts.diff()[users] - spared
        lengths = lengths.clamp(max=self.max_length)
        numbers = torch.arange(len(users), device=users.device) // self.batch_size
        order = (numbers * (self.max_length + 1) + lengths).argsort(stable=True)
        return users[order], lengths[order]

    def _blocks(self, rows: Tensor, sizes: list[int]) -> list[tuple[Tensor, int]]:
        """Cut rows of rising `sizes` into blocks, each with its width. A CPU pays for padding."""
        on_gpu = backend.is_gpu(rows.device)
        kinds = groupby(sizes, lambda size: on_gpu or backend.padded_size(max(8, size)))
        groups = [list(group) for _, group in kinds]
        blocks = rows.split([len(group) for group in groups]) if groups else []
        return [(block, group[-1]) for block, group in zip(blocks, groups, strict=True)]

    def _training_blocks(self, rows: Tensor, sizes: list[int]) -> list[tuple[Tensor, int]]:
        if self.pads_batches:
            return [(rows, min(self.max_length, backend.padded_size(max(8, sizes[-1]))))]
        return self._blocks(rows, sizes)

    def _pieces(self, rows: Tensor, lengths: Tensor, dim: int) -> Iterator[tuple[Tensor, int]]:
        """For scoring: `rows` in blocks that fit, by their `lengths`, and without empty ones."""
        order = lengths.argsort(stable=True)
        order = order[lengths[order] > 0]
        for block, width in self._blocks(rows[order], lengths[order].tolist()):
            # A CPU is fastest within its cache. A block's activations are some 8 times its outputs.
            floats = step_floats(rows.device) // 8 if backend.is_gpu(rows.device) else 2**18
            for piece in block.split(max(1, floats // (width * dim))):
                yield piece, width


def real_positions(blocks: list[Tensor], lengths: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """For the `size` entries of padded blocks that are real: their rows, and their flat places."""
    widths = torch.cat([block.new_full((len(block),), block.shape[1]) for block in blocks])
    owners = torch.repeat_interleave(lengths, output_size=size)
    shift = starts_of(widths)[:-1] - starts_of(lengths)[:-1]
    return owners, torch.arange(size, device=lengths.device) + shift[owners]
