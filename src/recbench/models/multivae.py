from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recbench.models.bases.rowwise import RowwiseModel
from recbench.models.interactions import Histories, Interactions
from recbench.models.tables import ItemTable


class MultiVAE(RowwiseModel):
    """Liang and others, "Variational autoencoders for collaborative filtering", WWW 2018.

    The L2-normalised row is encoded to a Gaussian of `dim` dimensions, and decoded to a
    multinomial, through a tanh layer each way. The KL term's weight rises to `kl_weight` over
    `anneal_steps` steps. Scoring decodes the mean.
    """

    own_loss = "multinomial"
    replayable = True
    steps: Tensor

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        hidden_dim: int,
        dropout: float,
        kl_weight: float,
        anneal_steps: int,
        **training: Any,
    ) -> None:
        super().__init__(train, **training)
        self.dropout, self.kl_weight, self.anneal_steps = dropout, kl_weight, anneal_steps
        std = (2 / (train.n_items + hidden_dim)) ** 0.5
        self.first = ItemTable(train, hidden_dim, std)
        self.first_bias = nn.Parameter(torch.zeros(hidden_dim))
        self.to_latent = nn.Linear(hidden_dim, 2 * dim)
        self.from_latent = nn.Linear(dim, hidden_dim)
        self.last = nn.Linear(hidden_dim, train.n_items)
        for layer in (self.to_latent, self.from_latent, self.last):
            nn.init.xavier_normal_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.register_buffer("steps", torch.zeros(()))  # saved, so a resumed fit anneals on

    def encode(self, batch: Histories) -> tuple[Tensor, ...]:
        """The mean and the log variance."""
        row = batch.starts.diff().to(self.steps.dtype).rsqrt().index_select(0, batch.rows)
        hidden = batch.sum(self.first.weight, F.dropout(row, self.dropout, self.training))
        return self.to_latent((hidden + self.first_bias).tanh_()).chunk(2, dim=1)

    def decode(self, latent: Tensor) -> Tensor:
        # With the bias apart, the largest product here is a quarter faster on a CPU.
        return (self.from_latent(latent).tanh_() @ self.last.weight.T).add_(self.last.bias)

    def row_loss(self, batch: Histories) -> Tensor:
        mean, log_variance = self.encode(batch)
        logits = self.decode(mean + torch.randn_like(mean) * (log_variance / 2).exp())
        likelihood = batch.total(batch.pick(logits.log_softmax(1)))
        kl = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
        self.steps += 1
        annealed = (self.steps / max(1, self.anneal_steps)).clamp(max=1)
        return (self.kl_weight * annealed * kl - likelihood) / len(mean)

    def score_histories(self, histories: Histories) -> Tensor:
        return self.decode(self.encode(histories)[0])
