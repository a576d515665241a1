"""The `metric` config group: a function of the lists, and what is known of it."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic import Field

from recbench.built_in import built_in_configs
from recbench.plugins.functions import Function
from recbench.settings import Settings


class Metric(Settings):
    name: str = Field(pattern=r"^\w[\w-]*$")  # of its file, and of its columns
    title: str  # as a paper prints it
    target: str
    params: dict[str, Any] = Field(default_factory=dict)
    higher_is_better: bool
    accuracy: bool = False  # it says how well the targets were found, so item groups have it too
    # These stand under `traits` in its file, so that a function may have keys of their names.
    cutoff: bool = True  # it has a value for each cutoff
    weighted: bool = False  # a case counts as often as it has targets
    column: str | None = None  # the metric that has the same value for each case
    needs_features: bool = False
    position: int | None = None  # in tables. Every run has the built-in metrics that have one

    @staticmethod
    def fields_of(name: str, config: dict[str, Any]) -> dict[str, Any]:
        """From a metric's file. The keys that recbench does not know go to the function."""
        params = dict(config)
        fields = {"name": name, "title": params.pop("name", name), "target": params.pop("_target_")}
        fields |= {
            key: params.pop(key) for key in ("higher_is_better", "accuracy") if key in params
        }
        return dict(params.pop("traits", None) or {}) | fields | {"params": params}

    @property
    def function(self) -> Function:
        return Function(self.target, f"metric {self.name}", self.params)

    def key(self, k: int) -> str:
        return f"{self.name}@{k}" if self.cutoff else self.name


def family(key: str) -> str:
    """
    >>> family("ndcg@10"), family("auc")
    ('ndcg', 'auc')
    """
    return key.partition("@")[0]


@cache
def built_in_metrics() -> dict[str, Metric]:
    files = built_in_configs("metric").items()
    metrics = [Metric(**Metric.fields_of(name, config)) for name, config in files]
    metrics.sort(key=lambda metric: (metric.position is None, metric.position))
    return {metric.name: metric for metric in metrics}


def with_standard(more: Iterable[Metric] = ()) -> list[Metric]:
    """Those that every run has, and then `more`."""
    standard = [metric for metric in built_in_metrics().values() if metric.position is not None]
    return list({metric.name: metric for metric in (*standard, *more)}.values())


def monitored() -> list[str]:
    """The metrics that validation can stop on."""
    return [name for name, one in built_in_metrics().items() if one.accuracy and one.cutoff]
