"""What a metric is given."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recbench.data.features import NO_FEATURES, ItemFeatures
from recbench.data.item_sets import Ints
from recbench.data.split import Split
from recbench.errors import RecbenchError
from recbench.evaluation.ranks import NO_ITEM, Hits, Ranking, Top


class NotDefinedError(Exception):
    """A metric has asked for something that this protocol does not give. It is left out."""


@dataclass(frozen=True, eq=False)
class Lists:
    """Each case's best `k` items, and how they did."""

    k: int
    found: Hits  # the targets at their ranks, or at the estimates of a correction
    split: Split
    users: Ints  # [cases], sorted
    listed: Top | None = None  # as deep as the largest cutoff. None under a correction
    ranking: Ranking | None = None  # where all candidates were scored, and there are negatives
    sampled: bool = False
    relevant: NDArray[np.bool_] | bool = True  # those of the ranking's targets that count
    counted: NDArray[np.bool_] | bool = True  # the cases that do

    @cached_property
    def top(self) -> Top:
        """[cases, k] item indices, best first, and -1 past a list's end."""
        if self.listed is None:
            raise NotDefinedError("a correction estimates the ranks of the targets, and no lists")
        top = np.full((len(self.users), self._width), NO_ITEM, np.int32)
        top[:, : self.listed.shape[1]] = self.listed[:, : self._width]
        return _read_only(top)

    @cached_property
    def hits(self) -> NDArray[np.bool_]:
        """[cases, k]: where a list has a target."""
        if not self.found.is_certain:
            raise NotDefinedError("sampling.correction=mle gives only the chance of each rank")
        hits, within = (
            np.zeros((len(self.users), self._width), bool),
            self.found.within(self._width),
        )
        hits[within.rows, within.ranks - 1] = True
        return _read_only(hits)

    @property
    def n_targets(self) -> Ints:
        """[cases]"""
        return _read_only(self.found.held_out)

    @property
    def item_counts(self) -> Ints:
        """[items]: each one's users in the train part."""
        return _read_only(self.split.item_counts)

    @property
    def item_ids(self) -> NDArray[np.object_]:
        """[items]: the original ids, as text."""
        return _read_only(self.split.item_ids)

    @property
    def features(self) -> ItemFeatures:
        if self.split.features is None:
            raise RecbenchError(NO_FEATURES.format(user="A metric"))
        return self.split.features

    @cached_property
    def item_features(self) -> NDArray[np.float32]:
        """[items, d]"""
        return _read_only(self.features.dense() if self.features.n_tags else self.features.values)

    @property
    def user_ids(self) -> NDArray[np.object_]:
        """[cases]: likewise."""
        return self.split.user_ids[self.users]

    @cached_property
    def firsts(self) -> Ints:
        """[users]: where each one's cases begin."""
        return np.flatnonzero(np.diff(self.users, prepend=-1))

    def user_sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """[users], from [cases]."""
        return values if len(self.firsts) == len(values) else np.add.reduceat(values, self.firsts)

    def of_cases(self, chosen: NDArray[np.bool_]) -> "Lists":
        listed = None if self.listed is None else self.listed[chosen]
        found = self.found.of_rows(chosen)
        return replace(self, found=found, users=self.users[chosen], listed=listed, ranking=None)

    @property
    def _width(self) -> int:
        return min(self.k, self.split.n_items)


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
