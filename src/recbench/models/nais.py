import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from recbench.models.attention import Attention
from recbench.models.history import HistoryModel
from recbench.models.interactions import Interactions
from recbench.models.memory import free_bytes
from recbench.models.pairwise import bpr
from recbench.models.sparse import panel_width, stable_order
from recbench.models.tables import take

_LISTED_COST = 3  # a listed (target, history item) pair costs about this many table cells


class Samples(NamedTuple):
    """A batch, with the sizes that a step would otherwise wait on the host for."""

    users: Tensor  # [S]
    items: Tensor  # [S]
    signs: Tensor  # [S] 1 for a positive, -1 for a negative
    targets: Tensor  # the distinct items
    columns: Tensor  # [S] each item's place in `targets`
    history_size: int  # of all S users together


class NAIS(HistoryModel):
    """He and others, "NAIS: neural attentive item similarity model for recommendation",
    TKDE 2018, with product attention.

    score = b_u + b_i + sum of a_ij (q_i . y_j) / (sum of a_ij)^beta, over H(u) without i.
    Attention depends on the item pair alone, so batches group by target item, where the paper's
    group by user. It has FISM's biases, and is not pre-trained from FISM.
    """

    def __init__(
        self, train: Interactions, *, dim: int, attention_dim: int, beta: float, **training: Any
    ) -> None:
        super().__init__(train, dim=dim, **training)
        self.beta = beta
        self.attention = Attention(dim, attention_dim)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        flat = items.flatten()
        samples = self._samples(users.expand_as(items).flatten(), flat, torch.ones_like(flat))
        return self._logits(samples).view_as(items)

    def training_step(self, batch: Samples, _: int) -> Tensor:
        logits = self._logits(batch)
        if self.loss == "bpr":
            loss = bpr(logits.view(2, -1))
        else:
            loss = F.softplus(-batch.signs * logits).mean()
        return loss + self.reg * self._all_squares()

    def _logits(self, batch: Samples) -> Tensor:
        listed = self._listed_is_cheaper(batch.history_size, len(batch.targets))
        sums = self._listed_sums(batch) if listed else self._table_sums(batch)
        return self.pair_biases(batch.users, batch.items) + self._smoothed(*sums)

    def _listed_is_cheaper(self, history_size: float, targets: int) -> bool:
        return _LISTED_COST * history_size < targets * self.interactions.n_items

    def _smoothed(self, weighted: Tensor, total: Tensor) -> Tensor:
        return weighted * (-self.beta * torch.where(total > 0, total, 1).log()).exp()

    def _pair_table(self, targets: Tensor, sources: Tensor) -> Tensor:
        """[sources j, 2 x targets i]: a_ij (q_i . y_j), then a_ij. Zero where j is i."""
        q, y = self.q(targets), self.y(sources)
        weights = self.attention.table(q, y) * (targets[:, None] != sources)
        return torch.cat([weights * (q @ y.T), weights]).T.contiguous()

    def _table_sums(self, batch: Samples) -> Tensor:
        catalogue = torch.arange(self.interactions.n_items, device=batch.items.device)
        sums = self.interactions.matrix @ self._pair_table(batch.targets, catalogue)
        width = len(batch.targets)
        cells = batch.users * 2 * width + batch.columns
        return take(sums.flatten(), torch.stack([cells, cells + width]))

    def _listed_sums(self, batch: Samples) -> Tensor:
        """On sparse data most of the table is never read, so list the pairs that are."""
        history = self.interactions.histories(batch.users, batch.history_size)
        targets = take(batch.items, history.rows)
        weights, dots = self.attention(self.q.weight, targets, self.y.weight, history.items)
        weights = weights * (targets != history.items)
        zeros = weights.new_zeros(len(batch.users))
        terms = (weights * dots, weights)
        return torch.stack([zeros.index_add(0, history.rows, term) for term in terms])

    def score(self, users: Tensor) -> Tensor:
        history = self.interactions.histories(users)
        panels: Iterable[Tensor] | None = self._once(self._whole_table)
        if panels is None:
            sources, places = history.items.unique(return_inverse=True)
            history, panels = history._replace(items=places), self._panels(sources)
        parts = [self._smoothed(*history.times([panel]).chunk(2, dim=1)) for panel in panels]
        return self.add_biases(torch.cat(parts, dim=1), users)

    def _panels(self, sources: Tensor) -> Iterator[Tensor]:
        catalogue = torch.arange(self.interactions.n_items, device=sources.device)
        for targets in catalogue.split(max(1, panel_width(len(catalogue), sources.device) // 2)):
            yield self._pair_table(targets, sources)

    def _whole_table(self) -> list[Tensor] | None:
        """The table for all blocks of users, or None where it would take too much memory."""
        n, device = self.interactions.n_items, self.q.weight.device
        if 8 * n * n > free_bytes(device) / 4:
            return None
        return list(self._panels(torch.arange(n, device=device)))

    def _samples(self, users: Tensor, items: Tensor, signs: Tensor) -> Samples:
        size = int(self.interactions.user_counts[users].sum())
        targets, columns = items.unique(return_inverse=True)
        return Samples(users, items, signs, targets, columns, size)

    def batches(self) -> Iterator[Samples]:
        items = self.sampler.draw()
        users = self.sampler.users.expand_as(items)
        signs = torch.ones_like(items)
        signs[1] = -1
        samples = torch.stack([users, items, signs])  # [3, 2, pairs]
        if self.loss == "bce":  # a positive and its negative need not share a batch
            samples = samples.view(3, 1, -1)
        size = 2 * self.batch_size // samples.shape[1]
        groups = self._order(samples[1]).split(size)
        # A list, so that the waits on the host come before the epoch's first step.
        yield from [self._samples(*samples[:, :, rows].flatten(1)) for rows in groups]

    def _order(self, items: Tensor) -> Tensor:
        """A shuffle of the columns of `items` that leaves few distinct targets in each batch."""
        n, device = self.interactions.n_items, items.device
        order = torch.randperm(items.shape[1], device=device)
        groups = n if len(items) == 1 else math.isqrt(self.n_batches())
        tables_per_epoch = 1 if len(items) == 1 else 2 * groups
        pairs = 2 * float(self.interactions.user_counts.float().square().sum())
        if self._listed_is_cheaper(pairs, tables_per_epoch * n):
            return order
        group = (torch.randperm(n, device=device) % groups)[items[:, order]]
        if len(items) == 2:
            shuffled = torch.randperm(groups * groups, device=device)
            group = shuffled[group[:1] * groups + group[1:]]
        return order[stable_order(group[0])]
