from typing import Any

from torch import Tensor

from recbench.models.bases.pairwise import FactorModel
from recbench.models.interactions import Interactions
from recbench.models.tables import ItemTable, UserTable


class BPRMF(FactorModel):
    """Rendle and others, "BPR: Bayesian personalized ranking from implicit feedback", UAI 2009.

    score = p_u . q_i. Unlike the paper, it learns by Adam from shuffled epochs.
    """

    replayable = True

    def __init__(self, train: Interactions, *, dim: int, **training: Any) -> None:
        super().__init__(train, **training)
        self.p, self.q = UserTable(train, dim), ItemTable(train, dim)

    def factors(self) -> tuple[Tensor, Tensor]:
        return self.p.weight, self.q.weight
