"""The analysis' vocabulary: replicate keys, metrics and labels, and the order they are shown in."""

import re
from collections.abc import Iterable

from recbench.axes import METRIC
from recbench.consistency.metric_spellings import respelled
from recbench.data.splitters import usual_order
from recbench.metric import built_in_metrics

REPLICATE_KEYS = ("seed", "split.seed", "sampling.seed", "split.fold")
SPLIT_KEYS = [REPLICATE_KEYS.index(key) for key in ("split.seed", "split.fold")]
ALPHA = 0.05  # of every test and interval
DEPTHS = (1, 3, 5)  # the k of OR@k
OVERLAPS = tuple(f"or@{k}" for k in DEPTHS)
PAIR_COLUMNS = ("data", "axis", "a", "b", METRIC, "models", "src", *OVERLAPS)

_METRIC_NAME = re.compile(r"(.+?)(?:@(\d{1,9}))?", re.DOTALL)
_PLAIN = ("full", "none", "early", "grid")  # what an axis' other labels are read against


def known_metric(name: str) -> str | None:
    """Spell a metric as recbench does, or give None where it is not one of recbench's.

    >>> known_metric("NDCG @ 10"), known_metric("dim")
    ('ndcg@10', None)
    """
    spelled = respelled(name)
    return spelled if _name_and_cutoff(spelled)[0] in built_in_metrics() else None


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
    known = list(built_in_metrics())

    def key(metric: str) -> tuple[int, str, int, str]:
        name, cutoff = _name_and_cutoff(metric)
        return known.index(name) if name in known else len(known), name, cutoff, metric

    return sorted(set(metrics), key=key)


def _name_and_cutoff(metric: str) -> tuple[str, int]:
    match = _METRIC_NAME.fullmatch(metric)
    return (match[1], int(match[2] or 0)) if match else ("", 0)


def ordered_labels(labels: Iterable[str]) -> list[str]:
    """Order an axis' labels, whatever order the runs came in.

    >>> ordered_labels(["uni1000", "uni200[per=user]", "uni200", "full"])
    ['full', 'uni200', 'uni200[per=user]', 'uni1000']
    """
    first = (*_PLAIN, *usual_order())

    def key(label: str) -> tuple[int, list[str], str]:
        name = label.partition("[")[0]
        padded = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]
        return first.index(name) if name in first else len(first), padded, label

    return sorted(set(labels), key=key)
