"""The runs as arrays over protocol, metric, model and replicate."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from recbench.axes import METRIC
from recbench.consistency.limits import check_size
from recbench.consistency.load.row import Row
from recbench.consistency.load.rows import Runs
from recbench.consistency.names import SPLIT_KEYS, known_metric, ordered_labels
from recbench.errors import RecbenchError
from recbench.metric import family
from recbench.runs.result import MetricRecord

_DECIMALS = 12  # means that differ by rounding alone are ties


@dataclass(frozen=True)
class Grid:
    """A condition is a protocol and a metric, numbered protocol * len(metrics) + metric."""

    rows: list[Row]
    axes: list[str]
    protocols: list[tuple[str, ...]]  # a label per axis
    metrics: list[str]
    traits: dict[str, MetricRecord]  # as in Runs
    models: list[str]
    replicates: list[tuple[str, ...]]
    scores: np.ndarray  # [conditions, models, replicates], NaN where there is none
    row_at: np.ndarray  # [protocols, models, replicates]: an index into rows, or -1

    def condition(self, protocol: int, metric: str) -> int:
        return protocol * len(self.metrics) + self.metrics.index(metric)

    def protocol_of(self, condition: int) -> int:
        return condition // len(self.metrics)

    def metric_of(self, condition: int) -> str:
        return self.metrics[condition % len(self.metrics)]

    def traits_of(self, metric: str) -> MetricRecord:
        if (traits := self.traits.get(family(metric))) is None:
            raise RecbenchError(f"No run says whether a higher {metric} is better. Run them again.")
        return traits

    def direction(self, metric: str) -> int:
        """1 where higher is better, and -1 where lower is."""
        return 1 if self.traits_of(metric).higher_is_better else -1

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The name of each model whose file has another one, by the file's."""
        return {row.record.config: row.record.model for row in self.rows if row.record.config}

    def label(self, protocol: int, axis: str) -> str:
        return self.protocols[protocol][self.axes.index(axis)] if axis in self.axes else ""

    def labels(self, axis: str) -> list[str]:
        if axis == METRIC:
            return self.metrics
        return ordered_labels(self.label(p, axis) for p in range(len(self.protocols)))

    def labels_at(self, axis: str) -> np.ndarray:
        """Each condition's label on one axis."""
        return self._labels.get(axis, self._labels[""])

    @cached_property
    def _labels(self) -> dict[str, np.ndarray]:
        table = np.array([(*labels, "") for labels in self.protocols], dtype=object)
        columns = np.repeat(table, len(self.metrics), axis=0).T
        metrics = np.tile(np.array(self.metrics, dtype=object), len(self.protocols))
        return {**dict(zip([*self.axes, ""], columns, strict=True)), METRIC: metrics}

    def columns_at(self, conditions: np.ndarray | int, beside: Container[str]) -> dict[str, Any]:
        """Their labels, for a CSV file. A table's own axis may have the name of another column."""
        return {
            f"{axis}.axis" if axis in beside else axis: self.labels_at(axis)[conditions]
            for axis in [*self.axes, METRIC]
        }

    def with_results(self, conditions: Sequence[int]) -> list[int]:
        return [c for c in conditions if not np.isnan(self.means[c]).all()]

    def conditions_of(self, metrics: Sequence[str]) -> list[int]:
        """The conditions on these metrics in which some model has a result."""
        protocols = range(len(self.protocols))
        return self.with_results([self.condition(p, name) for p in protocols for name in metrics])

    def mean_count(self, protocol: int, name: str) -> float:
        """One of the counts that runs record, averaged over a protocol's runs."""
        rows = self.row_at[protocol]
        counts = [self.rows[row].record.counts.get(name) for row in rows[rows >= 0]]
        known = [count for count in counts if count is not None]
        return sum(known) / len(known) if known else np.nan

    def describe(self, protocol: int) -> str:
        """Name a protocol by the choices in which it differs from the others."""
        return " ".join(f"{axis}={self.label(protocol, axis)}" for axis in self.varying)

    @cached_property
    def varying(self) -> list[str]:
        return [axis for axis in self.axes if len(self.labels(axis)) > 1]

    @cached_property
    def signs(self) -> np.ndarray:
        """[conditions]: what a score is multiplied by so that higher is better."""
        return np.tile([self.direction(metric) for metric in self.metrics], len(self.protocols))

    @cached_property
    def means(self) -> np.ndarray:
        """[conditions, models]: the mean over the replicates that each model finished."""
        return mean_where(self.scores, ~np.isnan(self.scores))

    @cached_property
    def alike(self) -> np.ndarray:
        """[replicates, replicates]: which are one replicate.

        A key that one run lacks matches any value, so a seed's five folds all meet that seed's
        run on a split that has no folds.
        """
        return self.agree_on(range(len(self.replicates[0])))

    @cached_property
    def same_fit(self) -> np.ndarray:
        """[protocols, replicates, replicates]: which finished with one seed on one split.

        Split seeds can differ and make one split, so its fingerprint decides. A table has none,
        and there scores that are all equal give a copy away.
        """
        keys = np.array(self.replicates)
        seed = _equal(keys[:, 0])
        named = np.all([_equal(keys[:, key]) for key in SPLIT_KEYS], axis=0)
        recorded = [row.record.provenance.split_fingerprint or "" for row in self.rows]
        fingerprints = np.array([*recorded, ""], dtype=object)[self.row_at].max(axis=1)
        by_protocol = self.scores.reshape(len(self.protocols), -1, len(self.replicates))
        same = []
        for prints, scores in zip(fingerprints, by_protocol, strict=True):
            known, done = prints != "", ~np.isnan(scores).all(axis=0)
            copied = _equal(np.array([column.tobytes() for column in scores.T], dtype=object))
            split = np.where(np.outer(known, known), _equal(prints), named | copied)
            same.append(seed & split & np.outer(done, done))
        return np.array(same)

    @cached_property
    def history(self) -> np.ndarray:
        """[protocols, models]: as `Row.history`. One that read more in any replicate has 1."""
        found = np.array([row.history for row in self.rows] + [0])[self.row_at]
        return np.where((found > 0).any(axis=2), 1, found.min(axis=2))

    def in_any_run(self, protocol: int, holds: Callable[[Row], object]) -> np.ndarray:
        """[models]: whether this is true of one of a model's finished runs under the protocol."""
        runs = ([self.rows[at] for at in places if at >= 0] for places in self.row_at[protocol])
        return np.array([any(row.ok and holds(row) for row in own) for own in runs])

    def tested_users(self, condition: int) -> float:
        return self.mean_count(self.protocol_of(condition), "test_users")

    def agree_on(self, keys: Sequence[int]) -> np.ndarray:
        values = np.array(self.replicates)[:, keys]
        one, other = values[:, None], values[None]
        return np.asarray(((one == other) | (one == "") | (other == "")).all(axis=-1))

    def shared_means(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[pairs, models] twice: each model's means over the replicates that both sides have."""
        one, other = self.scores[a], self.scores[b]
        has_one, has_other = ~np.isnan(one), ~np.isnan(other)
        return (
            mean_where(one, has_one & (has_other @ self.alike)),
            mean_where(other, has_other & (has_one @ self.alike)),
        )

    def neighbours(self, axis: str) -> tuple[np.ndarray, np.ndarray]:
        """Every two conditions with results that differ in this axis alone."""
        count = len(self.metrics)
        if axis == METRIC:
            steps = np.array(list(combinations(range(count), 2)), dtype=int).reshape(-1, 2)
            pairs = np.arange(len(self.protocols))[:, None, None] * count + steps
        else:
            position = self.axes.index(axis)
            groups = defaultdict(list)
            for index, labels in enumerate(self.protocols):
                groups[labels[:position] + labels[position + 1 :]].append(index)
            found = [pair for group in groups.values() for pair in combinations(group, 2)]
            protocols = np.array(found, dtype=int).reshape(-1, 1, 2)
            pairs = protocols * count + np.arange(count)[:, None]
        pairs = pairs.reshape(-1, 2)
        filled = ~np.isnan(self.means).all(axis=1)
        a, b = pairs[filled[pairs].all(axis=1)].T
        return a, b


def _equal(values: np.ndarray) -> np.ndarray:
    return np.asarray(values[:, None] == values[None])


def mean_where(scores: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The mean of the kept scores along the last axis. NaN where none is kept."""
    with np.errstate(invalid="ignore"):
        return np.round(np.where(kept, scores, 0).sum(axis=-1) / kept.sum(axis=-1), _DECIMALS)


def spread(scores: np.ndarray) -> np.ndarray:
    """The standard deviation along the last axis, without NaNs. NaN for fewer than two scores."""
    known = ~np.isnan(scores)
    squares = np.where(known, (scores - mean_where(scores, known)[..., None]) ** 2, 0).sum(axis=-1)
    spare = known.sum(axis=-1) - 1
    return np.asarray(np.sqrt(squares / np.where(spare > 0, spare, np.nan)))


def build_grid(runs: Runs, named_metrics: Sequence[str] = ()) -> Grid:
    """Lay the runs out, for the named metrics or else for all."""
    metrics = list(dict.fromkeys(_find_metric(name, runs) for name in named_metrics))
    metrics = metrics or runs.metrics
    check_size(runs, len(metrics))
    protocols: dict[tuple[str, ...], int] = {}
    models = ordered_labels(row.model for row in runs.rows)
    replicates = sorted({row.replicate for row in runs.rows})
    model_at = {model: index for index, model in enumerate(models)}
    replicate_at = {replicate: index for index, replicate in enumerate(replicates)}
    cells = []
    for row in runs.rows:
        labels = tuple(row.labels.get(axis, "") for axis in runs.axes)
        protocol = protocols.setdefault(labels, len(protocols))
        cells.append((protocol, model_at[row.model], replicate_at[row.replicate]))
    row_at = np.full((len(protocols), len(models), len(replicates)), -1)
    row_at[tuple(np.array(cells).T)] = np.arange(len(cells))
    table = [[row.metrics.get(metric, np.nan) for metric in metrics] for row in runs.rows]
    table.append([np.nan] * len(metrics))  # what row -1 reads
    scores = np.concatenate(np.moveaxis(np.array(table, dtype=float)[row_at], 3, 1))
    labelled = runs.axes, list(protocols), metrics, runs.traits, models, replicates
    return Grid(runs.rows, *labelled, scores, row_at)


def _find_metric(name: str, runs: Runs) -> str:
    wanted = known_metric(name) or name.strip().lower()
    for metric in runs.metrics:
        if metric.lower() == wanted:
            return metric
    raise RecbenchError(
        f"No run has the metric {name!r}. They have: {', '.join(runs.metrics) or 'none'}."
    )
