"""A part of the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from recbench.report.render.canvas import Chart
from recbench.report.table import Table


@dataclass(frozen=True)
class Finding:
    section: str  # where the page has the evidence
    headline: str
    text: str = ""
    points: Sequence[str] = ()  # a line each, as for each protocol
    detail: str = ""  # what a reader in a hurry can skip


@dataclass(frozen=True)
class Section:
    name: str  # its anchor on the page
    title: str
    intro: str = ""
    findings: list[Finding] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    folded: bool = True  # on the page, until it is clicked. Then it is not printed either
