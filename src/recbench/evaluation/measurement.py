"""A metric as one of torchmetrics.

The library's own retrieval metrics count an item scored zero or less as a miss, and disagree on
ties, so recbench's are built on ranks instead.
"""

from typing import Any

import numpy as np
import pandas as pd
import torch
import torchmetrics
from numpy.typing import NDArray
from torch import Tensor
from torchmetrics.utilities import dim_zero_cat

from recbench.errors import RecbenchError
from recbench.evaluation.lists import Lists
from recbench.evaluation.ranks import Floats
from recbench.metric import Metric


class Measurement(torchmetrics.Metric):
    """The mean over the users of the mean of each one's cases, or one number. NaN is left out."""

    is_differentiable = False
    full_state_update = False
    values: list[Tensor]
    weights: list[Tensor]

    def __init__(self, metric: Metric) -> None:
        super().__init__()
        self.metric, self.by_case = metric, True
        self.add_state("values", default=[], dist_reduce_fx="cat")
        self.add_state("weights", default=[], dist_reduce_fx="cat")

    @classmethod
    def of(cls, metric: Metric, lists: Lists) -> "Measurement | None":
        """None where the metric is not defined for these lists."""
        (measurement := cls(metric)).update(lists)
        return measurement if measurement.values else None

    def update(self, lists: Lists) -> None:
        if (answer := self.metric.function(lists)) is None:
            return
        values = self._checked(self._in_order(answer, lists), len(lists.users))
        self.by_case = values.ndim == 1
        weights = np.ones(1)
        if self.by_case:
            known = ~np.isnan(values) & lists.counted
            counts = lists.user_sums(known * 1.0)
            values = lists.user_sums(np.where(known, values, 0)) / np.where(counts, counts, np.nan)
            weights = np.ones(len(values))
            if self.metric.weighted:
                weights = lists.user_sums(lists.n_targets * lists.counted * 1.0)
        self.values.append(torch.from_numpy(values.reshape(-1)))
        self.weights.append(torch.from_numpy(weights))

    def per_user(self) -> Floats:
        return dim_zero_cat(self.values).numpy()

    def user_weights(self) -> Floats:
        return dim_zero_cat(self.weights).numpy()

    def compute(self) -> Tensor:
        # One sum by NumPy, whose rounding depends on neither the batches nor the thread count.
        values, weights = self.per_user(), self.user_weights()
        known = ~np.isnan(values)
        mean = np.average(values[known], weights=weights[known]) if known.any() else np.nan
        return torch.tensor(mean, dtype=torch.float64, device="cpu")

    def _in_order(self, answer: Any, lists: Lists) -> Any:
        """A Series is matched to the cases by its index, as grouping sorts it."""
        if not isinstance(answer, pd.Series):
            return answer
        for labels in (pd.Index(lists.user_ids), pd.RangeIndex(len(lists.users))):
            if answer.index.equals(labels):
                return answer
            if answer.index.is_unique and answer.index.isin(labels).all():
                return answer.reindex(labels).astype(float)
        raise RecbenchError(
            f"The metric {self.metric.name} returned a Series with an index of its own. Index it "
            "by lists.user_ids, or by the rows of lists.top."
        )

    def _checked(self, answer: Any, cases: int) -> NDArray[np.float64]:
        name = f"The metric {self.metric.name}"
        wanted = f"It must return one number for each of the {cases:,} cases, or one in all."
        try:
            values = np.asarray(answer.detach().cpu() if isinstance(answer, Tensor) else answer)
        except ValueError:
            raise RecbenchError(f"{name} returned rows of several lengths. {wanted}") from None
        if values.dtype.kind not in "biuf":
            raise RecbenchError(
                f"{name} returned a {type(answer).__name__} of no numbers. {wanted}"
            )
        if values.shape not in ((), (cases,)):
            raise RecbenchError(f"{name} returned the shape {list(values.shape)}. {wanted}")
        if np.isinf(values).any():
            raise RecbenchError(f"{name} returned an infinite value. Use NaN where it has none.")
        return values.astype(np.float64)
