"""The base of models that learn to fill in the masked items of a sequence."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.sequence_batches import BatchesSequences, Padded, padded, real_positions
from recbench.models.interactions import Histories, Interactions, Sequences
from recbench.models.kernels.losses import catalogue_cross_entropy
from recbench.models.kernels.sparse import group_sums, starts_of
from recbench.models.tables import Embeddings, take


class MaskedBatch(NamedTuple):
    inputs: list[Tensor]  # blocks [users, length] of similar lengths, padded at the end
    lengths: list[Tensor]  # for each block, [users]
    positions: Tensor  # [N] the masked ones, in the flattened blocks
    targets: Tensor  # [N] the item that stood at each


class MaskedSequenceModel(BatchesSequences):
    """Write `encode`. It learns by cross-entropy, from a user's newest `max_length` items.

    Each is masked with the chance `mask`, and the last one is where that masks none.
    score = the output at a mask after the history . q_i. The last row of `q` is the mask's.
    """

    own_loss = "masked ce"

    def __init__(
        self, train: Interactions, *, dim: int, max_length: int, mask: float, **training: Any
    ) -> None:
        super().__init__(train, max_length=max_length, **training)
        if max_length < 2:
            raise RecbenchError("model.max_length must be 2 or more, since the mask takes a place.")
        self.mask, self.mask_token = mask, train.n_items
        self.q = Embeddings(train.n_items + 1, dim, 0.02, train.users.device)

    @abstractmethod
    def encode(self, items: Tensor, lengths: Tensor) -> Tensor:
        """Outputs [B, L, dim] for items [B, L], oldest first, of which `lengths` [B] are real.

        An output may depend on all of its row's real items, and on none of the padding after them.
        """

    def score_histories(self, histories: Histories) -> Tensor:
        sequences, table = Sequences(histories.starts, histories.items), self.q.weight[:-1]
        lengths = histories.starts.diff().clamp(max=self.max_length - 1)
        outputs = table.new_zeros(len(lengths), table.shape[1])  # an empty history scores zero
        everyone = torch.arange(len(lengths), device=lengths.device)
        for rows, width in self._pieces(everyone, lengths, table.shape[1]):
            items = sequences.newest(rows, lengths[rows], width + 1)
            last = everyone[: len(rows)], lengths[rows]
            items[last] = self.mask_token
            outputs[rows] = self.encode(items, lengths[rows] + 1)[last]
        return outputs @ table.T

    def training_step(self, given: MaskedBatch | Padded, _: int) -> Tensor:
        batch, shares = given if isinstance(given, Padded) else (given, None)
        blocks = zip(batch.inputs, batch.lengths, strict=True)
        outputs = torch.cat([self.encode(*block).flatten(0, 1) for block in blocks])
        queries = take(outputs, batch.positions)
        return catalogue_cross_entropy(queries, self.q.weight[:-1], batch.targets, shares)

    def batches(self) -> Iterator[MaskedBatch | Padded]:
        users, lengths = self._epoch(spared=0)
        # The whole epoch's masks are drawn first, so that no step waits on the host.
        sizes, starts = lengths.tolist(), starts_of(lengths)
        masked = torch.rand(sum(sizes), device=users.device) < self.mask
        masked[starts[1:] - 1] |= starts_of(masked.long())[starts].diff() == 0
        counts = group_sums(starts_of(masked.long())[starts].diff(), self.batch_size)
        firsts = range(0, len(users), self.batch_size)
        for first, chosen in zip(firsts, masked.nonzero().flatten().split(counts), strict=True):
            rows = slice(first, first + self.batch_size)
            batch = self._batch(users[rows], lengths[rows], sizes[rows], chosen - starts[first])
            yield padded(batch, "positions", "targets") if self.pads_batches else batch

    def _batch(
        self, users: Tensor, lengths: Tensor, sizes: list[int], chosen: Tensor
    ) -> MaskedBatch:
        """`chosen` counts among the batch's real items."""
        sequences = self.interactions.sequences
        cut = self._training_blocks(torch.arange(len(users), device=users.device), sizes)
        blocks = [sequences.newest(users[rows], lengths[rows], width) for rows, width in cut]
        positions = real_positions(blocks, lengths, sum(sizes))[1][chosen]
        flat = torch.cat([block.flatten() for block in blocks])
        hidden = flat.index_fill(0, positions, self.mask_token).split([b.numel() for b in blocks])
        inputs = [part.view_as(block) for part, block in zip(hidden, blocks, strict=True)]
        return MaskedBatch(inputs, [lengths[rows] for rows, _ in cut], positions, flat[positions])
