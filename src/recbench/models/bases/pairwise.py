"""The base of models that learn from a positive and a sampled negative, by either loss."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import torch
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.own_negatives import SamplesNegatives
from recbench.models.interactions import Interactions
from recbench.models.kernels.losses import NEGATIVES, bce, bpr, sampled_softmax
from recbench.models.kernels.memory import tile_rows
from recbench.models.kernels.negatives import NegativeSampler
from recbench.models.kernels.sparse import pair_dots
from recbench.models.tables import Embeddings, ItemTable, UserTable, only, take

LOSSES = {"bpr": bpr, "bce": bce}


class PairwiseModel(SamplesNegatives):
    """Write `forward`. Override `score` too where the catalogue can be scored faster."""

    losses: ClassVar[tuple[str, ...]] = ("bpr", "bce")  # the values of `model.loss`
    suits_large_batches: ClassVar[bool] = True

    def __init__(
        self, train: Interactions, *, lr: float, batch_size: int, reg: float, loss: str = "bpr"
    ) -> None:
        super().__init__(train, lr=lr, batch_size=batch_size)
        if loss not in self.losses:
            choices = " or ".join(self.losses)
            raise RecbenchError(f"model.loss={loss} is not a loss of this model. Use {choices}.")
        if loss == "softmax":
            self.refuse_own_negatives("model.loss=softmax shares its draws. Use bpr or bce")
        self.reg, self.loss = reg, loss
        self.sampler = NegativeSampler(train)

    @abstractmethod
    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        """Logits [K, B] for users [B] and items [K, B].

        In training K is 2: an item from each user's history, then one from outside it.
        """

    def penalty(self, users: Tensor, items: Tensor) -> Tensor:
        """Half the squared norm of a pair's base embeddings, as a mean over the batch."""
        total = torch.zeros((), device=users.device)
        for table in self.modules():
            if isinstance(table, UserTable | ItemTable):
                total = total + table.squared_norm(users if isinstance(table, UserTable) else items)
        return total / (2 * len(users))

    def _all_squares(self) -> Tensor:
        """The other penalty: the sum of the squares in every table."""
        tables = (table for table in self.modules() if isinstance(table, Embeddings))
        return torch.stack([table.squares() for table in tables]).sum()

    def training_step(self, batch: Any, _: int) -> Tensor:
        loss = self.ranking_loss(*batch)
        return loss + self.reg * self.penalty(*batch) if self.reg else loss

    def ranking_loss(self, users: Tensor, items: Tensor) -> Tensor:
        self.used_loss = self.loss
        return LOSSES[self.loss](self(users, items))

    def score(self, users: Tensor) -> Tensor:
        catalogue = torch.arange(self.interactions.n_items, device=users.device)[:, None]
        tiles = users.split(tile_rows(16 * len(catalogue), users.device))
        return torch.cat([self(tile, catalogue.repeat(1, len(tile))).T for tile in tiles])

    def n_batches(self) -> int:
        return math.ceil(len(self.sampler) / self.batch_size)

    def _draw_triples(self) -> tuple[Tensor, Tensor]:
        """Every train pair once, shuffled: users [N], and positives over negatives [2, N]."""
        users, items = self.sampler.users, self.sampler.draw()
        order = torch.randperm(len(users), device=users.device)
        return take(users, order), torch.stack([take(row, order) for row in items])

    def batches(self) -> Iterator[Any]:
        users, items = self._draw_triples()
        for start in range(0, len(users), self.batch_size):
            rows = slice(start, start + self.batch_size)
            pairs = items[:, rows].contiguous()
            if self.has_own_negatives:  # batch by batch, so that they may follow the weights
                pairs[1] = self.checked_negatives(users[rows], pairs[0])
            yield users[rows], pairs


class FactorModel(PairwiseModel):
    """A pairwise model whose score is a dot product. Write `factors`."""

    losses = ("bpr", "bce", "softmax")

    def __init__(
        self,
        train: Interactions,
        *,
        lr: float,
        batch_size: int,
        reg: float,
        loss: str = "bpr",
        negatives: int | None = None,
    ) -> None:
        super().__init__(train, lr=lr, batch_size=batch_size, reg=reg, loss=loss)
        self._softmax_draws = negatives or NEGATIVES

    @abstractmethod
    def factors(self) -> tuple[Tensor, Tensor]:
        """All users' vectors [n_users, d] and all items' [n_items, d]."""

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        p, q = self.factors()
        return pair_dots(p, users, q, items)

    def ranking_loss(self, users: Tensor, items: Tensor) -> Tensor:
        if self.loss == "softmax":
            return self.factor_loss(*self.factors(), users, items)
        return super().ranking_loss(users, items)

    def factor_loss(self, p: Tensor, q: Tensor, users: Tensor, items: Tensor) -> Tensor:
        """`ranking_loss`, from factors that are at hand."""
        self.used_loss = self.loss
        if self.loss == "softmax":
            return sampled_softmax(take(p, users), q, items[0], self._softmax_draws)
        return LOSSES[self.loss](pair_dots(p, users, q, items))

    def score(self, users: Tensor, among: Tensor | None = None) -> Tensor:
        p, q = self._once(self.factors)
        return p[users] @ only(q, among).T
