"""A run as one row of results.csv."""

from dataclasses import dataclass
from typing import Any

from recbench.runs.stored import StoredRun


@dataclass(frozen=True)
class Row:
    source: str
    labels: dict[str, str]  # axis -> label
    model: str
    replicate: tuple[str, ...]  # as REPLICATE_KEYS; "" where the run has no such key
    ok: bool
    metrics: dict[str, float]
    run: StoredRun | None = None  # None for a row of a CSV table

    @property
    def cell(self) -> tuple[Any, ...]:
        labels = sorted(item for item in self.labels.items() if item[1])
        return tuple(labels), self.model, self.replicate

    @property
    def given(self) -> bool:
        """Whether the run read its split from files, whatever labels it has taken since."""
        return bool(self.recorded("protocol", "split", "name") == "given")

    @property
    def outside(self) -> bool:
        """Whether another tool made the lists, so that there was no fit to time."""
        return self.recorded("fit", "seconds") == 0 and bool(self.recorded("fit", "params", "path"))

    @property
    def history(self) -> int:
        """1 where it read the validation items before the test, and -1 where it did not.

        0 where that sets it apart from no other run of its protocol, or is not known.
        """
        refitted = self.recorded("fit", "refit") or self.labels.get("refit") == "true"
        if not self.ok or refitted or self.outside or not self.recorded("counts", "valid"):
            return 0
        return 1 if self.recorded("fit", "sequential") else -1

    @property
    def has_tuned_file(self) -> bool:
        """Whether its settings were chosen once, so that no replicate shows the luck of that."""
        return self.recorded("fit", "tuning") in ("tuned", "transferred")

    def is_guest(self, axis: str) -> bool:
        """Whether it ran under another label of this axis than the one that it has taken."""
        own = self.recorded("protocol", axis, "label") or ("false" if axis == "refit" else None)
        return self.run is not None and self.labels.get(axis, own) != own

    def recorded(self, *keys: str) -> Any:
        """Look a value up in the run's result.json. None where it has none."""
        value: Any = self.run.result if self.run else None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value
