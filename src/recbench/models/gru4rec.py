from typing import Any

from torch import Tensor, nn

from recbench.models.bases.sequence import SequenceModel
from recbench.models.interactions import Interactions
from recbench.models.kernels.layers import Dropout


class GRU4Rec(SequenceModel):
    """Hidasi and others, "Session-based recommendations with recurrent neural networks", ICLR 2016.

    A GRU reads the items' embeddings, which are also the output layer, as in Hidasi and
    Karatzoglou, CIKM 2018. Unlike the papers, it learns from whole sequences by cross-entropy over
    the catalogue, and a linear layer maps the state back to the embeddings' size, as in RecBole.
    """

    replayable = True

    def __init__(
        self,
        train: Interactions,
        *,
        dim: int,
        hidden_dim: int,
        layers: int,
        dropout: float,
        **shared: Any,
    ) -> None:
        super().__init__(train, dim=dim, **shared)
        self.dropout = Dropout(dropout)
        self.gru = nn.GRU(dim, hidden_dim, layers, batch_first=True)
        self.output = nn.Linear(hidden_dim, dim)

    def encode(self, items: Tensor) -> Tensor:
        states, _ = self.gru(self.dropout(self.q(items) * self.q.weight.shape[1] ** 0.5))
        return self.output(self.dropout(states))
