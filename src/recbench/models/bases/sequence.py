"""The base of models that read a user's items in time order, and predict the next one."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.own_negatives import SamplesNegatives
from recbench.models.bases.sequence_batches import BatchesSequences, Padded, padded, real_positions
from recbench.models.interactions import Histories, Interactions, Sequences
from recbench.models.kernels.losses import NEGATIVES, bce, catalogue_cross_entropy, sampled_softmax
from recbench.models.kernels.negatives import NegativeSampler
from recbench.models.tables import ItemTable, take

_LOSSES = ("ce", "bce", "softmax")


class SequenceBatch(NamedTuple):
    inputs: list[Tensor]  # blocks [users, length] of similar lengths, padded at the end
    positions: Tensor  # [N] the real ones, in the flattened blocks
    users: Tensor  # [N]
    targets: Tensor  # [N] the next item at each


class SequenceModel(BatchesSequences, SamplesNegatives):
    """Write `encode`. It learns from every position of a user's newest `max_length` items.

    score = the last position's output . q_i.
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
        super().__init__(train, max_length=max_length, **training)
        if loss not in _LOSSES:
            raise RecbenchError(f"model.loss={loss} is not a loss. Use ce, bce or softmax.")
        self.loss, self.negatives = loss, negatives or NEGATIVES
        self.q = ItemTable(train, dim, std=0.02)
        if loss == "bce":
            self.sampler = NegativeSampler(train)
        else:
            self.refuse_own_negatives(f"model.loss={loss} has no single negatives. Use bce")

    @abstractmethod
    def encode(self, items: Tensor) -> Tensor:
        """Outputs [B, L, dim] for items [B, L], oldest first.

        An output may depend only on the items up to its own. Shorter rows are padded at the end,
        so padding needs no mask.
        """

    def encode_at(self, items: Tensor, rows: Tensor, places: Tensor) -> Tensor:
        """Some of the outputs of `encode`, by rising row. A model may know a shorter way."""
        return self.encode(items)[rows, places]

    def score_histories(self, histories: Histories) -> Tensor:
        """Where a history begins the next one, both come from one pass over the longer."""
        sequences, table = Sequences(histories.starts, histories.items), self.q.weight
        lengths = histories.starts.diff().clamp(max=self.max_length)
        outputs = table.new_zeros(len(lengths), table.shape[1])  # an empty history scores zero
        carriers = _carriers(sequences, lengths)
        rows = carriers.unique_consecutive()
        for piece, width in self._pieces(rows, lengths[rows], table.shape[1]):
            piece = piece.sort().values
            served = (torch.isin(carriers, piece) & (lengths > 0)).nonzero().flatten()
            items = sequences.newest(piece, lengths[piece], width)
            within = torch.searchsorted(piece, carriers[served])
            outputs[served] = self.encode_at(items, within, lengths[served] - 1)
        return outputs @ table.T

    def training_step(self, given: SequenceBatch | Padded, _: int) -> Tensor:
        batch, shares = given if isinstance(given, Padded) else (given, None)
        self.used_loss = self.loss
        outputs = torch.cat([self.encode(block).flatten(0, 1) for block in batch.inputs])
        outputs = take(outputs, batch.positions)
        if self.loss == "bce":
            items = torch.stack([batch.targets, self.checked_negatives(batch.users, batch.targets)])
            return bce((self.q(items) * outputs).sum(-1), shares)
        if self.loss == "softmax":
            return sampled_softmax(outputs, self.q.weight, batch.targets, self.negatives, shares)
        return catalogue_cross_entropy(outputs, self.q.weight, batch.targets, shares)

    def batches(self) -> Iterator[SequenceBatch | Padded]:
        users, lengths = self._epoch(spared=1)
        sizes = lengths.tolist()  # the epoch's one wait on the host
        for start in range(0, len(users), self.batch_size):
            rows = slice(start, start + self.batch_size)
            batch = self._batch(users[rows], lengths[rows], sizes[rows])
            yield padded(batch, "positions", "users", "targets") if self.pads_batches else batch

    def _batch(self, users: Tensor, lengths: Tensor, sizes: list[int]) -> SequenceBatch:
        histories, rows = self.interactions.sequences, torch.arange(len(users), device=users.device)
        blocks = [
            histories.newest(users[block], lengths[block] + 1, width + 1)
            for block, width in self._training_blocks(rows, sizes)
        ]
        inputs = [block[:, :-1] for block in blocks]
        owners, positions = real_positions(inputs, lengths, sum(sizes))
        targets = torch.cat([block[:, 1:].flatten() for block in blocks])[positions]
        return SequenceBatch(inputs, positions, users[owners], targets)


def _carriers(sequences: Sequences, lengths: Tensor) -> Tensor:
    """For each row, the last of the run in which each row's newest items begin the next one's."""
    rows = torch.arange(len(lengths), device=lengths.device)
    if not len(sequences.items):
        return rows
    windows = sequences.newest(rows, lengths, int(lengths.max()))
    padding = torch.arange(windows.shape[1], device=rows.device) >= lengths[:-1, None]
    goes_on = ((windows[:-1] == windows[1:]) | padding).all(1) & (lengths[:-1] <= lengths[1:])
    lasts = torch.cat([rows[:-1][~goes_on], rows[-1:]])
    return lasts[torch.searchsorted(lasts, rows)]
