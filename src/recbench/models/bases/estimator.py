"""A model of another library: anything with `fit(csr_matrix)`, and `score` or `recommend`."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from recbench.errors import RecbenchError
from recbench.models.bases.base import ClosedFormModel
from recbench.models.interactions import Interactions

_KEPT_SCORES = 2**25  # 128 MiB
_BLOCK = 2**22  # scores that are asked for at once


class Estimator(ClosedFormModel):
    """Only a pickle could store the estimator itself. So this keeps its factors, or its scores."""

    def __init__(self, train: Interactions, make: Callable[[], Any]) -> None:
        super().__init__(train)
        self._make = make
        self._ask: Callable[[np.ndarray], np.ndarray] | None = None

    def solve(self) -> None:
        train, estimator = self.interactions, self._make()
        if not (hasattr(estimator, "fit") and {"score", "recommend"} & set(dir(estimator))):
            raise RecbenchError(
                f"The model is a {type(estimator).__name__}. It needs fit(matrix), and either "
                "score(users) or the recommend of the implicit library."
            )
        pairs = train.users.cpu().numpy(), train.items.cpu().numpy()
        rows = sparse.csr_matrix((np.ones(len(train)), pairs), (train.n_users, train.n_items))
        takes = inspect.signature(estimator.fit).parameters
        estimator.fit(rows.copy(), **({"show_progress": False} if "show_progress" in takes else {}))
        self._ask = lambda users: _scores(estimator, rows, users)

        users = np.arange(train.n_users)
        if factors := _factors(estimator, rows):
            self.p, self.q = (torch.tensor(side, device=self.device).float() for side in factors)
        elif train.n_users * train.n_items <= _KEPT_SCORES:
            blocks = np.array_split(users, 1 + train.n_users * train.n_items // _BLOCK)
            scores = np.concatenate([self._ask(block) for block in blocks if len(block)])
            self.scores = torch.as_tensor(scores, device=self.device)

    def score(self, users: Tensor) -> Tensor:
        if hasattr(self, "p"):
            return self.p[users] @ self.q.T
        if hasattr(self, "scores"):
            return self.scores[users]
        if self._ask is None:
            raise ValueError("this estimator has too many scores to keep")
        return torch.as_tensor(self._ask(users.cpu().numpy()))


def _scores(estimator: Any, rows: sparse.csr_matrix, users: np.ndarray) -> np.ndarray:
    shape = len(users), rows.shape[1]
    if not hasattr(estimator, "score"):
        return _recommended(estimator, rows, users)
    scores: Any = estimator.score(users)
    scores = scores.toarray() if sparse.issparse(scores) else scores
    scores = np.asarray(scores.detach().cpu() if isinstance(scores, Tensor) else scores)
    if scores.shape != shape:
        raise RecbenchError(
            f"The estimator's score(users) must return an array of shape [users, items], here "
            f"{list(shape)}, but returned {list(scores.shape)}."
        )
    return scores.astype(np.float32)


def _recommended(estimator: Any, rows: sparse.csr_matrix, users: np.ndarray) -> np.ndarray:
    """An item that it does not list comes after all that it does."""
    n_items = rows.shape[1]
    items, values = estimator.recommend(
        users, rows[users], N=n_items, filter_already_liked_items=False
    )
    listed = (items >= 0) & ~(values <= np.finfo(np.float32).min)
    lowest = np.where(listed, values, 0).min(axis=1, keepdims=True, initial=0)
    scores = np.repeat(2 * lowest - 1, n_items, axis=1).astype(np.float32)
    scores[np.nonzero(listed)[0], items[listed]] = values[listed]
    return scores


def _factors(estimator: Any, rows: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray] | None:
    """Those that implicit's models have, if their product is what it scores some users by."""
    p, q = (getattr(estimator, name, None) for name in ("user_factors", "item_factors"))
    if not (isinstance(p, np.ndarray) and isinstance(q, np.ndarray) and p.ndim == q.ndim == 2):
        return None
    if (len(p), len(q)) != rows.shape or p.shape[1] != q.shape[1]:
        return None
    users = np.unique(np.linspace(0, len(p) - 1, 32).astype(int))
    own = _scores(estimator, rows, users)
    return (p, q) if np.allclose(p[users] @ q.T, own, 1e-4, 1e-5 * np.abs(own).max()) else None
