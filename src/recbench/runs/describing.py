"""What a result records of a split and of a metric, so that the report needs no code of theirs."""

from collections.abc import Mapping

from recbench.data.splitter import Splitter
from recbench.metric import Metric
from recbench.runs.result import MetricRecord, SplitRecord, plain


def split_record(split: Splitter, label: str) -> SplitRecord:
    own = split.params if split.built_in else {"params": split.params}
    traits = split.model_dump(include={"name", "seed", "validates", "order"})
    return SplitRecord.model_validate(plain({**traits, "fold": split.fold, **own, "label": label}))


def metric_record(metric: Metric, code: Mapping[str, str] | None = None) -> MetricRecord:
    keys = {"title", "higher_is_better", "accuracy", "weighted", "column"}
    values = metric.model_dump(include=keys, exclude_defaults=True)
    return MetricRecord.model_validate(values | ({"code": dict(code)} if code else {}))
