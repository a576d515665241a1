"""A run as one row of results.csv."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

from recbench.axes import axis_of
from recbench.built_in import built_in_configs
from recbench.models.traits import built_in_traits
from recbench.runs.result import FORMAT, MetricRecord, ProtocolRecord, Result
from recbench.runs.stored import StoredRun

_NO_RECORD = Result(format=FORMAT, model="", seed=0, protocol=ProtocolRecord())


@dataclass(frozen=True)
class Row:
    source: str
    labels: dict[str, str]  # axis -> label
    model: str
    replicate: tuple[str, ...]  # as REPLICATE_KEYS; "" where the run has no such key
    ok: bool
    metrics: dict[str, float]
    traits: dict[str, MetricRecord] = field(default_factory=dict)  # of those, without the cutoffs
    run: StoredRun | None = None  # None for a row of a CSV table
    version: str | None = None  # of the model's code, among that model's runs

    @property
    def record(self) -> Result:
        """Its result.json. For a row of a table, every value is at its default."""
        return self.run.record if self.run else _NO_RECORD

    @property
    def cell(self) -> tuple[Any, ...]:
        labels = sorted(item for item in self.labels.items() if item[1])
        return tuple(labels), self.model, self.replicate

    @property
    def given(self) -> bool:
        """Whether the run read its split from files, whatever labels it has taken since."""
        return self.record.protocol.split.order == "given"

    @property
    def outside(self) -> bool:
        return self.record.fit.outside

    @property
    def history(self) -> int:
        """1 where it read the validation items before the test, and -1 where it did not.

        0 where that sets it apart from no other run of its protocol, or is not known.
        """
        refitted = self.record.fit.refit or self.labels.get("refit") == "true"
        if not self.ok or refitted or self.outside or not self.record.counts.get("valid"):
            return 0
        if "test_cases" in self.record.counts:  # every model was handed the same histories
            return 0
        return 1 if self.record.fit.sequential else -1

    @property
    def has_tuned_file(self) -> bool:
        """Whether its settings were chosen once, so that no replicate shows the luck of that."""
        return self.record.fit.tuning in ("tuned", "transferred")

    @property
    def seeded(self) -> bool:
        """Whether another seed may give another fit. Only a built-in class is known not to."""
        code = self.record.provenance.code or {}
        return self.record.fit.epochs != 0 or code.get("class") not in _classes_that_draw_nothing()

    def is_guest(self, axis: str) -> bool:
        """Whether it ran under another label of this axis than the one that it has taken."""
        own = self.record.protocol.labels.get(axis) or axis_of(axis).plain
        return self.run is not None and self.labels.get(axis, own) != own


@cache
def _classes_that_draw_nothing() -> set[str]:
    """As a run's provenance names them."""
    files = built_in_configs("model")
    targets = (files[name]["_target_"] for name, one in built_in_traits().items() if not one.draws)
    return {f"recbench.{target.rpartition('.')[2]}" for target in targets}
