"""The base of models that read a user's items in time order."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor

from recbench.models.bases.base import Recommender
from recbench.models.interactions import Histories, Sequences


class ReadsOrder(Recommender):
    reads_order = True
    _handed: Sequences | None = None

    @contextmanager
    def reading(self, sequences: Sequences) -> Iterator[None]:
        """Score users from these. Otherwise the model scores them from their train rows."""
        self._handed = sequences
        try:
            yield
        finally:
            self._handed = None

    def score(self, users: Tensor) -> Tensor:
        sequences = self._handed or self.interactions.sequences
        return self.score_histories(sequences.histories(users))

    @abstractmethod
    def score_histories(self, histories: Histories) -> Tensor: ...
