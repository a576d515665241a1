"""The analysis' vocabulary: axes, replicate keys and metrics, and the order they are shown in."""

import re
from collections.abc import Iterable

AXES = ("data", "filter", "split", "sampling", "search", "stopping", "refit")
REPLICATE_KEYS = ("seed", "split.seed", "sampling.seed", "split.fold")
SPLIT_KEYS = [REPLICATE_KEYS.index(key) for key in ("split.seed", "split.fold")]
METRIC = "metric"  # the metric is one more axis
ALPHA = 0.05  # of every test and interval
DEPTHS = (1, 3, 5)  # the k of OR@k
OVERLAPS = tuple(f"or@{k}" for k in DEPTHS)
PAIR_COLUMNS = ("data", "axis", "a", "b", METRIC, "models", "src", *OVERLAPS)

_ACCURACY = ("ndcg", "recall", "precision", "f1", "hit", "mrr", "map", "auc", "gauc")
_LOWER_IS_BETTER = ("invalid", "unreleased")
_METRICS = (*_ACCURACY, "novelty", "coverage", *_LOWER_IS_BETTER)
_METRIC_NAME = re.compile(rf"({'|'.join(_METRICS)})(?:@(\d{{1,9}}))?")
_PLAIN = ("full", "none", "early", "grid")  # what an axis' other labels are read against
_SPLITS = ("ro_rs", "ro_ls", "to_rs", "to_ls", "gt_rs", "windows")


def known_metric(name: str) -> str | None:
    """Spell a metric as recbench does, or give None where it is not one of recbench's.

    >>> known_metric("NDCG @ 10"), known_metric("dim")
    ('ndcg@10', None)
    """
    spelled = name.lower().replace(" ", "")
    return spelled if _METRIC_NAME.fullmatch(spelled) else None


def family(metric: str) -> str:
    return metric.partition("@")[0]


def direction(metric: str) -> int:
    """1 where higher is better, and -1 where lower is."""
    return -1 if family(metric) in _LOWER_IS_BETTER else 1


def is_accuracy(metric: str) -> bool:
    return family(metric) in _ACCURACY


def split_loss(name: str) -> tuple[str, str | None]:
    """A model's name without the loss that it ends in, and that loss.

    >>> split_loss("ncf_bpr"), split_loss("my_model")
    (('ncf', 'bpr'), ('my_model', None))
    """
    base, _, loss = name.rpartition("_")
    return (base, loss) if base and loss in ("bpr", "bce", "softmax") else (name, None)


def plain_name(model: str) -> str:
    """A model's name in lower case, without its variant and its loss.

    >>> [plain_name(name) for name in ("EASE[reg=5]", "nais_bpr", "my_model")]
    ['ease', 'nais', 'my_model']
    """
    return split_loss(model.partition("[")[0].lower())[0]


def ordered_metrics(metrics: Iterable[str]) -> list[str]:
    def key(metric: str) -> tuple[int, int, str]:
        match = _METRIC_NAME.fullmatch(metric)
        if match is None:
            return len(_METRICS), 0, metric
        return _METRICS.index(match[1]), int(match[2] or 0), metric

    return sorted(set(metrics), key=key)


def ordered_labels(labels: Iterable[str]) -> list[str]:
    """Order an axis' labels, whatever order the runs came in.

    >>> ordered_labels(["uni1000", "uni200[per=user]", "uni200", "full"])
    ['full', 'uni200', 'uni200[per=user]', 'uni1000']
    """
    first = (*_PLAIN, *_SPLITS)

    def key(label: str) -> tuple[int, list[str], str]:
        name = label.partition("[")[0]
        padded = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]
        return first.index(name) if name in first else len(first), padded, label

    return sorted(set(labels), key=key)


def split_label(label: str) -> tuple[str, dict[str, str]]:
    """Take a label apart into its name and its changed parameters.

    >>> split_label("uni100[correction=rank,per=user]")
    ('uni100', {'correction': 'rank', 'per': 'user'})
    """
    name, _, rest = label.partition("[")
    return name, dict(re.findall(r"([\w.]+)=((?:\[[^\]]*\]|[^,\[\]])*)", rest))
