"""From a fitted model to the scorer of some cases."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recbench.data.cases import Cases
from recbench.evaluation.blocks import ByCase, Scorer
from recbench.evaluation.validation import Validator
from recbench.models.bases.base import Recommender
from recbench.models.bases.in_order import ReadsOrder
from recbench.models.interactions import Histories
from recbench.training.fit_data import FitData


@contextmanager
def scoring_after(
    model: Recommender, data: FitData, cases: Cases | None = None
) -> Iterator[Scorer]:
    """The scorer for what follows `data`. A sequential model reads its validation items too.

    Where `cases` have histories of their own, a model that can read them does.
    """
    with ExitStack() as stack:
        score = stack.enter_context(model.scoring())
        if cases is not None and cases.handed and model.reads_histories():
            score = _by_case(model, cases)
        elif isinstance(model, ReadsOrder):
            stack.enter_context(model.reading(data.pooled().sequences(model.device)))
        yield score


def sample_scores(model: Recommender) -> Tensor:
    """Those of a few train users, in each way that the model scores, to compare with a copy's."""
    users = model.interactions.user_counts.nonzero().flatten()[:8]
    with model.scoring() as score:
        found = [score(users).clone()]
        if model.reads_histories():
            found.append(model.score_histories(model.train_histories(users)))
        return torch.cat(found)


class HistoryValidator(Validator):
    """Hands the model its cases' histories, in place of scoring their users."""

    def __init__(self, model: Recommender, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._model = model

    def __call__(self, score: Scorer) -> float:
        return super().__call__(_by_case(self._model, self.cases))


def _by_case(model: Recommender, cases: Cases) -> ByCase:
    def score(numbers: Tensor) -> Tensor:
        return model.score_histories(_histories(model, cases, numbers.cpu().numpy()))

    return ByCase(score)


def _histories(model: Recommender, cases: Cases, rows: np.ndarray) -> Histories:
    found, train = cases.histories(rows), model.interactions
    arrays = [cases.users[rows], found.starts, found.rows, found.items]
    if cases.repeats and not model.reads_order:
        cells, counts = np.unique(found.rows * train.n_items + found.items, return_counts=True)
        owners, items = np.divmod(cells, train.n_items)
        arrays[1:] = np.searchsorted(owners, np.arange(len(rows) + 1)), owners, items, counts
    users, *others = (torch.as_tensor(array, device=train.users.device) for array in arrays)
    return Histories(users.where((users >= 0) & (train.user_counts[users] > 0), -1), *others)
