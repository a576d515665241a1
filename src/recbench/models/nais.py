import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from recbench.models.attention import Attention
from recbench.models.blocks import Blocks, lay_out, order_by_user
from recbench.models.history import HistoryModel
from recbench.models.interactions import Interactions
from recbench.models.memory import free_bytes
from recbench.models.pairwise import bpr
from recbench.models.sparse import panel_width, stable_order
from recbench.models.tables import Table, take

# Batches by user learn in fewer epochs, so they are used up to this many (target, history item)
# pairs for each cell of the table that batches by target would fill.
_PAIRS_PER_CELL = 2


class Columns(NamedTuple):
    """A batch laid out by target item."""

    targets: Tensor  # the distinct items
    places: Tensor  # [S] each sample's place in `targets`


class Samples(NamedTuple):
    """A batch, with the layout that a step would otherwise wait on the host for."""

    users: Tensor  # [S]
    items: Tensor  # [S]
    signs: Tensor  # [S] 1 for a positive, -1 for a negative
    layout: Blocks | Columns


class NAIS(HistoryModel):
    """He and others, "NAIS: neural attentive item similarity model for recommendation",
    TKDE 2018, with product attention.

    score = b_u + b_i + sum of a_ij (q_i . y_j) / (sum of a_ij)^beta, over H(u) without i.
    On sparse data batches group by user, as the paper's do. On dense data they group by target
    item, since attention depends on the item pair alone. It has FISM's biases, and is not
    pre-trained from FISM.
    """

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        attention_dim: int,
        beta: float,
        layer_reg: float,
        **training: Any,
    ) -> None:
        super().__init__(train, dim=dim, **training)
        self.beta, self.layer_reg = beta, layer_reg
        self.attention = Attention(dim, attention_dim)
        pairs = 2 * int(train.user_counts.square().sum())
        self._by_user = pairs < _PAIRS_PER_CELL * train.n_items**2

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
        loss = loss + self.reg * self._all_squares()
        if not self.layer_reg:
            return loss
        # Where beta < 1, free attention can scale every score up, and so undo the other penalty.
        weights = torch.cat([weight.flatten() for weight in self.attention.parameters()])
        return loss + self.layer_reg / 2 * (weights @ weights)

    def _logits(self, batch: Samples) -> Tensor:
        if isinstance(batch.layout, Blocks):
            sums = self._block_sums(batch.layout)
        else:
            sums = self._table_sums(batch.users, batch.layout)
        return self.pair_biases(batch.users, batch.items) + self._smoothed(*sums)

    def _smoothed(self, weighted: Tensor, total: Tensor) -> Tensor:
        return weighted * (-self.beta * torch.where(total > 0, total, 1).log()).exp()

    def _pair_table(self, targets: Tensor, sources: Tensor) -> Tensor:
        """[sources j, 2 x targets i]: a_ij (q_i . y_j), then a_ij. Zero where j is i."""
        q, y = self.q(targets), self.y(sources)
        weights = self.attention.table(q, y) * (targets[:, None] != sources)
        return torch.cat([weights * (q @ y.T), weights]).T.contiguous()

    def _table_sums(self, users: Tensor, layout: Columns) -> Tensor:
        catalogue = torch.arange(self.interactions.n_items, device=users.device)
        sums = self.interactions.matrix @ self._pair_table(layout.targets, catalogue)
        width = len(layout.targets)
        cells = users * 2 * width + layout.places
        return take(sums.flatten(), torch.stack([cells, cells + width]))

    def _block_sums(self, layout: Blocks) -> Tensor:
        """On sparse data most of the table is never read, so compute only the pairs that are."""
        targets, histories, _ = zip(*layout.blocks, strict=True)
        sums = []
        for q, y, block in zip(
            _look_up(self.q, targets), _look_up(self.y, histories), layout.blocks, strict=True
        ):
            weights = self.attention(q, y) * block.counted()
            terms = (weights * torch.bmm(y, q.mT), weights)
            sums.append(torch.stack([term.sum(1).flatten() for term in terms]))
        return torch.cat(sums, dim=1).index_select(1, layout.places)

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
        if self._by_user:
            return Samples(users, items, signs, lay_out(self.interactions, users, items))
        return Samples(users, items, signs, Columns(*items.unique(return_inverse=True)))

    def batches(self) -> Iterator[Samples]:
        items = self.sampler.draw()
        users = self.sampler.users.expand_as(items)
        signs = torch.ones_like(items)
        signs[1] = -1
        samples = torch.stack([users, items, signs])  # [3, 2, pairs]
        if self._by_user:
            order = order_by_user(users[0])
        else:
            if self.loss == "bce":  # a positive and its negative need not share a batch
                samples = samples.view(3, 1, -1)
            order = self._order_by_target(samples[1])
        groups = order.split(2 * self.batch_size // samples.shape[1])
        # A list, so that the waits on the host come before the epoch's first step.
        yield from [self._samples(*samples[:, :, rows].flatten(1)) for rows in groups]

    def _order_by_target(self, items: Tensor) -> Tensor:
        """A shuffle of the columns of `items` that leaves few distinct targets in each batch."""
        n, device = self.interactions.n_items, items.device
        order = torch.randperm(items.shape[1], device=device)
        groups = n if len(items) == 1 else math.isqrt(self.n_batches())
        group = (torch.randperm(n, device=device) % groups)[items[:, order]]
        if len(items) == 2:
            shuffled = torch.randperm(groups * groups, device=device)
            group = shuffled[group[:1] * groups + group[1:]]
        return order[stable_order(group[0])]


def _look_up(table: Table, indices: Sequence[Tensor]) -> list[Tensor]:
    """`table(part)` for each part, in one lookup: each lookup's gradient is a whole table."""
    rows = table(torch.cat([part.flatten() for part in indices]))
    parts = rows.split([part.numel() for part in indices])
    return [part.unflatten(0, like.shape) for part, like in zip(parts, indices, strict=True)]
