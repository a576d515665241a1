"""The parts of a protocol. A run has a label on each, such as uni100[correction=rank]."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from recbench.built_in import built_in_configs


@dataclass(frozen=True)
class Axis:
    name: str
    noun: str  # what one of its labels is
    # What it changes: the parts of the data, the fit on those parts, or only how a fit is judged.
    changes: Literal["parts", "fit", "judging"] = "fit"
    plain: str | None = None  # the label of a run that does nothing special here

    @property
    def changes_fit(self) -> bool:
        return self.changes != "judging"

    @property
    def default(self) -> str | None:
        """The label of a single run for which nothing is chosen."""
        listed = built_in_configs()["config"]["defaults"]
        chosen = (entry.get(self.name) for entry in listed if isinstance(entry, dict))
        return self.plain or next(filter(None, chosen), None)


METRIC = "metric"  # no part of a protocol, but the analysis treats it as one more axis
AXES = {
    axis.name: axis
    for axis in (
        Axis("data", "data set", "parts"),
        Axis("filter", "filter", "parts"),
        Axis("split", "split", "parts"),
        Axis("sampling", "sampling scheme", "judging"),
        Axis("search", "search method", plain="none"),
        Axis("stopping", "stopping rule", plain="early"),
        Axis("refit", "refit setting", plain="false"),
    )
}
PARTS_AXES = tuple(name for name, axis in AXES.items() if axis.changes == "parts")


def axis_of(name: str) -> Axis:
    """A table's own axes can have any name."""
    if name == METRIC:
        return Axis(METRIC, METRIC, "judging")
    return AXES.get(name) or Axis(name, f"{name} setting")


def label_of(name: str, changed: Mapping[str, str]) -> str:
    listed = ",".join(f"{key}={value}" for key, value in changed.items())
    return f"{name}[{listed}]" if listed else name


def split_label(label: str) -> tuple[str, dict[str, str]]:
    """Take a label apart into its name and its changed parameters.

    >>> split_label("uni100[correction=rank,per=user]")
    ('uni100', {'correction': 'rank', 'per': 'user'})
    """
    name, _, rest = label.partition("[")
    return name, dict(re.findall(r"([\w.]+)=((?:\[[^\]]*\]|[^,\[\]])*)", rest))


def extended(label: str, changed: Mapping[str, str]) -> str:
    """
    >>> extended("weekend[share=0.3]", {"source": "1f0c"})
    'weekend[share=0.3,source=1f0c]'
    """
    if not (changed and label.endswith("]")):
        return label_of(label, changed)
    return f"{label[:-1]},{label_of('', changed)[1:]}"


def in_words(labels: Mapping[str, str], *more: str) -> str:
    """The labels that decide the parts, and those of `more` axes, for a line of the terminal."""
    return ", ".join(labels[axis] for axis in (*PARTS_AXES, *more))
