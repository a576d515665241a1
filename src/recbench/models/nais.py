import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from recbench.models.bases.history import HistoryModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.kernels import backend
from recbench.models.kernels.attention import Attention
from recbench.models.kernels.blocks import Block, Blocks, InPieces, lay_out, order_by_user
from recbench.models.kernels.losses import bpr
from recbench.models.kernels.memory import free_bytes, step_floats
from recbench.models.kernels.samples import ByTarget, Pairs, Samples, order_by_target
from recbench.models.kernels.sparse import group_sums, panel_width
from recbench.models.tables import Embeddings, sum_of_squares, take
from recbench.progress import tracked

# Batches by user learn in fewer epochs, so they are used up to this many (target, history item)
# pairs for each cell of the table that batches by target would fill.
_PAIRS_PER_CELL = 2
_USERS_PER_BLOCK = 128  # about as many as ranking scores at once on a large catalogue
_SMALL_CATALOGUE = 4096  # items, whose table of pairs takes 128 MiB


class NAIS(HistoryModel):
    """He and others, "NAIS: neural attentive item similarity model for recommendation",
    TKDE 2018, with product attention.

    score = b_u + b_i + sum of a_ij (q_i . y_j) / (sum of a_ij)^beta, over H(u) without i.
    On sparse data batches group by user, as the paper's do. On dense data they group by target
    item, since attention depends on the item pair alone. It has FISM's biases, and is not
    pre-trained from FISM.
    """

    replayable = True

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
        self._floats_per_pair = attention_dim + 8  # that a step keeps for its gradient
        self._most_floats = step_floats(train.users.device)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        flat = items.flatten()
        samples = self._samples(users.expand_as(items).flatten(), flat, torch.ones_like(flat))
        return self._logits(samples).view_as(items)

    def training_step(self, batch: Samples, _: int) -> Tensor:
        logits, self.used_loss = self._logits(batch), self.loss
        if self.loss == "bpr":
            loss = bpr(logits.view(2, -1))
        else:
            loss = F.softplus(-batch.signs * logits).mean()
        loss = loss + self.reg * self._all_squares()
        if not self.layer_reg:
            return loss
        # Where beta < 1, free attention can scale every score up, and so undo the other penalty.
        weights = torch.cat([weight.flatten() for weight in self.attention.parameters()])
        return loss + self.layer_reg / 2 * sum_of_squares(weights)

    def _logits(self, batch: Samples) -> Tensor:
        if isinstance(batch.layout, Blocks):
            sums = self._block_sums(batch.layout)
        elif isinstance(batch.layout, Pairs):
            sums = self._pair_sums(batch.users, batch.items, batch.layout)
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

    def _table_sums(self, users: Tensor, layout: ByTarget) -> Tensor:
        """[2, S]: each sample's sum of a_ij (q_i . y_j), and its sum of a_ij."""
        train = self.interactions
        per_target = self._floats_per_pair * train.n_items + 4 * train.n_users
        if per_target * len(layout.targets) <= self._most_floats:
            return self._column_sums(users, *layout)
        width, sums = max(1, self._most_floats // 4 // per_target), torch.zeros_like(users)
        for first in range(0, len(layout.targets), width):
            targets = layout.targets[first : first + width]
            places = (layout.places - first).clamp(0, len(targets) - 1)
            piece = _recomputed(self._column_sums, users, targets, places)
            sums = sums + piece * (places == layout.places - first)
        return sums

    def _column_sums(self, users: Tensor, targets: Tensor, places: Tensor) -> Tensor:
        catalogue = torch.arange(self.interactions.n_items, device=users.device)
        sums = self.interactions.matrix @ self._pair_table(targets, catalogue)
        cells = users * 2 * len(targets) + places
        return take(sums.flatten(), torch.stack([cells, cells + len(targets)]))

    def _block_sums(self, layout: Blocks) -> Tensor:
        """On sparse data most of the table is never read, so compute only the pairs that are."""
        dim = self.q.weight.shape[1]
        most = self._most_floats // self._floats_per_pair
        if sum(block.pairs(dim) for block in layout.blocks) <= most:
            sums = self._sums_of_blocks(layout.blocks)
        else:
            weights = [self.q.weight, self.y.weight, *self.attention.parameters()]
            parts = [
                InPieces.apply(self._sums_of_blocks, pieces, *weights)
                for block in layout.blocks
                for pieces in block.cut(most // 4, dim)
            ]
            sums = torch.cat(parts, dim=1)
        return sums.index_select(1, layout.places)

    def _sums_of_blocks(self, blocks: Sequence[Block]) -> Tensor:
        targets, histories, _ = zip(*blocks, strict=True)
        sums = []
        for q, y, block in zip(
            _look_up(self.q, targets), _look_up(self.y, histories), blocks, strict=True
        ):
            weights = self.attention(q, y) * block.counted()
            terms = (weights * torch.bmm(y, q.mT), weights)
            sums.append(torch.stack([term.sum(1).flatten() for term in terms]))
        return torch.cat(sums, dim=1)

    def _pair_sums(self, users: Tensor, items: Tensor, layout: Pairs) -> Tensor:
        """More arithmetic than blocks take, but in a few large kernels, which suits a GPU."""
        history = self.interactions.padded_histories(users, layout.size)
        targets = take(items, history.rows)
        products = self.q(targets) * self.y(history.items)  # [pairs, dim]
        counted = history.real() & (history.items != targets)
        weights = self.attention.of_products(products) * counted
        terms = torch.stack([weights * products.sum(1), weights])
        return terms.new_zeros(2, len(users)).index_add(1, history.rows, terms)

    def score(self, users: Tensor) -> Tensor:
        return self.score_histories(self.interactions.histories(users))

    def score_histories(self, history: Histories) -> Tensor:
        users = history.users
        panels: Iterable[Tensor] | None = self._once(self._whole_table)
        if panels is None:
            sources, places = history.items.unique(return_inverse=True)
            history, panels = history._replace(items=places), self._panels(sources)
        # One tensor, since many small ones between the large panels would fragment the heap.
        scores, start = self.q.weight.new_empty(len(users), self.interactions.n_items), 0
        for panel in panels:
            part = self._smoothed(*history.times([panel]).chunk(2, dim=1))
            scores[:, start : start + part.shape[1]] = part
            start += part.shape[1]
        return self.add_biases(scores, users)

    def _panels(self, sources: Tensor) -> Iterator[Tensor]:
        catalogue = torch.arange(self.interactions.n_items, device=sources.device)
        strips = catalogue.split(max(1, panel_width(len(catalogue), sources.device) // 2))
        for targets in tracked(strips, "scoring item pairs", len(strips)):
            yield self._pair_table(targets, sources)

    def _whole_table(self) -> list[Tensor] | None:
        """The table for all blocks of users, or None where it is not worth its memory."""
        train, device = self.interactions, self.q.weight.device
        n, blocks = train.n_items, math.ceil(train.n_users / _USERS_PER_BLOCK)
        repeated_rows = int(train.item_counts.clamp(max=blocks).sum())  # computed without it
        if 8 * n * n > free_bytes(device) / 4 or (n > _SMALL_CATALOGUE and repeated_rows < 2 * n):
            return None
        return list(self._panels(torch.arange(n, device=device)))

    def _samples(self, users: Tensor, items: Tensor, signs: Tensor, pairs: int = 0) -> Samples:
        """`pairs` is the total length of these users' histories, where it is known."""
        if not self._by_user:
            targets, places = items.unique(return_inverse=True)
            if self.pads_batches:
                targets = F.pad(targets, (0, backend.padded_size(len(targets)) - len(targets)))
            return Samples(users, items, signs, ByTarget(targets, places))
        size = backend.padded_size(pairs)
        floats = size * (6 * self.q.weight.shape[1] + 2 * self._floats_per_pair)
        if pairs and backend.is_gpu(users.device) and floats <= self._most_floats:
            return Samples(users, items, signs, Pairs(size))
        return Samples(users, items, signs, lay_out(self.interactions, users, items))

    def batches(self) -> Iterator[Samples]:
        train, items = self.interactions, self.sampler.draw()
        if self.has_own_negatives:
            items[1] = self.checked_negatives(self.sampler.users, items[0])
        users = self.sampler.users.expand_as(items)
        signs = torch.ones_like(items)
        signs[1] = -1
        samples = torch.stack([users, items, signs])  # [3, 2, pairs]
        if self._by_user:
            samples = samples[:, :, order_by_user(users[0])]
            lengths = group_sums(train.user_counts[samples[0, 0]], self.batch_size)
            for part, length in zip(samples.split(self.batch_size, 2), lengths, strict=True):
                users, items, signs = part.flatten(1)
                yield self._samples(users, items, signs, 2 * length)
            return
        if self.loss == "bce":  # a positive and its negative need not share a batch
            samples = samples.view(3, 1, -1)
        samples = samples[:, :, order_by_target(samples[1], train.n_items, self.n_batches())]
        parts = samples.split(2 * self.batch_size // samples.shape[1], 2)
        # A list, so that the waits on the host come before the epoch's first step.
        yield from [self._samples(*part.flatten(1)) for part in parts]


def _recomputed(sums: Callable[..., Tensor], *inputs: Any) -> Tensor:
    """`sums(*inputs)`, computed again for the gradient so that nothing is kept in between."""
    return checkpoint(sums, *inputs, use_reentrant=False, preserve_rng_state=False)


def _look_up(table: Embeddings, indices: Sequence[Tensor]) -> list[Tensor]:
    """`table(part)` for each part, in one lookup: each lookup's gradient is a whole table."""
    rows = table(torch.cat([part.flatten() for part in indices]))
    parts = rows.split([part.numel() for part in indices])
    return [part.unflatten(0, like.shape) for part, like in zip(parts, indices, strict=True)]
