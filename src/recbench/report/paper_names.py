"""Names as papers print them. One that recbench does not know stays as it is."""

from collections.abc import Mapping

from recbench.consistency.names import split_loss
from recbench.data.named import NAMED_SETS
from recbench.metric import built_in_metrics
from recbench.models.traits import built_in_traits
from recbench.runs.result import MetricRecord

LOSSES = {"bpr": "BPR", "bce": "BCE", "softmax": "softmax"}


def model_name(model: str) -> str:
    """
    >>> [model_name(name) for name in ("itemknn", "sasrec_bce", "ease[reg=5]", "my_bce")]
    ['ItemKNN', 'SASRec (BCE)', 'EASE[reg=5]', 'my_bce']
    """
    name, bracket, variant = model.partition("[")
    base, loss = split_loss(name)
    if (traits := built_in_traits().get(base)) is None:
        return model
    return f"{traits.title}{f' ({LOSSES[loss]})' if loss else ''}{bracket}{variant}"


def data_name(label: str) -> str:
    name, bracket, variant = label.partition("[")
    if name == "demo":
        return f"Demo (synthetic){bracket}{variant}"
    return (NAMED_SETS[name].title if name in NAMED_SETS else name) + bracket + variant


def metric_name(metric: str, recorded: Mapping[str, MetricRecord] | None = None) -> str:
    """`recorded` has what the runs say of their metrics."""
    name, at, cutoff = metric.partition("@")
    if (traits := (recorded or {}).get(name) or built_in_metrics().get(name)) is None:
        return metric
    version = "" if traits.title == name else "".join(name.partition("[")[1:])
    return traits.title + version + at + cutoff
