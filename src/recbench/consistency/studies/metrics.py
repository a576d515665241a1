"""Groups of metrics that rank the models alike, and one from each to report."""

from dataclasses import dataclass
from itertools import combinations, compress

import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage

from recbench.axes import METRIC
from recbench.consistency.names import ordered_metrics
from recbench.consistency.stats.pairs import average

ALIKE = 0.9  # the least mean SRC between any two metrics of a group


@dataclass(frozen=True)
class MetricGroup:
    metrics: list[str]
    report: str  # the leading metric, or else the one that agrees most with the group's others
    least_src: float  # NaN for a group of one


def group_metrics(pairs: pd.DataFrame, lead: str) -> list[MetricGroup]:
    """By complete linkage, so that every two metrics of a group rank alike."""
    means = average(pairs[pairs["axis"] == METRIC], ["a", "b"], ["src"]).dropna()
    src = {frozenset((a, b)): value for a, b, value in means.itertuples(index=False)}

    def weakest(metrics: list[str]) -> float:
        links = (src.get(frozenset(pair), -1.0) for pair in combinations(metrics, 2))
        return min(links, default=float("nan"))

    def typical(metrics: list[str]) -> str:
        return max(metrics, key=lambda m: sum(src.get(frozenset((m, o)), 0) for o in metrics))

    if not (names := ordered_metrics([*means["a"], *means["b"]])):
        return []
    distances = [1 - weakest(list(pair)) for pair in combinations(names, 2)]
    labels = fcluster(linkage(distances, "complete"), 1 - ALIKE + 1e-9, "distance")
    groups = [list(compress(names, labels == label)) for label in dict.fromkeys(labels)]
    return [MetricGroup(g, lead if lead in g else typical(g), weakest(g)) for g in groups]


def groups_by_data(pairs: pd.DataFrame, lead: str) -> dict[str, list[MetricGroup]]:
    compared = pairs[(pairs["axis"] == METRIC) & (pairs["models"] >= 2)]
    return {data: group_metrics(part, lead) for data, part in compared.groupby("data", sort=False)}
