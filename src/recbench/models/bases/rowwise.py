"""The base of models that learn from users' whole rows, with no sampled negatives."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from recbench.models.bases.base import GradientModel
from recbench.models.interactions import Histories
from recbench.models.kernels.backend import padded_size
from recbench.models.kernels.sparse import group_sums


class UserBatch(NamedTuple):
    """A batch whose rows are looked up within the step, so that a replay covers that too."""

    users: Tensor  # [B]
    size: int  # of their padded histories


class RowwiseModel(GradientModel):
    """Write `row_loss` and `score`. `batch_size` counts users."""

    @abstractmethod
    def row_loss(self, batch: Histories) -> Tensor:
        """The loss of a batch of users, as a mean over them."""

    def training_step(self, batch: Histories | UserBatch, _: int) -> Tensor:
        if isinstance(batch, UserBatch):
            batch = self.interactions.padded_histories(*batch)
        return self.row_loss(batch)

    def n_batches(self) -> int:
        return math.ceil(int(self.interactions.user_counts.count_nonzero()) / self.batch_size)

    def batches(self) -> Iterator[Histories | UserBatch]:
        counts = self.interactions.user_counts
        active = counts.nonzero().flatten()
        shuffled = active[torch.randperm(len(active), device=active.device)]
        groups = shuffled.split(self.batch_size)
        # The epoch's one wait on the host, so that no step has to.
        sizes = group_sums(counts[shuffled], self.batch_size)
        for users, size in zip(groups, sizes, strict=True):
            if self.pads_batches:
                yield UserBatch(users, padded_size(size))
            else:
                yield self.interactions.histories(users, size)
