"""From `metrics=[...]` to the metrics that their files describe."""

from typing import Any

from recbench.config.composer import Composer
from recbench.config.messages import checked, did_you_mean, shown
from recbench.config.tree import resolve
from recbench.errors import RecbenchError
from recbench.metric import Metric

_TAKEN = ("user", "top", "held_out", "ranks", "group", "model", "seed", "status")  # as columns


def more_metrics(composer: Composer, names: Any, config: dict[str, Any]) -> tuple[Metric, ...]:
    """`config` has the values that a metric's file may refer to."""
    if not isinstance(names, list):
        raise RecbenchError(f"metrics takes a list. Type: 'metrics=[{shown(names)}]'")
    return tuple(_metric(composer, name, config) for name in dict.fromkeys(map(str, names)))


def _metric(composer: Composer, name: str, config: dict[str, Any]) -> Metric:
    if name not in (options := composer.options("metric")):
        raise RecbenchError(
            f"There is no metric {name}.{did_you_mean(name, options)} Choose from: "
            f"{', '.join(options)}. Your own needs metric/{name}.yaml in a --config-dir folder."
        )
    node = resolve({**config, "metric": composer.alone(f"metric/{name}")}, "metric")
    needed = {
        "_target_": "its function's import path",
        "higher_is_better": "true or false, so that the report knows which model is the best",
    }
    for key, meaning in needed.items():
        if node.get(key) is None:
            raise RecbenchError(f"metric/{name}.yaml needs `{key}`, {meaning}.")
    if name in _TAKEN or name in config:
        raise RecbenchError(f"Tables have another column named {name}. Rename metric/{name}.yaml.")
    metric = checked(Metric, Metric.fields_of(name, node), f"metric/{name}")
    metric.function.check()
    return metric
