"""The base of models that learn from users' whole rows, with no sampled negatives."""

import math
from abc import abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor

from recbench.models.base import GradientModel
from recbench.models.interactions import Histories


class RowwiseModel(GradientModel):
    """Write `row_loss` and `score`. `batch_size` counts users."""

    @abstractmethod
    def row_loss(self, batch: Histories) -> Tensor:
        """The loss of a batch of users, as a mean over them."""

    def training_step(self, batch: Histories, _: int) -> Tensor:
        return self.row_loss(batch)

    def n_batches(self) -> int:
        return math.ceil(int(self.interactions.user_counts.count_nonzero()) / self.batch_size)

    def batches(self) -> Iterator[Histories]:
        counts = self.interactions.user_counts
        active = counts.nonzero().flatten()
        groups = active[torch.randperm(len(active), device=active.device)].split(self.batch_size)
        # The epoch's one wait on the host, so that no step has to.
        sizes = torch.stack([counts[users].sum() for users in groups]).tolist()
        for users, size in zip(groups, sizes, strict=True):
            yield self.interactions.histories(users, size)
