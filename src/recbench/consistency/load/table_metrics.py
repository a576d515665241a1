"""Which columns of a table hold scores, and whether higher or lower ones are better."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from recbench.consistency.names import known_metric
from recbench.errors import RecbenchError
from recbench.metric import built_in_metrics, family
from recbench.runs.describing import metric_record
from recbench.runs.result import MetricRecord

# What other tools call their measures of accuracy, and whether higher is better.
_FOREIGN = {"accuracy": True} | dict.fromkeys(("rmse", "mse", "mae", "logloss"), False)


@dataclass(frozen=True)
class ColumnRoles:
    """What the user has said of the columns. A name without a cutoff stands for all cutoffs."""

    metrics: Sequence[str] = ()
    lower_is_better: Sequence[str] = ()
    higher_is_better: Sequence[str] = ()
    ignore: Sequence[str] = ()
    recorded: Mapping[str, MetricRecord] = field(default_factory=dict)  # by runs beside the table
    ranks: bool = True  # the scores of a table that is only shown need no direction

    @property
    def names(self) -> list[str]:
        return [*self.metrics, *self.lower_is_better, *self.higher_is_better, *self.ignore]

    def beside(self, recorded: Mapping[str, MetricRecord]) -> "ColumnRoles":
        return replace(self, recorded=recorded)

    def ignores(self, column: str) -> bool:
        return _among(column, self.ignore)

    def metric(self, column: str, source: str) -> tuple[str, MetricRecord] | None:
        """Its name and its traits, or None for a column that holds no scores."""
        name = known_metric(column) or column
        known = self._known(name)
        higher, lower = (_among(name, n) for n in (self.higher_is_better, self.lower_is_better))
        if higher and lower:
            raise RecbenchError(
                f"{column} is given as better when higher and when lower. Choose one."
            )
        if known and (lower if known.higher_is_better else higher):
            better = "higher" if known.higher_is_better else "lower"
            raise RecbenchError(
                f"recbench knows {column} as a metric for which {better} is better. If this one is "
                "something else, rename its column."
            )
        if known:
            return name, known
        if not (higher or lower or _among(name, self.metrics) or re.fullmatch(r".+@ *\d+", name)):
            return None
        if self.ranks and not (higher or lower):
            typed = shlex.quote(family(column).strip())
            raise RecbenchError(
                f"Is a higher or a lower {column} better, in {source}? Add --higher-is-better "
                f"{typed} or --lower-is-better {typed}, or leave it out with --ignore {typed}."
            )
        return name, MetricRecord(title=family(name), higher_is_better=not lower)

    def refuse_unused(self, columns: Collection[str]) -> None:
        for name in (*self.lower_is_better, *self.higher_is_better, *self.ignore):
            if not any(_among(column, [name]) for column in columns):
                listed = f"The tables have: {', '.join(columns)}" if columns else "None is given"
                raise RecbenchError(f"No table has a column {name!r}. {listed}.")

    def _known(self, name: str) -> MetricRecord | None:
        if family(name) in self.recorded:
            return self.recorded[family(name)]
        if known_metric(name):
            return metric_record(built_in_metrics()[family(name)])
        if (higher := _FOREIGN.get(re.sub(r"[ _-]", "", family(name).lower()))) is None:
            return None
        return MetricRecord(title=family(name), higher_is_better=higher, accuracy=True)


def _among(column: str, names: Sequence[str]) -> bool:
    own, *others = (known_metric(one) or one.lower().replace(" ", "") for one in (column, *names))
    return any(name in (own, family(own)) for name in others)
